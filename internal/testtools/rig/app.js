// A small app that syncs as SDK 0.5 does. It keeps each write in the outbox until the server has answered it, and
// sends the whole outbox whenever it connects. It runs as a page's script and as any kind of worker.
//
// It is set up by the query of its URL:
//
//   server     the URL of the socket
//   password   sent with AUTH
//   token      sent with SYNC TOKEN
//   memory     if present, it uses no database, and connects at once
//   writes     how many writes to make at the start
//   prefix     how the keys of those writes start

/** @typedef {{number: number, frame: Uint8Array<ArrayBuffer>}} PendingWrite */

const RECONNECT_MS = 200;
const FIRST_WIRE_ID = 2 ** 32;

/** @param {(string | Uint8Array)[]} command */
function encodeCommand(command) {
  /** @param {string | Uint8Array} part */
  const bytesOf = (part) => Array.from(typeof part === "string" ? new TextEncoder().encode(part) : part);
  const parts = command.map(bytesOf).flatMap((bytes) => [...bytesOf(`$${bytes.length}\r\n`), ...bytes, 13, 10]);
  return Uint8Array.from([...bytesOf(`*${command.length}\r\n`), ...parts]);
}

// Returns text if the bytes are valid UTF-8, since the SDK then sends a text message.
/** @param {Uint8Array<ArrayBuffer>} frame */
function asMessage(frame) {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(frame);
  } catch {
    return frame;
  }
}

class App {
  settings = new URLSearchParams(location.search);
  client = crypto.randomUUID();
  nextNumber = 0;
  /** @type {PendingWrite[]} */
  outbox = [];
  /**
   * What each reply to come will answer. It is null for a command that is not a write.
   * @type {(PendingWrite | null)[]}
   */
  awaited = [];
  /** @type {IDBDatabase | undefined} */
  db;
  /** @type {WebSocket | undefined} */
  socket;
  staysOffline = false;

  async start() {
    if (!this.settings.has("memory")) await this.restoreOutbox();
    this.connect();
    this.writeMany(this.settings.get("prefix") ?? "", Number(this.settings.get("writes")));
  }

  // Opens the database, and moves its pending writes to this tab.
  async restoreOutbox() {
    const opening = indexedDB.open("recached", 3);
    opening.onupgradeneeded = () => ["meta", "outbox", "wal"].forEach((name) => opening.result.createObjectStore(name));
    await new Promise((resolve) => { opening.onsuccess = resolve; });
    this.db = opening.result;
    const store = this.db.transaction("outbox", "readwrite").objectStore("outbox");
    const reading = store.getAll();
    await new Promise((resolve) => { reading.onsuccess = resolve; });
    store.clear();
    for (const frame of reading.result) {
      const number = this.nextNumber++;
      this.outbox.push({ number, frame });
      store.put(frame, [this.client, number]);
    }
  }

  connect() {
    this.staysOffline = false;
    const socket = new WebSocket(this.settings.get("server") ?? "");
    socket.onopen = () => {
      this.socket = socket;
      this.awaited = [];
      const password = this.settings.get("password");
      const token = this.settings.get("token");
      if (password) this.ask("AUTH", password);
      this.ask("CLIENT", "PUSHFRAMES", "ON");
      if (token) this.ask("SYNC", "TOKEN", token);
      this.outbox.forEach((write) => this.send(write.frame, write));
    };
    socket.onmessage = (event) => this.receive(event.data);
    socket.onclose = () => {
      this.socket = undefined;
      if (!this.staysOffline) setTimeout(() => this.connect(), RECONNECT_MS);
    };
  }

  goOffline() {
    this.staysOffline = true;
    this.socket?.close();
    this.socket = undefined;
  }

  /** @type {(frame: Uint8Array<ArrayBuffer>, write: PendingWrite | null) => void} */
  send(frame, write) {
    if (!this.socket) return;
    this.awaited.push(write);
    this.socket.send(asMessage(frame));
  }

  // Sends a command that is not queued, and has no wire id.
  /** @param {string[]} command */
  ask(...command) { this.send(encodeCommand(command), null); }

  /** @param {string | Blob} message */
  receive(message) {
    const isPush = typeof message !== "string" || message.startsWith(">") || message.includes("keychange");
    const write = isPush ? null : this.awaited.shift();
    if (!write) return;
    this.outbox.splice(this.outbox.indexOf(write), 1);
    this.db?.transaction("outbox", "readwrite").objectStore("outbox").delete([this.client, write.number]);
  }

  /** @param {(string | Uint8Array)[]} command */
  write(...command) {
    const number = this.nextNumber++;
    const write = { number, frame: encodeCommand(["DEDUP", this.client, String(FIRST_WIRE_ID + number), ...command]) };
    this.outbox.push(write);
    const transaction = this.db?.transaction(["outbox", "wal"], "readwrite");
    transaction?.objectStore("wal").put(encodeCommand(command), [Date.now(), this.client, number]);
    transaction?.objectStore("outbox").put(write.frame, [this.client, number]);
    this.send(write.frame, write);
  }

  /** @type {(prefix: string, count: number) => void} */
  writeMany(prefix, count) {
    for (let i = 0; i < count; i++) this.write("INCRBY", prefix + i, String(i + 1));
  }

  // Resolves once the app is connected, every command has its reply, and the database has caught up.
  async settled() {
    await this.started;
    while (!this.socket || this.awaited.length > 0) await new Promise((resolve) => setTimeout(resolve, 5));
    const counting = this.db?.transaction("outbox").objectStore("outbox").count();
    if (counting) await new Promise((resolve) => { counting.onsuccess = resolve; });
  }

  started = this.start();
}

Object.assign(globalThis, { app: new App() });
