package devtools

import (
	"context"
	"fmt"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/indexeddb"
	"github.com/chromedp/cdproto/storage"

	"recached/idbdump"
)

// readNextKeys asks the browser where each key generator stands. A page could learn that only by writing.
func (s *Storage) readNextKeys(ctx context.Context, db *idbdump.Database) error {
	for i, store := range db.Stores {
		if !store.AutoIncrement || s.host.frame == "" { // the protocol answers only for a page
			continue
		}
		key, err := cdp.Call(ctx, s.host.session, storage.GetStorageKey, storage.GetStorageKeyParams{FrameID: s.host.frame})
		params := indexeddb.GetMetadataParams{StorageKey: string(key.StorageKey), DatabaseName: db.Name, ObjectStoreName: store.Name}
		if err != nil { // an older browser lacks the command
			params.SecurityOrigin = s.id.origin
		}
		metadata, err := cdp.Call(ctx, s.host.session, indexeddb.GetMetadata, params)
		if err != nil {
			return fmt.Errorf("read the next key of the store %s: %w", store.Name, err)
		}
		db.Stores[i].NextKey = uint64(metadata.KeyGeneratorValue)
	}
	return nil
}
