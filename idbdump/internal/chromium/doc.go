// Package chromium reads and changes the IndexedDB stores in a Chromium profile on disk.
//
// A store holds the databases of one origin, in one of two formats. ID is scheme_host_port.
//
//	IndexedDB/ID.indexeddb.leveldb/   LevelDB format: all of the origin's databases
//	IndexedDB/ID.indexeddb.blob/      LevelDB format: values above 64 KiB ("blobs"), one to a file
//	IndexedDB/ID/NAME                 SQLite format: one file for each database, named by a hash
//
// Partitioned storage, such as that of an iframe under another site, lies in numbered buckets:
// WebStorage/N/IndexedDB. Its names have no ID.
//
// Reading decodes the files where they are. A change never starts a browser on the user's profile,
// because a browser erases a store whose format or data version it does not expect. Instead:
//
//  1. A browser makes the change in a temporary profile (temp_profile.go).
//  2. The resulting files are read back and checked (apply.go).
//  3. They are swapped with the store's own, in a way that a kill at any moment cannot lose (swap.go).
package chromium
