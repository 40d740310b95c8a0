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

// platforms holds everything in which the platforms differ. The rules of each are in the files that are named
// after it, and all other code reaches them through this table.
var platforms = [...]platformRules{
	Browser: browserRules{},
	Mobile:  mobileRules{},
}

// platformRules say how the SDKs of one platform store and load a cache.
type platformRules interface {
	layout() layout
	// recognises reports whether a database looks like this platform's. The first platform to say so is chosen.
	recognises(db *idbdump.Database) bool
	// requiredStores returns the object stores that a database of a known version must have.
	requiredStores(version uint64) []string
	// loadKeys gives the cache the keys that a reload would. The outbox has already been read.
	loadKeys(c *Cache)
	// detectSDK implements [Cache.SDK].
	detectSDK(c *Cache) SDK
	// forecastReload implements [Cache.StartUp].
	forecastReload(c *Cache, sdk SDK) StartUp
	// snapshot implements [Cache.Snapshot].
	snapshot(c *Cache) []string
}

// A layout holds the fixed facts about a platform. The methods of [Platform] explain its fields.
type layout struct {
	keyStore string
	schema   uint64
	hasLog   bool
	hasTabs  bool
}

func (p Platform) rules() platformRules { return platforms[p] }

// PlatformOf returns the platform whose SDK wrote a Recached cache. If nothing shows which, it returns [Browser].
func PlatformOf(db *idbdump.Database) Platform {
	for platform, rules := range platforms {
		if rules.recognises(db) {
			return Platform(platform)
		}
	}
	return Browser
}

// Platform returns the platform whose SDK wrote the cache.
func (c *Cache) Platform() Platform { return PlatformOf(c.DB) }

// KeyStore returns the name of the object store from which a reload gets its keys.
func (p Platform) KeyStore() string { return p.rules().layout().keyStore }

// Schema returns the newest version of the database that this package knows.
func (p Platform) Schema() uint64 { return p.rules().layout().schema }

// HasLog reports whether the SDK saves a log of commands, from which a key's history can be read.
func (p Platform) HasLog() bool { return p.rules().layout().hasLog }

// HasTabs reports whether several running copies of the app can share one cache.
func (p Platform) HasTabs() bool { return p.rules().layout().hasTabs }
