// The code that runs in a page, for the DevTools path and for --script alike.
// page.go joins the sections that each of them needs.
/* oxlint-disable no-unused-vars -- page.go writes the calls of the entry points */

/** @typedef {null | boolean | number | string | JsonArray | JsonObject} Json */
/** @typedef {Json[]} JsonArray */
/** @typedef {{[name: string]: Json}} JsonObject */
/** @typedef {{text?: string, base64?: string, json?: Json, tagged?: Json, unreadable?: string}} DumpValue */
/** @typedef {{key: Json, value: DumpValue}} DumpRow */
/** @typedef {{key: IDBValidKey, value: unknown}} Row */
/** @typedef {(text: string) => void} Emit */
/** @typedef {{name: string, key_path: string | string[], unique?: boolean, multi_entry?: boolean}} Index */
/** @typedef {{key_path?: string | string[] | null, auto_increment?: boolean, indexes?: Index[]}} Schema */
/** @typedef {{name: string, create: Schema | null, drop: boolean, fields: string[], delete: Json[], nextKey: number, expect: DumpRow[], put: DumpRow[]}} StoreEdit */
/** @typedef {{origin: string, database: string, from: number, to: number, alone: boolean, removeItems: Record<string, string>, stores: StoreEdit[]}} Edit */

// == reading ==

/** @type {(kind: "missing" | "busy" | "partial", message: string) => Error} */
const refusal = (kind, message) => Object.assign(new Error(message), { name: kind });

/** @type {<T>(request: IDBRequest<T>) => Promise<T>} */
const result = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = (event) => {
    event.preventDefault(); // one unreadable row must not end the transaction
    reject(request.error);
  };
});

/** @type {<T>(work: Promise<T>) => Promise<T>} */
const unlessStuck = (work) => Promise.race([work, new Promise((_, reject) =>
  setTimeout(reject, 10000, refusal("busy", "the database does not open; an upgrade may be waiting for another tab")))]);

/** @param {string} name */
async function openExisting(name) {
  if (!(await unlessStuck(indexedDB.databases())).some((db) => db.name === name)) {
    throw refusal("missing", `${location.origin} has no database named ${JSON.stringify(name)}`);
  }
  const request = indexedDB.open(name);
  request.onupgradeneeded = () => request.transaction?.abort(); // never create it
  return unlessStuck(result(request).then((db) => {
    db.onversionchange = () => db.close();
    return db;
  }));
}

/** @param {Uint8Array} bytes */
const base64 = (bytes) => bytes.toBase64?.() ?? btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));

/** @type {(key: IDBValidKey) => Json} */
function encodeKey(key) {
  if (typeof key === "string") return key;
  if (typeof key === "number") return Number.isFinite(key) ? key : { infinity: Math.sign(key) };
  if (Array.isArray(key)) return key.map(encodeKey);
  return key instanceof Date ? { date: +key } : { base64: base64(new Uint8Array(/** @type {ArrayBuffer} */ (key))) };
}

/** @type {(value: unknown) => DumpValue} */
function encodeValue(value) {
  if (value instanceof Uint8Array) return { base64: base64(value) };
  if (typeof value === "string") return { text: value };
  let plain = true;
  /** @type {(name: string, text: string) => Json} */
  const tag = (name, text) => ((plain = false), { [name]: text });
  /** @type {(part: unknown, depth: number) => Json} */
  const walk = (part, depth) => {
    if (depth > 1000) throw new Error("it contains itself, or is nested deeper than the limit of 1000 levels");
    if (part === null || typeof part === "string" || typeof part === "boolean") return part;
    if (Object.is(part, -0)) return tag("$number", "-0");
    if (typeof part === "number") return Number.isFinite(part) ? part : tag("$number", String(part));
    if (part === undefined) return tag("$undefined", "");
    if (part instanceof Date) return tag("$date", String(+part));
    if (part instanceof Uint8Array) return tag("$bytes", base64(part));
    if (part instanceof ArrayBuffer) return tag("$buffer", base64(new Uint8Array(part)));
    const entries = Object.entries(part);
    if (Array.isArray(part) && entries.length === part.length && entries.every(([name], i) => name === String(i))) {
      return part.map((item) => walk(item, depth + 1));
    }
    if (Object.getPrototypeOf(part) === Object.prototype) {
      return Object.fromEntries(entries.map(([name, item]) => [name.replace(/^\$/, "$$$$"), walk(item, depth + 1)]));
    }
    throw part instanceof DOMException ? part : new Error(`it holds a value of type ${part.constructor.name}, which a dump cannot keep`);
  };
  try {
    const tagged = walk(value, 0);
    return plain ? { json: /** @type {Json} */ (value) } : { tagged };
  } catch (error) {
    return { unreadable: /** @type {Error} */ (error).message };
  }
}

/** @type {(store: IDBObjectStore, query: IDBKeyRange | null, count: number) => Promise<Row[]>} */
async function readBatch(store, query, count) {
  try {
    if (store.getAllRecords) return await result(store.getAllRecords({ query, count }));
    const [keys, values] = await Promise.all([result(store.getAllKeys(query, count)), result(store.getAll(query, count))]);
    return keys.map((key, i) => ({ key, value: values[i] }));
  } catch {
    const keys = await result(store.getAllKeys(query, count));
    return Promise.all(keys.map(async (key) => ({ key, value: await result(store.get(key)).catch((error) => error) })));
  }
}

/** @param {unknown} value */
const sizeOf = (value) => (typeof value === "string" || value instanceof Uint8Array ? value.length : 1000);

/** @type {(store: IDBObjectStore) => AsyncGenerator<Row[]>} */
async function* batches(store) {
  for (let count = 8, next = readBatch(store, null, count); ; ) {
    const rows = await next, last = rows[rows.length - 1];
    if (rows.length < count) return yield rows;
    // A batch must fit in memory, and under a numeric key a few bytes can be a view on megabytes.
    const { key, value } = last;
    count = Math.min(count * 8, Math.ceil(2e7 / sizeOf(value)), typeof key === "number" && value instanceof Uint8Array ? 100 : 2000);
    next = readBatch(store, IDBKeyRange.lowerBound(key, true), count);
    yield rows;
  }
}

/** @type {(store: IDBObjectStore) => Schema} */
const schemaOf = (store) => ({
  key_path: store.keyPath,
  auto_increment: store.autoIncrement,
  indexes: Array.from(store.indexNames, (name) => store.index(name))
    .map((index) => ({ name: index.name, key_path: index.keyPath, unique: index.unique, multi_entry: index.multiEntry })),
});

/** @type {(rows: Row[]) => string} */
const listRows = (rows) => JSON.stringify(rows.map(({ key, value }) => ({ key: encodeKey(key), value: encodeValue(value) }))).slice(1, -1);

// Emits a dump file in pieces, from one read-only transaction. With rows false, the stores are left empty.
/** @type {(name: string, emit: Emit, rows?: boolean, list?: typeof listRows) => Promise<void>} */
async function readDump(name, emit, rows = true, list = listRows) {
  const db = await openExisting(name);
  try {
    const names = Array.from(db.objectStoreNames);
    const transaction = names.length ? db.transaction(names, "readonly") : null;
    const stores = transaction ? names.map((store) => transaction.objectStore(store)) : [];
    const schemas = Object.fromEntries(stores.map((store) => [store.name, schemaOf(store)]));
    /** @type {Json[]} */
    const views = [];
    emit(`${JSON.stringify({ format: "idbdump/1", origin: location.origin, database: name, version: db.version, schemas }).slice(0, -1)},"stores":{`);
    for (const store of stores) {
      emit(`${store === stores[0] ? "" : ","}\n${JSON.stringify(store.name)}:[`);
      let separator = "\n";
      for await (const batch of rows ? batches(store) : []) {
        /** @type {Row[]} */
        let piece = [], size = 0;
        for (const row of batch) {
          const { key, value } = row;
          if (value instanceof Uint8Array && value.buffer.byteLength > value.length) {
            views.push({ store: store.name, key: encodeKey(key), buffer_bytes: value.buffer.byteLength });
          }
          piece.push({ key, value });
          if ((size += sizeOf(value)) < 4e6 && row !== batch[batch.length - 1]) continue; // a string has a limit
          emit(separator + list(piece));
          [piece, size, separator] = [[], 0, ",\n"];
        }
      }
      emit("]");
    }
    emit(`},\n${JSON.stringify({ views, captured_at: new Date() }).slice(1)}\n`);
  } finally {
    db.close();
  }
}

// == console ==

/** @type {(name: string, purpose: string) => Promise<string>} */
async function downloadDump(name, purpose) {
  /** @type {string[]} */
  const pieces = [];
  await readDump(name, (text) => pieces.push(text));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(pieces, { type: "application/json" }));
  link.download = `${name}-${location.hostname}-${purpose}-${Date.now()}.json`;
  link.click();
  return link.download;
}

// == changing ==

/** @param {string} text */
const bytesOf = (text) => Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (char) => char.charCodeAt(0));

/** @type {(key: Json) => IDBValidKey} */
function decodeKey(key) {
  if (Array.isArray(key)) return key.map(decodeKey);
  if (typeof key !== "object" || key === null) return /** @type {IDBValidKey} */ (key);
  if ("date" in key) return new Date(Number(key.date));
  return "infinity" in key ? Number(key.infinity) * Infinity : bytesOf(String(key.base64));
}

/** @type {(part: Json) => unknown} */
function untag(part) {
  if (Array.isArray(part)) return part.map(untag);
  if (typeof part !== "object" || part === null) return part;
  if ("$undefined" in part) return undefined;
  if ("$number" in part) return Number(part.$number);
  if ("$date" in part) return new Date(Number(part.$date));
  if ("$bytes" in part) return bytesOf(String(part.$bytes));
  if ("$buffer" in part) return bytesOf(String(part.$buffer)).buffer;
  return Object.fromEntries(Object.entries(part).map(([name, item]) => [name.replace(/^\$/, ""), untag(item)]));
}

/** @type {(value: DumpValue) => unknown} */
function decodeValue(value) {
  if (value.unreadable !== undefined) throw new Error(`an unreadable row cannot be written: ${value.unreadable}`);
  if (value.base64 !== undefined) return bytesOf(value.base64);
  return value.text ?? (value.tagged === undefined ? value.json : untag(value.tagged));
}

/** @type {(a: unknown, b: unknown) => boolean} */
function sameJson(a, b) {
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return a === b;
  const entries = Object.entries(a);
  return Array.isArray(a) === Array.isArray(b) && entries.length === Object.keys(b).length &&
    entries.every(([name, item]) => Object.hasOwn(b, name) && sameJson(item, Reflect.get(b, name)));
}

/** @type {(a: DumpValue, b: DumpValue) => boolean} */
const sameValue = (a, b) => ("unreadable" in a && "unreadable" in b) || sameJson(a, b);

/** @param {string} what */
const stale = (what) => refusal("busy", `the database changed after it was read: ${what}`);

// Checks the rows that were read, and returns the key ranges that hold only rows to delete.
/** @type {(store: IDBObjectStore, change: StoreEdit, alone: boolean, tick: () => void) => Promise<IDBKeyRange[]>} */
async function checkRows(store, change, alone, tick) {
  const expected = new Map(change.expect.map((row) => [JSON.stringify(row.key), row.value]));
  const doomed = new Set(change.delete.map((key) => JSON.stringify(key)));
  /** @type {[IDBValidKey, IDBValidKey][]} */
  const runs = [];
  let inRun = false;
  for await (const batch of batches(store)) {
    tick();
    for (const { key, value } of batch) {
      const id = JSON.stringify(encodeKey(key)), read = expected.get(id);
      if (!read && alone) throw stale(`${store.name} row ${id} was added`);
      if (read && !sameValue(read, encodeValue(value))) throw stale(`${store.name} row ${id} is no longer the same`);
      expected.delete(id);
      if (doomed.has(id) && inRun) runs[runs.length - 1][1] = key;
      else if (doomed.has(id)) runs.push([key, key]);
      inRun = doomed.has(id);
    }
  }
  for (const id of expected.keys()) throw stale(`${store.name} row ${id} is gone`);
  return runs.map(([first, last]) => IDBKeyRange.bound(first, last));
}

// Carries other tabs' changes to other fields over into the rows that replace an object.
/** @type {(store: IDBObjectStore, change: StoreEdit) => Promise<void>} */
async function mergeFields(store, change) {
  /** @type {(object: unknown) => [string, unknown][]} */
  const ours = (object) => Object.entries(Object(object)).filter(([name]) => change.fields.includes(name));
  /** @param {unknown} object */
  const encodeOurs = (object) => encodeValue(Object.fromEntries(ours(object)));
  for (const row of change.expect) {
    const id = JSON.stringify(row.key), put = change.put.find((fresh) => JSON.stringify(fresh.key) === id);
    if (!put) continue;
    const current = await result(store.get(decodeKey(row.key)));
    if (!sameValue(encodeOurs(current), encodeOurs(decodeValue(row.value)))) throw stale(`${store.name} row ${id} is no longer the same`);
    const theirs = Object.entries(current).filter(([name]) => !change.fields.includes(name));
    row.value = encodeValue(current);
    put.value = encodeValue(Object.fromEntries([...theirs, ...ours(decodeValue(put.value))]));
  }
}

// A key generator moves past any number that is used as a key, and stays there once that row is deleted.
/** @type {(store: IDBObjectStore, last: number) => Promise<void>} */
async function raiseGenerator(store, last) {
  if (!store.autoIncrement || (await result(store.count(last))) > 0) return;
  if (typeof store.keyPath === "string") {
    await result(store.add(store.keyPath.split(".").reduceRight((inner, name) => ({ [name]: inner }), /** @type {Json} */ (last))));
  } else {
    await result(store.add(null, last));
  }
  await result(store.delete(last));
}

/** @type {(transaction: IDBTransaction, change: StoreEdit, alone: boolean, tick: () => void) => Promise<void>} */
async function changeStore(transaction, change, alone, tick) {
  if (change.drop || !change.create) {
    const old = transaction.objectStore(change.name);
    if (change.fields.length) await mergeFields(old, change);
    const ranges = await checkRows(old, change, alone || change.drop, tick);
    await Promise.all(ranges.map((range) => result(old.delete(range))));
  }
  if (change.drop) transaction.db.deleteObjectStore(change.name);
  if (change.create) {
    const made = transaction.db.createObjectStore(change.name, { keyPath: change.create.key_path, autoIncrement: change.create.auto_increment });
    for (const index of change.create.indexes ?? []) made.createIndex(index.name, index.key_path, { unique: index.unique, multiEntry: index.multi_entry });
  }
  for (let start = 0; start < change.put.length; start += 1000) {
    const store = transaction.objectStore(change.name);
    tick();
    // Unlike put, add fails on a key that another tab has taken.
    await Promise.all(change.put.slice(start, start + 1000)
      .map((row) => result(store.add(decodeValue(row.value), store.keyPath === null ? decodeKey(row.key) : undefined))))
      .catch((error) => Promise.reject(error.name === "ConstraintError" ? stale(`a row was added to ${store.name} under a key that the change needs`) : error));
  }
  if (change.nextKey > 1) await raiseGenerator(transaction.objectStore(change.name), change.nextKey - 1);
}

/** @type {(transaction: IDBTransaction, edit: Edit, version: number, tick: () => void) => Promise<void>} */
async function transact(transaction, edit, version, tick) {
  const ended = new Promise((resolve) => (transaction.oncomplete = transaction.onabort = resolve));
  try {
    if (version !== edit.from) throw stale(`its version is now ${version}, not ${edit.from}`);
    for (const change of edit.stores) await changeStore(transaction, change, edit.alone, tick);
    tick();
  } catch (error) {
    if (!transaction.error) transaction.abort();
    await ended;
    throw error;
  }
  if ((await ended).type === "abort") throw transaction.error ?? new Error("the browser aborted the transaction");
}

// Asks for a higher version, which the browser grants only once no other connection is open, and runs work in its transaction.
/** @type {(name: string, version: number, blocked: string, work: (transaction: IDBTransaction, oldVersion: number) => Promise<void>) => Promise<void>} */
const raiseVersion = (name, version, blocked, work) => new Promise((resolve, reject) => {
  const request = indexedDB.open(name, version);
  const giveUp = () => {
    request.onupgradeneeded = () => request.transaction?.abort(); // the request cannot be withdrawn
    reject(refusal("busy", blocked));
  };
  // A connection that is closing blocks for a moment, so only a longer wait counts.
  const timer = setTimeout(giveUp, 4000);
  /** @type {Promise<void> | undefined} */
  let outcome;
  request.onupgradeneeded = (event) => {
    clearTimeout(timer);
    outcome = work(/** @type {IDBTransaction} */ (request.transaction), event.oldVersion);
  };
  result(request).then((db) => db.close(), () => {}).then(() => outcome ?? Promise.reject(stale("its version has changed"))).then(resolve, reject);
});

/** @type {(edit: Edit, tick: () => void) => Promise<void>} */
const upgrade = (edit, tick) => raiseVersion(edit.database, edit.to,
  "another tab or worker holds the database open, which blocks the upgrade; close it",
  (transaction, oldVersion) => transact(transaction, edit, oldVersion, tick));

// A page can learn that the app is running only by starting an upgrade, which it aborts at once.
/** @param {Edit} edit */
async function requireNoOtherConnection(edit) {
  const db = await openExisting(edit.database);
  db.close();
  if (db.version !== edit.from) throw stale(`its version is now ${db.version}, not ${edit.from}`);
  await raiseVersion(edit.database, db.version + 1,
    "a tab or worker of the app has the database open, and would go on sending from its memory; " +
      "close every tab of the app, this one too if it runs the app, as no new one can load its cache until then",
    async (transaction) => transaction.abort());
}

// Applies an edit in one transaction, or throws and changes nothing. So does a tick that throws.
/** @type {(edit: Edit, tick?: () => void) => Promise<void>} */
async function applyEdit(edit, tick = () => {}) {
  if (edit.to !== edit.from) {
    await upgrade(edit, tick);
  } else if (edit.stores.length) {
    if (edit.alone) await requireNoOtherConnection(edit);
    const db = await openExisting(edit.database);
    try {
      await transact(db.transaction(edit.stores.map((store) => store.name), "readwrite", { durability: "strict" }), edit, db.version, tick);
    } finally {
      db.close();
    }
  }
  try {
    for (const [name, value] of Object.entries(edit.removeItems)) {
      if (localStorage.getItem(name) === value) localStorage.removeItem(name);
    }
  } catch (error) {
    throw refusal("partial", `the rows were written, but a localStorage item could not be removed: ${error}`);
  }
}

// == patch ==

/** @param {Edit} edit */
async function patch(edit) {
  if (location.origin !== edit.origin) throw new Error(`this patch is for ${edit.origin}, and this page is ${location.origin}`);
  const backup = await downloadDump(edit.database, "backup");
  await applyEdit(edit);
  return `patched. The old rows are in the download ${backup}; keep it. Reload the app now.`;
}

// == devtools ==

/** @param {string[]} suffixes */
async function pageState(suffixes) {
  /** @type {<T>(ask: () => T | Promise<T>) => Promise<T | null>} */
  const ifKnown = (ask) => Promise.race([Promise.resolve().then(ask).catch(() => null), new Promise((resolve) => setTimeout(resolve, 2000, null))]);
  const [persistent, estimate, locks, items, tags] = await Promise.all([
    ifKnown(() => navigator.storage.persisted()),
    ifKnown(() => navigator.storage.estimate()),
    ifKnown(async () => Object.fromEntries(((await navigator.locks.query()).held ?? []).map((lock) => [lock.name, lock.clientId]))),
    ifKnown(() => Object.fromEntries(Object.keys(localStorage).filter((name) => suffixes.some((suffix) => name.endsWith(suffix))).map((name) => [name, localStorage.getItem(name)]))),
    ifKnown(async () => (await Promise.all((await navigator.serviceWorker.getRegistrations()).map((worker) => worker.sync.getTags()))).flat()),
  ]);
  return { persistent, usage_bytes: estimate?.usage, quota_bytes: estimate?.quota, locks, local_storage: items, sync_tags: tags };
}

// The protocol is slow for each character that it carries, so bytes under array keys travel as one
// [words, keys, sizes, base64]. A part of a key is a number, or [n] for the nth word.
/** @type {typeof listRows} */
function packRows(rows) {
  const keys = rows.map((row) => row.key), values = rows.map((row) => row.value);
  if (!keys.every(Array.isArray) || !values.every((value) => value instanceof Uint8Array)) return listRows(rows);
  /** @type {Map<IDBValidKey, number[]>} */
  const words = new Map();
  /** @param {IDBValidKey} part */
  const shorten = (part) => (Number.isFinite(part) ? part : words.get(part) ?? words.set(part, [words.size]).get(part));
  const shortKeys = JSON.stringify(keys.map((key) => key.map(shorten)));
  const sizes = values.map((value) => value.length), joined = new Uint8Array(sizes.reduce((sum, size) => sum + size));
  values.reduce((offset, value) => (joined.set(value, offset), offset + value.length), 0);
  return `[${JSON.stringify(Array.from(words.keys(), encodeKey))},${shortKeys},[${sizes}],"${base64(joined)}"]`;
}

// Runs one job at a time for the Go side, which feeds it text and polls for text.
function remote() {
  /** @type {string[]} */
  const output = [];
  let input = "", ticks = 0, cancelled = false, wake = () => {};
  /** @type {ReturnType<typeof pageState> | undefined} */
  let state;
  /** @type {{kind: string, message: string} | null} */
  let end = null;
  /** @type {Emit} */
  const emit = (text) => {
    if (cancelled) throw new Error("cancelled");
    ticks++;
    if (text) output.push(text);
    if (text.length > 1 << 16) wake();
  };
  /** @type {Record<string, (text: string) => Promise<unknown>>} */
  const jobs = {
    names: async () => emit(JSON.stringify((await unlessStuck(indexedDB.databases())).map((db) => db.name))),
    describe: (request) => readDump(JSON.parse(request).database, emit, false),
    read: (request) => ((state = pageState(JSON.parse(request).suffixes)), readDump(JSON.parse(request).database, emit, true, packRows)),
    state: async () => emit(JSON.stringify(await state)),
    apply: (edit) => applyEdit(JSON.parse(edit), () => emit("")),
    erase: (name) => result(indexedDB.deleteDatabase(JSON.parse(name))),
  };
  return {
    /** @param {string} text */
    feed(text) { input += text; },
    // It answers from a task of its own, which a frozen tab never runs.
    origin: () => new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve(location.origin);
      port2.postMessage(null);
    }),
    cancel() { cancelled = true; },
    /** @param {string} job */
    start(job) {
      end = null;
      jobs[job](input).then(() => ({ kind: "done", message: "" }), (error) => ({ kind: error.name, message: error.message })).then((outcome) => {
        end = outcome;
        wake();
      });
      input = "";
    },
    async next() {
      if (!output.length && !end) await new Promise((resolve) => setTimeout((wake = () => resolve(null)), 1000));
      let text = "";
      while (output.length && text.length < 1 << 22) text += output.shift();
      const cut = (1 << 23) + Number((text.codePointAt((1 << 23) - 1) ?? 0) > 0xffff); // never inside a character
      if (text.length > cut) output.unshift(text.slice(cut));
      return { text: text.slice(0, cut), ticks, end: output.length ? null : end };
    },
  };
}
