// Package chromium reads and changes the IndexedDB stores in a Chromium profile on disk.
//
// A store holds the databases of one origin, in one of two formats. ID is scheme_host_port.
//
//	IndexedDB/ID.indexeddb.leveldb/   all databases in one LevelDB
//	IndexedDB/ID.indexeddb.blob/      its values above 64 KiB
//	IndexedDB/ID/NAME                 one SQLite file for each database, named by a hash
//
// Partitioned storage lies under WebStorage/N/IndexedDB, with no ID in its names.
//
// Reading decodes the files in place. Changing never runs a browser on the profile, because
// a browser erases a store whose format or data version it does not expect: the change is made
// in a scratch profile, read back from disk, and swapped in under a journal.
package chromium
