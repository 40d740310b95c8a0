package replay

import (
	"iter"

	"recached/replay/internal/engine"
)

// RowsThatGive yields the position in [Cache.Log] of each row after which a key's value [Value.Agrees] with wanted.
// It sees the same values as [Cache.Trace], but need not write each of them out.
func (c *Cache) RowsThatGive(key string, wanted *Value) iter.Seq[int] {
	return func(yield func(int) bool) {
		if wanted == nil {
			wanted = &Value{}
		}
		store := c.newStore(engine.SDKStore)
		search := store.Search(store.Entry(key))
		search.Want(wanted.Type, wanted.Text, wanted.Items)
		for position, command := range c.commandsOf(key) {
			if command != nil {
				search.Run(command)
			}
			if search.Found() && !yield(position) {
				return
			}
		}
	}
}
