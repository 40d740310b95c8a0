// Runs jobs for the Go code in package devtools, which sends text in and polls for text to come out.
/* oxlint-disable no-unused-vars -- page.go writes the call */

const PAGE_STATE_TIMEOUT_MS = 2000;
const POLL_WAIT_MS = 1000;
// A poll that is waiting for output returns at once when a job emits more than this many characters in one piece.
const WAKE_POLL_CHARS = 1 << 16;
// A poll joins pieces until it has ENOUGH_CHARS, and cuts its text at MAX_CHARS.
const ENOUGH_CHARS = 1 << 22;
const MAX_CHARS = 1 << 23;

// Returns the result of ask, or null if it fails or takes too long. Many storage APIs are missing on plain http.
/** @type {<T>(ask: () => T | Promise<T>) => Promise<T | null>} */
function orNull(ask) {
  const answered = Promise.resolve().then(ask).catch(() => null);
  return Promise.race([answered, new Promise((resolve) => setTimeout(resolve, PAGE_STATE_TIMEOUT_MS, null))]);
}

async function heldLocks() {
  const { held = [] } = await navigator.locks.query();
  return Object.fromEntries(held.map((lock) => [lock.name, lock.clientId]));
}

// Returns the localStorage items whose names end in one of the suffixes. No others are read, since they may be
// secrets.
/** @param {string[]} suffixes */
function itemsEndingIn(suffixes) {
  const names = Object.keys(localStorage).filter((name) => suffixes.some((suffix) => name.endsWith(suffix)));
  return Object.fromEntries(names.map((name) => [name, localStorage.getItem(name)]));
}

async function backgroundSyncTags() {
  const workers = await navigator.serviceWorker.getRegistrations();
  const tags = await Promise.all(workers.map((worker) => worker.sync.getTags()));
  return tags.flat();
}

// Returns what the page knows about its storage, in the form of the Go type idbdump.PageState.
/** @param {string[]} suffixes */
async function pageState(suffixes) {
  const [persistent, estimate, locks, items, tags] = await Promise.all([
    orNull(() => navigator.storage.persisted()),
    orNull(() => navigator.storage.estimate()),
    orNull(heldLocks),
    orNull(() => itemsEndingIn(suffixes)),
    orNull(backgroundSyncTags),
  ]);
  return {
    persistent, locks, local_storage: items, sync_tags: tags,
    usage_bytes: estimate?.usage, quota_bytes: estimate?.quota,
  };
}

// The DevTools protocol is slow for each character that it carries. So rows of bytes under array keys are sent in
// a shorter form, called a pack: [words, keys, sizes, base64]. Each element of a key is a number, or [n] for the
// nth of the words. The values are joined into one base64 string, and sizes says where to cut it.
/** @type {RowEncoder} */
function packRows(rows) {
  const keys = rows.map((row) => row.key);
  const values = rows.map((row) => row.value);
  if (!keys.every(Array.isArray) || !values.every((value) => value instanceof Uint8Array)) return encodeRows(rows);
  // A pack is decoded whole, so a large value goes in a row of its own.
  if (values.some((value) => value.length > MAX_CHARS)) return encodeRows(rows);
  /** @type {Map<IDBValidKey, number[]>} */
  const words = new Map();
  /** @param {IDBValidKey} element */
  const shorten = (element) => {
    if (Number.isFinite(element)) return element;
    if (!words.has(element)) words.set(element, [words.size]);
    return words.get(element);
  };
  const shortKeys = JSON.stringify(keys.map((key) => key.map(shorten)));
  const sizes = values.map((value) => value.length);
  const joined = new Uint8Array(sizes.reduce((sum, size) => sum + size));
  let offset = 0;
  for (const value of values) {
    joined.set(value, offset);
    offset += value.length;
  }
  return `[${JSON.stringify(Array.from(words.keys(), encodeKey))},${shortKeys},[${sizes}],"${toBase64(joined)}"]`;
}

// Returns the jobs by name. Each takes JSON text, and passes its result to emit.
/** @type {(emit: Emit) => Record<string, (input: string) => Promise<unknown>>} */
function makeJobs(emit) {
  /** @type {ReturnType<typeof pageState> | undefined} */
  let state;
  return {
    names: async () => emit(JSON.stringify(await databaseNames())),
    describe: (input) => emitDump(JSON.parse(input).database, emit, null),
    read: (input) => {
      const { database, suffixes } = JSON.parse(input);
      state = pageState(suffixes); // gathered during the read, for the job "state" that follows
      return emitDump(database, emit, packRows);
    },
    readStores: (input) => {
      const { database, stores } = JSON.parse(input);
      return emitDump(database, emit, packRows, stores);
    },
    state: async () => emit(JSON.stringify(await state)),
    apply: (input) => applyEdit(JSON.parse(input), () => emit("")),
    delete: (input) => resultOf(indexedDB.deleteDatabase(JSON.parse(input))),
  };
}

// Removes as much text from the front of output as one poll may carry, and returns it.
/** @param {string[]} output */
function takeText(output) {
  let text = "";
  while (output.length && text.length < ENOUGH_CHARS) text += output.shift();
  const splitsCharacter = (text.codePointAt(MAX_CHARS - 1) ?? 0) > 0xffff;
  const cut = splitsCharacter ? MAX_CHARS + 1 : MAX_CHARS;
  if (text.length > cut) output.unshift(text.slice(cut));
  return text.slice(0, cut);
}

// Returns the object whose methods the Go code calls. It runs one job at a time.
function makeJobRunner() {
  let input = "";
  /** @type {string[]} */
  const output = [];
  let ticks = 0; // rises as long as the job makes progress
  let cancelled = false;
  let wakePoll = () => {};
  /** @type {{kind: string, message: string} | null} */
  let end = null;
  const jobs = makeJobs((text) => {
    if (cancelled) throw new Error("cancelled");
    ticks++;
    if (text) output.push(text);
    if (text.length > WAKE_POLL_CHARS) wakePoll();
  });
  /** @type {(kind: string, message: string) => void} */
  const finish = (kind, message) => {
    end = { kind, message };
    wakePoll();
  };
  return {
    /** @param {string} text */
    addInput(text) { input += text; },
    // Returns the page's origin, by way of a posted message. A frozen tab delivers no messages, so an answer also
    // shows that the tab can run a job.
    origin: () => new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve(location.origin);
      port2.postMessage(null);
    }),
    cancel() { cancelled = true; },
    /** @param {string} job */
    start(job) {
      end = null;
      jobs[job](input).then(() => finish("done", ""), (error) => finish(error.name, error.message));
      input = "";
    },
    async poll() {
      if (!output.length && !end) {
        await new Promise((resolve) => {
          wakePoll = () => resolve(null);
          setTimeout(wakePoll, POLL_WAIT_MS);
        });
      }
      const text = takeText(output);
      return { text, ticks, end: output.length ? null : end };
    },
  };
}
