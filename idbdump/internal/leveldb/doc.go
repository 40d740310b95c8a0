// Package leveldb reads the files of a LevelDB, the key-value store in which Chromium keeps IndexedDB data.
//
// Opening the folder with a LevelDB library would lock it and rewrite files in it, and would need
// Chromium's own key order. This reader writes nothing and never compares keys. It returns every
// version of every key, and the caller picks the newest. It skips the table blocks that the caller
// does not want, and carries on after damage.
//
// # Layout
//
//	CURRENT       one line with the name of the manifest
//	MANIFEST-N    says which files are live: it lists the table files, and names the oldest log file
//	N.log         a log file: the most recent writes, in the order in which they were made
//	N.ldb, N.sst  a table file: older writes, sorted by key
//
// When a log file grows large, LevelDB starts a new one and flushes the old one into a table file.
// Files that the manifest no longer needs are obsolete. They can stay in the folder for a while, and
// may still hold rows that have been deleted.
//
// A log file here is LevelDB's own, and has nothing to do with Recached's log.
package leveldb
