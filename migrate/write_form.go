package migrate

import (
	"recached/idbdump"
	"recached/inspect"
	"recached/internal/fault"
	"recached/internal/words"
	"recached/replay"
)

// requireStores creates the object stores of a new database, and fails if an existing one lacks any.
func (d *draft) requireStores(sdk *replay.SDK) error {
	if !d.Before.Exists() {
		d.After = d.After.With(replay.WAL, nil)
		d.After.Version = replay.Schema
		name := "0.5"
		if sdk != nil {
			d.After.Version = sdk.Schema()
			name = sdk.Name
		}
		for _, store := range replay.MissingStores(d.After) {
			d.After = d.After.With(store, nil)
		}
		d.original = replay.Load(d.After, d.At)
		d.Step("Start a new, empty cache in the format of SDK %s.", name)
	}
	if missing := replay.MissingStores(d.After); len(missing) > 0 {
		return fault.Errorf(idbdump.ErrUsage, "the cache lacks the object %s %s, so its SDK could not write to it "+
			"either. Repair it first", words.Pick(len(missing), "store", ""), words.Some(missing))
	}
	return nil
}

// chooseSDK returns the SDK whose form the new rows get. It fails if the one that was given cannot have this cache.
func (d *draft) chooseSDK(given *replay.SDK) (replay.SDK, error) {
	c := d.original
	switch {
	case given == nil:
		isEmptied := len(c.Log)+len(c.Pending) == 0 && d.Before.Exists()
		if isEmptied && c.Platform().HasLog() && c.DB.Version == replay.Schema {
			d.advise(inspect.Note{
				Text: "No row shows which SDK the app has. The new rows get a form that a newer one can read, " +
					"and that an older one may ignore.",
				Next: inspect.ActionNameSDK,
			})
		}
		return c.SDK(), nil
	case !c.Platform().HasLog():
		return *given, fault.Errorf(idbdump.ErrUsage, "the SDKs of this kind of cache all store a write alike, "+
			"so their version does not matter")
	case given.Schema() != c.DB.Version:
		return *given, fault.Errorf(idbdump.ErrUsage, "SDK %s uses schema version %d, and this cache has %d",
			given.Name, given.Schema(), c.DB.Version)
	}
	return *given, nil
}
