// The script of the test page. It reads and writes IndexedDB without any of recached's own code,
// so that a test can use it to check that code.
/* oxlint-disable no-unused-vars, no-eval -- the tests call these functions, and send code to run */

/** @typedef {{text?: string, base64?: string, json?: unknown}} RigValue */
/** @typedef {{key: IDBValidKey, value: RigValue}} RigRow */
/**
 * The parts of a dump that this page understands.
 * @typedef {object} RigDump
 * @property {string} database
 * @property {number} version
 * @property {Record<string, RigRow[]>} stores
 * @property {Record<string, {key_path?: string}>} [schemas]
 * @property {{store: string, key: IDBValidKey, buffer_bytes: number}[]} [views]
 */

/**
 * Returns a promise of an IndexedDB request's result.
 * @type {<T>(request: IDBRequest<T>) => Promise<T>}
 */
const answer = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

/**
 * Runs work in one transaction over all object stores of a database, and waits until that is committed.
 * @template T
 * @param {string} name
 * @param {IDBTransactionMode} mode
 * @param {(store: (name: string) => IDBObjectStore, db: IDBDatabase) => T | Promise<T>} work
 * @returns {Promise<T>}
 */
async function within(name, mode, work) {
  const db = await answer(indexedDB.open(name));
  const transaction = db.transaction([...db.objectStoreNames], mode);
  const committed = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  try {
    const [result] = await Promise.all([work((store) => transaction.objectStore(store), db), committed]);
    return result;
  } finally {
    db.close();
  }
}

/**
 * Creates a dump's database with its object stores, unless it exists.
 * @param {RigDump} dump
 */
async function createDatabase(dump) {
  const opening = indexedDB.open(dump.database, dump.version);
  opening.onupgradeneeded = () => {
    for (const name of Object.keys(dump.stores)) {
      opening.result.createObjectStore(name, { keyPath: dump.schemas?.[name]?.key_path });
    }
  };
  (await answer(opening)).close();
}

// An old SDK saves each row as a small view on its whole WebAssembly memory, and the browser stores all of that memory.
// Such a row is called wide. The stand-in for the memory starts with random bytes, and the row's own bytes come later.
const randomBytesInMemory = 60000;
const rowOffsetInMemory = 70000;

/**
 * Returns the stand-in for the memory. It is mostly zeros, and holds a text that stands for a secret.
 * @param {number} size
 */
function fakeMemory(size) {
  const memory = new Uint8Array(size);
  crypto.getRandomValues(memory.subarray(0, randomBytesInMemory));
  memory.set(new TextEncoder().encode("OUTSIDE-THE-VIEW").subarray(0, size));
  return memory;
}

/**
 * Returns what to store for a dump's value. If a memory is given, bytes become a view on it.
 * @param {RigValue} value
 * @param {Uint8Array} [memory]
 */
function toStoredValue(value, memory) {
  if (value.base64 === undefined) return value.text ?? value.json;
  const bytes = Uint8Array.fromBase64(value.base64);
  if (!memory) return bytes;
  memory.set(bytes, rowOffsetInMemory);
  return memory.subarray(rowOffsetInMemory, rowOffsetInMemory + bytes.length);
}

/**
 * Returns a stored value in the form that a dump has.
 * @param {unknown} value
 * @returns {RigValue}
 */
function toDumpValue(value) {
  if (value instanceof Uint8Array) return { base64: value.toBase64() };
  return typeof value === "string" ? { text: value } : { json: value };
}

/** Fetches the dump that the test has given to the site, and writes its rows into IndexedDB. */
async function loadPayload() {
  /** @type {RigDump} */
  const dump = await (await fetch("/payload")).json();
  await createDatabase(dump);
  const wideRows = dump.views ?? [];
  const wideKeys = new Set(wideRows.map((row) => row.store + JSON.stringify(row.key)));
  const memory = fakeMemory(Math.max(0, ...wideRows.map((row) => row.buffer_bytes)));
  const rowsPerTransaction = wideRows.length > 0 ? 20 : 2000;
  for (const [name, rows] of Object.entries(dump.stores)) {
    for (let start = 0; start < rows.length; start += rowsPerTransaction) {
      await within(dump.database, "readwrite", (store) => {
        const hasKeyPath = store(name).keyPath !== null;
        for (const { key, value } of rows.slice(start, start + rowsPerTransaction)) {
          const isWide = wideKeys.has(name + JSON.stringify(key));
          store(name).put(toStoredValue(value, isWide ? memory : undefined), hasKeyPath ? undefined : key);
        }
      });
    }
  }
}

/**
 * Reads every key and value of a database, in one transaction.
 * @param {string} name
 */
const getAll = (name) => within(name, "readonly", async (store, db) => ({
  version: db.version,
  stores: await Promise.all([...db.objectStoreNames].map(async (storeName) => ({
    storeName,
    keys: await answer(store(storeName).getAllKeys()),
    values: await answer(store(storeName).getAll()),
  }))),
}));

/**
 * Returns a database as the text of a dump.
 * @param {string} name
 */
async function readAsDump(name) {
  const { version, stores } = await getAll(name);
  const rowsByStore = stores.map(({ storeName, keys, values }) => {
    const rows = keys.map((key, i) => ({ key, value: toDumpValue(values[i]) }));
    return [storeName, rows];
  });
  const header = { format: "idbdump/1", origin: location.origin, database: name, version };
  return JSON.stringify({ ...header, stores: Object.fromEntries(rowsByStore) });
}

/**
 * Asks the site for code and runs it, again and again. This is how a test drives Firefox, which lacks Chromium's
 * DevTools protocol. Each answer is "+" and the code's value, or "-" and its error.
 */
async function runCodeFromSite() {
  for (;;) {
    const code = await (await fetch("/next")).text();
    let body;
    try {
      body = `+${await (0, eval)(code)}`; // Called in this way, eval runs the code in the global scope.
    } catch (error) {
      body = `-${error}`;
    }
    await fetch("/done", { method: "POST", body });
  }
}

if (location.hash === "#obey") runCodeFromSite();
if (location.hash === "#load") loadPayload().then(() => parent.postMessage("loaded", "*"));
