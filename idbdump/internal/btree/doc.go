// Package btree reads the tables of a SQLite file directly, without the SQLite library.
//
// The library cannot open a file that a browser has locked, creates files beside one that it only
// reads, and never shows the old versions of a page. This reader takes no lock and writes nothing.
// It carries on after a damaged page, and can search old pages for deleted rows.
//
// # Layout
//
// A SQLite file is a list of equally sized pages, numbered from 1. Page 1 starts with the 100-byte
// file header. Each table and index is a B-tree of pages, and the tree that starts at page 1 lists
// all the others. A page of a tree is laid out like this, with big-endian numbers:
//
//	offset  size
//	0       1     the type of page: leaf or interior, of a table or of an index
//	1       2     offset of the first free block, which is a gap between cells
//	3       2     number of cells
//	5       2     offset of the content area, which holds the cells and reaches to the page's end
//	7       1     number of bytes in gaps that are too small to be free blocks
//	8       4     on an interior page only, the page number of its last child
//	then          the offset of each cell, in 2 bytes
//
// A cell holds a row, or a link to a child page, or in an index both. A row that does not fit in its
// cell continues on a chain of overflow pages. Pages that are not in use are on the free list.
//
// Recent changes are in a second file, NAME-wal, which holds new versions of whole pages. From time
// to time SQLite copies them into the main file. That is called a checkpoint.
//
// # Damage
//
// The pages of the main file have no checksum, so damage can be noticed only where the file
// contradicts itself. A scan checks each page that it reads, and [Database.Verify] checks the rest.
package btree
