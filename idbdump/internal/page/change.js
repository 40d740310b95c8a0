// Applies an edit in one transaction, after checking in that transaction that the rows are as expected.
/* oxlint-disable no-unused-vars -- the other scripts use these functions */

const ROWS_PER_WRITE = 1000;
// A connection that is closing blocks an upgrade for a moment, so only a longer wait counts as blocked.
const BLOCKED_AFTER_MS = 4000;

// Compares two JSON values, whatever the order of their fields.
/** @type {(a: unknown, b: unknown) => boolean} */
function sameJson(a, b) {
  // A loop, since recursion could overflow the stack: each level of nested maps takes three levels of JSON.
  const pairs = [[a, b]];
  for (let pair = pairs.pop(); pair; pair = pairs.pop()) {
    const [left, right] = pair;
    if (left === right) continue;
    if (typeof left !== "object" || typeof right !== "object" || left === null || right === null) return false;
    const names = Object.keys(left);
    if (Array.isArray(left) !== Array.isArray(right) || names.length !== Object.keys(right).length) return false;
    for (const name of names) {
      if (!Object.prototype.hasOwnProperty.call(right, name)) return false;
      pairs.push([Reflect.get(left, name), Reflect.get(right, name)]);
    }
  }
  return true;
}

/** @type {(a: DumpValue, b: DumpValue) => boolean} */
const sameValue = (a, b) => ("unreadable" in a && "unreadable" in b) || sameJson(a, b);

class ChangedError extends Error {
  /** @param {string} what */
  constructor(what) {
    super(`the database changed after it was read: ${what}`);
    this.name = "busy";
  }
}

// Throws unless the rows are as the edit expects. Returns key ranges that cover the rows to delete and no others.
/** @type {(store: IDBObjectStore, change: StoreEdit, noNewRows: boolean, tick: Progress) => Promise<IDBKeyRange[]>} */
async function checkRows(store, change, noNewRows, tick) {
  const notSeenYet = new Map(change.expect.map((row) => [JSON.stringify(row.key), row.value]));
  const toDelete = new Set(change.delete.map((key) => JSON.stringify(key)));
  /** @type {{first: IDBValidKey, last: IDBValidKey}[]} */
  const ranges = [];
  let previousIsDeleted = false;
  for await (const batch of batches(store)) {
    tick();
    for (const { key, value } of batch) {
      const id = JSON.stringify(encodeKey(key));
      const expected = notSeenYet.get(id);
      if (!expected && noNewRows) throw new ChangedError(`${store.name} row ${id} was added`);
      if (expected && !sameValue(expected, encodeValue(value))) {
        throw new ChangedError(`${store.name} row ${id} is no longer the same`);
      }
      notSeenYet.delete(id);
      const isDeleted = toDelete.has(id);
      if (isDeleted && previousIsDeleted) ranges[ranges.length - 1].last = key;
      else if (isDeleted) ranges.push({ first: key, last: key });
      previousIsDeleted = isDeleted;
    }
  }
  const [missing] = notSeenYet.keys();
  if (missing !== undefined) throw new ChangedError(`${store.name} row ${missing} is gone`);
  return ranges.map(({ first, last }) => IDBKeyRange.bound(first, last));
}

// A change that lists fields replaces only those fields of each object. Another tab may have written the other fields
// since the object was read, so this copies their current values into the change.
/** @type {(store: IDBObjectStore, change: StoreEdit) => Promise<void>} */
async function keepOtherFields(store, change) {
  /** @type {(object: unknown) => [string, unknown][]} */
  const editedFields = (object) => Object.entries(Object(object)).filter(([name]) => change.fields.includes(name));
  /** @param {unknown} object */
  const encodeEdited = (object) => encodeValue(Object.fromEntries(editedFields(object)));
  const replacements = new Map(change.put.map((row) => [JSON.stringify(row.key), row]));
  for (const expected of change.expect) {
    const id = JSON.stringify(expected.key);
    const replacement = replacements.get(id);
    if (!replacement) continue;
    const current = await resultOf(store.get(decodeKey(expected.key)));
    if (!sameValue(encodeEdited(current), encodeEdited(decodeValue(expected.value)))) {
      throw new ChangedError(`${store.name} row ${id} is no longer the same`);
    }
    const otherFields = Object.entries(current).filter(([name]) => !change.fields.includes(name));
    const merged = Object.fromEntries([...otherFields, ...editedFields(decodeValue(replacement.value))]);
    expected.value = encodeValue(current);
    replacement.value = encodeValue(merged);
  }
}

/** @type {(db: IDBDatabase, name: string, schema: Schema) => void} */
function createStore(db, name, schema) {
  const store = db.createObjectStore(name, { keyPath: schema.key_path, autoIncrement: schema.auto_increment });
  for (const index of schema.indexes ?? []) {
    store.createIndex(index.name, index.key_path, { unique: index.unique, multiEntry: index.multi_entry });
  }
}

/** @type {(transaction: IDBTransaction, change: StoreEdit, noNewRows: boolean, tick: Progress) => Promise<void>} */
async function changeStore(transaction, change, noNewRows, tick) {
  const existsAlready = change.drop || !change.create;
  if (existsAlready) {
    const store = transaction.objectStore(change.name);
    if (change.fields.length) await keepOtherFields(store, change);
    if (change.queue && noNewRows && !change.drop) await followQueue(store, change, tick);
    const ranges = await checkRows(store, change, noNewRows || change.drop, tick);
    await Promise.all(ranges.map((range) => resultOf(store.delete(range))));
  }
  if (change.drop) transaction.db.deleteObjectStore(change.name);
  if (change.create) createStore(transaction.db, change.name, change.create);
  for (let start = 0; start < change.put.length; start += ROWS_PER_WRITE) {
    tick();
    await addRows(transaction.objectStore(change.name), change.put.slice(start, start + ROWS_PER_WRITE));
  }
  if (change.nextKey > 1) await raiseNextKey(transaction.objectStore(change.name), change.nextKey - 1);
}

// Makes the edit in a transaction, and waits until that has committed or aborted.
/** @type {(transaction: IDBTransaction, edit: Edit, version: number, tick: Progress) => Promise<void>} */
async function runTransaction(transaction, edit, version, tick) {
  /** @type {Promise<Event>} */
  const ended = new Promise((resolve) => {
    transaction.oncomplete = resolve;
    transaction.onabort = resolve;
  });
  try {
    if (version !== edit.from) throw new ChangedError(`its version is now ${version}, not ${edit.from}`);
    for (const change of edit.stores) await changeStore(transaction, change, edit.alone, tick);
    tick();
  } catch (error) {
    if (!transaction.error) transaction.abort();
    await ended;
    throw error;
  }
  const event = await ended;
  if (event.type === "abort") throw transaction.error ?? new Error("the browser aborted the transaction");
}

// Opens the database at a higher version, and runs work in the upgrade's transaction.
// The browser allows that only once no other connection is open. If one stays open, this fails with blockedMessage.
/** @type {(name: string, version: number, blockedMessage: string, work: UpgradeWork) => Promise<void>} */
const runInUpgrade = (name, version, blockedMessage, work) => new Promise((resolve, reject) => {
  const request = indexedDB.open(name, version);
  const giveUp = () => {
    // The request cannot be withdrawn, so abort the upgrade if it starts later.
    request.onupgradeneeded = () => request.transaction?.abort();
    reject(failure("busy", blockedMessage));
  };
  const timer = setTimeout(giveUp, BLOCKED_AFTER_MS);
  /** @type {Promise<void> | undefined} */
  let outcome;
  request.onupgradeneeded = (event) => {
    clearTimeout(timer);
    outcome = work(/** @type {IDBTransaction} */ (request.transaction), event.oldVersion);
  };
  resultOf(request)
    .then((db) => db.close(), () => {}) // if the upgrade failed, outcome says why
    .then(() => outcome ?? Promise.reject(new ChangedError("its version has changed")))
    .then(resolve, reject);
});

// Throws if the app has the database open. A page can find that out only by starting an upgrade,
// which is aborted at once.
/** @param {Edit} edit */
async function requireNoOtherConnection(edit) {
  const db = await openExisting(edit.database);
  db.close();
  if (db.version !== edit.from) throw new ChangedError(`its version is now ${db.version}, not ${edit.from}`);
  const blocked = "a tab or worker of the app has the database open, and would go on sending from its memory. " +
    "Close every tab of the app, and this one too if it runs the app. No new tab can load its cache until then";
  await runInUpgrade(edit.database, db.version + 1, blocked, async (transaction) => transaction.abort());
}

/** @type {(edit: Edit, tick: Progress) => Promise<void>} */
async function writeRows(edit, tick) {
  if (edit.to !== edit.from) {
    const blocked = "another tab or worker holds the database open, which blocks the upgrade. Close it";
    await runInUpgrade(edit.database, edit.to, blocked,
      (transaction, oldVersion) => runTransaction(transaction, edit, oldVersion, tick));
    return;
  }
  if (!edit.stores.length) return;
  if (edit.alone) await requireNoOtherConnection(edit);
  const db = await openExisting(edit.database);
  try {
    const names = edit.stores.map((store) => store.name);
    const transaction = db.transaction(names, "readwrite", { durability: "strict" });
    await runTransaction(transaction, edit, db.version, tick);
  } finally {
    db.close();
  }
}

// Applies an edit, and calls tick as it makes progress. tick may throw to cancel it. After an error, nothing has been
// changed, unless the error is named "partial": the rows were then written, and only localStorage was not.
/** @type {(edit: Edit, tick?: Progress) => Promise<void>} */
async function applyEdit(edit, tick = () => {}) {
  await writeRows(edit, tick);
  try {
    for (const [name, value] of Object.entries(edit.removeItems)) {
      if (localStorage.getItem(name) === value) localStorage.removeItem(name);
    }
  } catch (error) {
    throw failure("partial", `the rows were written, but a localStorage item could not be removed: ${error}`);
  }
}
