// Fits the edit of a queue, such as an outbox, to the keys that its rows have now.
//
// An app gives its pending writes new keys whenever it starts, so a patch often finds the rows that it expects under
// other keys. The edit is still right if they are the same bytes in the same order, and no newer row is ahead of them.
/* oxlint-disable no-unused-vars -- change.js calls followQueue */

/** @param {DumpRow} row */
const contentOf = (row) => JSON.stringify(row.value);

/** @param {DumpRow} row */
const keyOf = (row) => JSON.stringify(row.key);

/** @param {DumpRow} row */
const isBytesOrText = ({ value }) => value.base64 !== undefined || value.text !== undefined;

// An empty row holds no write, and the app deletes it when it starts.
/** @param {DumpRow} row */
const isWrite = ({ value }) => value.base64 !== "" && value.text !== "";

/** @type {(a: DumpRow[], b: DumpRow[], identify: (row: DumpRow) => string) => boolean} */
const sameList = (a, b, identify) => a.length === b.length && a.every((row, i) => identify(row) === identify(b[i]));

/** @type {(store: IDBObjectStore, tick: Progress) => Promise<DumpRow[]>} */
async function readQueue(store, tick) {
  const rows = [];
  for await (const batch of batches(store)) {
    tick();
    rows.push(...batch.map(({ key, value }) => ({ key: encodeKey(key), value: encodeValue(value) })));
  }
  return rows;
}

// Returns the rows that the edit was planned to leave, in key order.
/** @param {StoreEdit} change */
function plannedRows(change) {
  const deleted = new Set(change.delete.map((key) => JSON.stringify(key)));
  const kept = change.expect.filter((row) => !deleted.has(keyOf(row)));
  return [...kept, ...change.put].sort((a, b) => indexedDB.cmp(decodeKey(a.key), decodeKey(b.key)));
}

// Says why a queue does not start with the writes that the edit expects.
/** @type {(expected: DumpRow[], planned: DumpRow[], current: DumpRow[]) => string} */
function describeMismatch(expected, planned, current) {
  if (sameList(planned, current, contentOf)) {
    return "the pending writes are already as this change would leave them, so it may have been made before";
  }
  const present = new Set(current.map(contentOf));
  const gone = expected.filter((row) => !present.has(contentOf(row))).length;
  if (gone > 0) {
    return `${gone} of the ${expected.length} pending writes ${gone === 1 ? "is" : "are"} no longer queued. ` +
      "The app may have gone online, or dropped writes when it started";
  }
  return "the pending writes are now queued in another order, or behind newer ones";
}

// Returns the planned rows under the keys that the expected rows have now, which keeps them ahead of the newer rows.
// That is safe only for an edit that does nothing but reorder or remove writes. A write that it adds could clash
// with a newer one.
/** @type {(planned: DumpRow[], moved: DumpRow[], newer: DumpRow[]) => DumpRow[]} */
function placeAheadOfNewer(planned, moved, newer) {
  const known = new Set(moved.map(contentOf));
  if (newer.some((row) => known.has(contentOf(row)))) throw new ChangedError("a pending write was queued again");
  const addsWrites = planned.length > moved.length || planned.some((row) => !known.has(contentOf(row)));
  const needsArrayKeys = planned.some((row, i) => Array.isArray(row.key) && !Array.isArray(moved[i]?.key));
  if (addsWrites || needsArrayKeys) {
    throw new ChangedError("the app has queued more writes, and this change cannot be fitted around them");
  }
  return planned.map((row, i) => ({ key: moved[i].key, value: row.value }));
}

// Rewrites the edit of a queue for the rows that are there now, or throws if that is not certain to be safe.
/** @type {(store: IDBObjectStore, change: StoreEdit, tick: Progress) => Promise<void>} */
async function followQueue(store, change, tick) {
  if (!change.expect.every(isBytesOrText)) return; // any other value cannot be recognised under a new key
  const rows = await readQueue(store, tick);
  if (sameList(change.expect, rows, keyOf) && sameList(change.expect, rows, contentOf)) return;

  const expected = change.expect.filter(isWrite);
  const planned = plannedRows(change).filter(isWrite);
  const current = rows.filter(isWrite);
  const moved = current.slice(0, expected.length);
  const newer = current.slice(expected.length);
  if (!sameList(expected, moved, contentOf)) throw new ChangedError(describeMismatch(expected, planned, current));

  const staying = new Set(newer);
  change.put = newer.length ? placeAheadOfNewer(planned, moved, newer) : planned;
  change.delete = rows.filter((row) => !staying.has(row)).map((row) => row.key);
  change.expect = rows;
}
