package v8

import "recached/idbdump/internal/clone"

// readArray reads an array. V8 may write one in the sparse form even though it has no holes.
func (d *Decoder) readArray(dense bool, depth int) (*clone.Node, error) {
	length := d.in.Varint()
	array, err := clone.NewArray(length)
	if err != nil {
		return nil, err
	}
	if dense && length > clone.MaxParts && length <= uint64(len(d.in.Rest)) { // no need to decode them to know
		return nil, clone.ErrTooManyParts
	}
	node := d.objects.Add(array)
	endTag := byte(tagSparseArrayEnd)
	if dense {
		endTag = tagDenseArrayEnd
		for index := range length {
			if d.skipTag(tagHole) {
				continue
			}
			item, err := d.readValue(depth + 1)
			if err != nil {
				return nil, err
			}
			if err := node.AddElement(index, item); err != nil {
				return nil, err
			}
		}
	}
	if err := d.readProperties(node, endTag, depth); err != nil {
		return nil, err
	}
	repeatedLength := d.in.Varint()
	if repeatedLength != length {
		return nil, clone.ErrMalformed
	}
	return node, nil
}

// readProperties reads names and values into node up to endTag, and checks the count that follows.
func (d *Decoder) readProperties(node *clone.Node, endTag byte, depth int) error {
	readNested := func() (*clone.Node, error) { return d.readValue(depth + 1) }
	count := uint64(0)
	for !d.skipTag(endTag) {
		if err := node.ReadProperty(readNested); err != nil {
			return err
		}
		count++
	}
	storedCount := d.in.Varint()
	if storedCount != count {
		return clone.ErrMalformed
	}
	return nil
}

// readCollection reads the items of a Map or a Set up to endTag, and checks the count that follows.
func (d *Decoder) readCollection(kind clone.Type, endTag byte, depth int) (*clone.Node, error) {
	node := d.objects.Add(clone.Node{Type: kind})
	for !d.skipTag(endTag) {
		item, err := d.readValue(depth + 1)
		if err != nil {
			return nil, err
		}
		node.Items = append(node.Items, item)
	}
	storedCount := d.in.Varint()
	if storedCount != uint64(len(node.Items)) {
		return nil, clone.ErrMalformed
	}
	return node, nil
}
