package firefox

import "recached/idbdump/internal/clone"

// readValue reads a value that is nested in depth others.
func (d *valueDecoder) readValue(depth int) (*clone.Node, error) {
	start, err := d.startValue(depth)
	if err != nil {
		return nil, err
	}
	return start.node, d.finishValue(start, depth)
}

// A startedValue is a value of which all has been read, except the items of a container.
type startedValue struct {
	node *clone.Node
	// itemsFollow is false for a reference to a container, whose items are stored only once.
	itemsFollow bool
}

func (d *valueDecoder) startValue(depth int) (startedValue, error) {
	if err := d.parts.Add(); err != nil {
		return startedValue{}, err
	}
	tag, data := d.readPair()
	switch {
	case d.in.Failed:
		return startedValue{}, clone.ErrMalformed
	case depth > clone.MaxDepth:
		return startedValue{}, clone.ErrTooDeep
	}
	var container clone.Node
	var err error
	switch tag {
	case tagArray:
		container, err = clone.NewArray(data)
	case tagObject:
		container.Type = clone.Object
	case tagMap:
		container.Type = clone.Map
	case tagSet:
		container.Type = clone.Set
	default:
		node, err := d.readLeaf(tag, data)
		return startedValue{node: node}, err
	}
	return startedValue{node: d.objects.Add(container), itemsFollow: true}, err
}

// finishValue reads a container's items, up to tagEnd. Those of an object or an array are names and values.
func (d *valueDecoder) finishValue(start startedValue, depth int) (err error) {
	node := start.node
	readNested := func() (*clone.Node, error) { return d.readValue(depth + 1) }
	for start.itemsFollow && err == nil && !d.skipTag(tagEnd) {
		switch node.Type {
		case clone.Map:
			err = d.readEntry(node, depth+1)
		case clone.Set:
			var member *clone.Node
			member, err = readNested()
			node.Items = append(node.Items, member)
		default:
			if !d.atTag(tagString) && !d.atTag(tagInt32) {
				return clone.ErrMalformed // no other type is written as a name
			}
			err = node.ReadProperty(readNested)
		}
	}
	return err
}

// readEntry reads a key and a value into a Map. SpiderMonkey starts both before it writes the items of either, and
// then finishes the value first.
func (d *valueDecoder) readEntry(into *clone.Node, depth int) error {
	key, err := d.startValue(depth)
	if err != nil {
		return err
	}
	value, err := d.readValue(depth)
	if err != nil {
		return err
	}
	into.Items = append(into.Items, key.node, value)
	return d.finishValue(key, depth)
}
