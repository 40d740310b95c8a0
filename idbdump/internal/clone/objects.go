package clone

// Objects holds the objects of the value that is being decoded, since a later reference to one gives its index in All.
type Objects struct {
	All []*Node
	// first is the memory for the first two objects. Most values are a buffer with a Uint8Array on it, or a single
	// string, and so need no allocation.
	first [2]Node
}

// Reset starts the next value. The nodes of the one before are then no longer valid.
func (o *Objects) Reset() { o.All = o.All[:0] }

// Add gives an object the next index.
func (o *Objects) Add(node Node) *Node {
	var added *Node
	if len(o.All) < len(o.first) {
		added = &o.first[len(o.All)]
	} else {
		added = new(Node)
	}
	*added = node
	o.All = append(o.All, added)
	return added
}
