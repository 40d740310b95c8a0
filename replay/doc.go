// Package replay works out what the rows of a Recached cache mean: which keys the app has after a reload,
// what that reload does to the stored rows, and what a server does with the writes that wait for it.
//
// Start with [Load]. Every result depends only on an [idbdump.Database] and a time, and nothing is written.
//
// # Terms
//
// Recached is a key-value store with Redis-like commands. Its SDK keeps a copy of the keys on the device,
// the cache, so that the app works offline. A [Platform] is a family of SDKs that store a cache in the same way.
//
// A tab is one page load of the app in a browser. From SDK 0.5 on, each tab has an id of its own, which is
// part of the key of every row that it writes.
//
// The log is the object store "wal" of a browser's cache. Each log row ([Record]) holds one command that
// changed a key. A mobile cache has no log. Its table "kv" has one row ([Entry]) with each key's current value.
//
// A reload is the app starting. In a browser, the SDK then replays the log: it runs every row again, in order,
// to get its keys back. If the log is long, the SDK compacts it: it replaces the rows with a snapshot, which is
// just the commands that recreate the current keys.
//
// The outbox is the object store "outbox". Each of its rows is a pending write ([Write]): a command that the
// server has not yet answered. The SDK saves a pending write together with a log row for the same command,
// and that is called the write's log row. A frame is the bytes of a command, as they are sent to the server.
//
// A client is a sender as the server knows it, by its client id. From SDK 0.5 on, each tab is a client, and
// its tab id is its client id. A client gives each write an increasing number, the wire id, and sends it as
// "DEDUP client-id wire-id command...". The server remembers the highest wire id that it has seen from each
// client. It takes a write with that id or a lower one for a repeat, and skips it.
//
// The epoch is the upper 32 bits of a wire id. Mobile SDKs, and browser SDKs before 0.5, keep one client id
// for good. They raise the epoch at each reload, so that their wire ids keep increasing.
//
// A reconnect is the SDK sending its whole outbox to the server. After that it sends its live queries, which
// are key patterns that the app watches. The server answers each with the keys that match, and the SDK
// reconciles its own keys with that answer.
//
// # Limits
//
// Only the commands that the SDKs write are simulated. Whatever makes a result incomplete is listed in
// [Cache.Unknown]. The page docs/engine.md says what is simulated, and where the facts come from.
package replay
