// Package delivery gets a cache's writes to the server, so that each takes effect at most once.
//
// [Pending] plans to send the outbox, as the app would. [Lost] plans to send whatever the server lacks, including
// writes that have left the outbox. [Plan.Deliver] carries out either plan. Neither changes the cache.
//
// # How a lost write is judged
//
// A server answers +DUP both to a write that it has run and to one that it has skipped, and it has no
// compare-and-set. So only a key's value can show whether a write has run.
//
// The final value of a key is what the log gives, up to the device's last own write to it. The server's value is
// explained if the log gives it with one unbroken run of the device's writes left out. Those writes are missing.
// Leaving out any subset would explain too much, such as most increments by other clients. A key whose value is
// neither final nor explained is held, because somebody else has probably changed it.
//
// The missing writes first go under their own ids. That raises the server's mark, the highest wire id that it has seen
// from a client, so the device cannot run them again. The key is then read once more. What is still missing goes under
// a client id that is derived from the write's client id and its key, so that a second rescue is a repeat too.
//
// No method can see another client's change that happens to leave an explained value: deleting a new key,
// setting an old value again, or adding the same amount as one of the device's increments.
package delivery
