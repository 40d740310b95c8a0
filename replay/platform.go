package replay

import "recached/idbdump"

// A Platform is a family of SDKs that store a cache in the same way.
type Platform int

// The platforms.
const (
	// Browser is the JavaScript SDK. It keeps a log of commands in IndexedDB, which all tabs share.
	Browser Platform = iota
	// Mobile is the Kotlin and Swift SDKs. They keep each key's current value in a SQLite file.
	Mobile
)

// A layout is how the SDKs of one platform store a cache.
type layout struct {
	keyStore        string
	schema          uint64
	hasLog, hasTabs bool
}

func (p Platform) layout() layout {
	return [...]layout{
		Browser: {keyStore: WAL, schema: Schema, hasLog: true, hasTabs: true},
		Mobile:  {keyStore: KV, schema: MobileSchema},
	}[p]
}

// PlatformOf returns the platform whose SDK wrote a Recached cache.
func PlatformOf(db *idbdump.Database) Platform {
	if isMobile(db) {
		return Mobile
	}
	return Browser
}

// Platform returns the platform whose SDK wrote the cache.
func (c *Cache) Platform() Platform { return PlatformOf(c.DB) }

// KeyStore returns the store from which a reload gets its keys.
func (p Platform) KeyStore() string { return p.layout().keyStore }

// Schema returns the newest version of the database that this build knows.
func (p Platform) Schema() uint64 { return p.layout().schema }

// HasLog reports whether the SDK saves a log of commands, from which a key's history can be read.
func (p Platform) HasLog() bool { return p.layout().hasLog }

// HasTabs reports whether several running copies of the app can share one cache.
func (p Platform) HasTabs() bool { return p.layout().hasTabs }
