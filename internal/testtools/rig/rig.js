// The rig's page. It shares no code with the product's.
/* oxlint-disable no-unused-vars, no-eval -- the tests call these functions, and send code to run */

/** @typedef {{key: IDBValidKey, value: {text?: string, base64?: string, json?: unknown}}} RigRow */
/** @typedef {{database: string, version: number, stores: Record<string, RigRow[]>, schemas?: Record<string, {key_path?: string}>, views?: {store: string, key: IDBValidKey, buffer_bytes: number}[]}} RigDump */

/** @type {<T>(request: IDBRequest<T>) => Promise<T>} */
const answer = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

// Runs work in one transaction over all stores, and waits for the commit.
/** @type {<T>(name: string, mode: IDBTransactionMode, work: (store: (name: string) => IDBObjectStore, db: IDBDatabase) => T | Promise<T>) => Promise<T>} */
async function within(name, mode, work) {
  const db = await answer(indexedDB.open(name));
  const transaction = db.transaction([...db.objectStoreNames], mode);
  const committed = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  try {
    return (await Promise.all([work((store) => transaction.objectStore(store), db), committed]))[0];
  } finally {
    db.close();
  }
}

// Writes the dump that the site offers.
async function loadPayload() {
  /** @type {RigDump} */
  const dump = await (await fetch("/payload")).json();
  const opening = indexedDB.open(dump.database, dump.version);
  opening.onupgradeneeded = () => {
    for (const name of Object.keys(dump.stores)) opening.result.createObjectStore(name, { keyPath: dump.schemas?.[name]?.key_path });
  };
  (await answer(opening)).close();
  const widths = new Map(dump.views?.map((view) => [view.store + JSON.stringify(view.key), view.buffer_bytes]));
  // Like a wasm memory, a wide buffer is mostly zeros, with some noise and a secret.
  const memory = new Uint8Array(Math.max(0, ...widths.values()));
  crypto.getRandomValues(memory.subarray(0, 60000));
  memory.set(new TextEncoder().encode("OUTSIDE-THE-VIEW").subarray(0, memory.length));
  for (const [name, rows] of Object.entries(dump.stores)) {
    const step = widths.size ? 20 : 2000;
    for (let start = 0; start < rows.length; start += step) {
      await within(dump.database, "readwrite", (store) => {
        for (const { key, value } of rows.slice(start, start + step)) {
          let bytes = value.base64 === undefined ? undefined : Uint8Array.fromBase64(value.base64);
          if (bytes && widths.has(name + JSON.stringify(key))) {
            memory.set(bytes, 70000);
            bytes = memory.subarray(70000, 70000 + bytes.length);
          }
          store(name).put(bytes ?? value.text ?? value.json, store(name).keyPath === null ? key : undefined);
        }
      });
    }
  }
}

/** @param {string} name */
const getAll = (name) => within(name, "readonly", async (store, db) => ({
  version: db.version,
  stores: await Promise.all([...db.objectStoreNames].map(async (storeName) =>
    ({ storeName, keys: await answer(store(storeName).getAllKeys()), values: await answer(store(storeName).getAll()) }))),
}));

// Returns the browser's own rows as a dump.
/** @param {string} name */
async function ownRows(name) {
  const { version, stores } = await getAll(name);
  /** @param {unknown} value */
  const shaped = (value) => (value instanceof Uint8Array ? { base64: value.toBase64() } : typeof value === "string" ? { text: value } : { json: value });
  return JSON.stringify({
    format: "idbdump/1", origin: location.origin, database: name, version,
    stores: Object.fromEntries(stores.map(({ storeName, keys, values }) => [storeName, keys.map((key, i) => ({ key, value: shaped(values[i]) }))])),
  });
}

// Runs the code that the site hands out, for a browser that has no DevTools protocol.
async function obey() {
  for (;;) {
    const code = await (await fetch("/next")).text();
    const body = await Promise.resolve().then(() => (0, eval)(code)).then((value) => `+${value}`, (error) => `-${error}`);
    await fetch("/done", { method: "POST", body });
  }
}
if (location.hash === "#obey") obey();
if (location.hash === "#load") loadPayload().then(() => parent.postMessage("loaded", "*"));
