package jsondoc

import "hash/maphash"

// A Variant is a document with some changes, which leave the document itself as it is. Making one, and taking its
// fingerprint, costs only as much as the changes do, however large the document is.
type Variant struct {
	base *Node
	// changed holds the fields or items that differ from those of base. A deleted field is nil.
	changed map[Step]*Variant
}

// NewVariant returns a variant that has no changes yet. The document must not change while the variant is in use.
func NewVariant(document *Node) *Variant { return &Variant{base: document} }

// Set is like [Node.Set] on a server: it changes nothing if the path cannot be set, and then returns false.
func (v *Variant) Set(path []Step, value *Node) bool {
	if len(path) == 0 {
		*v = Variant{base: value}
		return true
	}
	if v.base.CheckSettable(path[:1]) != nil {
		return false
	}
	child := v.child(path[0])
	if !child.Set(path[1:], value) {
		return false
	}
	if v.base.IsNull() {
		v.base = &Node{fields: map[string]*Node{}}
	}
	v.put(path[0], child)
	return true
}

// Merge is like [Node.Merge].
func (v *Variant) Merge(patch *Node) {
	if patch.fields == nil {
		*v = Variant{base: patch}
		return
	}
	if v.base.fields == nil {
		*v = Variant{base: &Node{fields: map[string]*Node{}}}
	}
	for name, change := range patch.fields {
		step := Step{Name: name}
		if change.IsNull() {
			v.put(step, nil)
			continue
		}
		child := v.child(step)
		child.Merge(change)
		v.put(step, child)
	}
}

// child returns a field or an item. A missing field is returned as null, and is not added.
func (v *Variant) child(step Step) *Variant {
	changed, isChanged := v.changed[step]
	if changed != nil {
		return changed
	}
	original := v.base.at(step)
	if isChanged || original == nil {
		return NewVariant(&Node{})
	}
	return NewVariant(original)
}

func (v *Variant) put(step Step, child *Variant) {
	if v.changed == nil {
		v.changed = map[Step]*Variant{}
	}
	v.changed[step] = child
}

// at returns an array's item, which must exist, or an object's field, or nil.
func (n *Node) at(step Step) *Node {
	if n.items != nil {
		return n.items[step.Index]
	}
	return n.fields[step.Name]
}

// TurnedIntoObjects returns the arrays, strings, numbers and booleans in n that merging a patch would turn into
// objects. Paths can then be set that could not be set before.
func (n *Node) TurnedIntoObjects(patch *Node) (nodes []*Node) {
	if patch.fields == nil || n == nil || n.IsNull() {
		return nil
	}
	if n.fields == nil {
		return []*Node{n}
	}
	for name, change := range patch.fields {
		nodes = append(nodes, n.fields[name].TurnedIntoObjects(change)...)
	}
	return nodes
}

// VisitObjects calls visit for each object that is n, or can be reached from it through objects.
func (n *Node) VisitObjects(visit func(*Node)) {
	if n.fields != nil {
		visit(n)
	}
	for _, field := range n.fields {
		field.VisitObjects(visit)
	}
}

// A Fingerprinter gives documents that print alike the same number. It remembers the number of each object and array,
// so those must not change afterwards.
type Fingerprinter struct {
	seed  maphash.Seed
	known map[*Node]uint64
}

// NewFingerprinter returns a Fingerprinter whose numbers can be compared with those of others that have the same seed.
func NewFingerprinter(seed maphash.Seed) *Fingerprinter {
	return &Fingerprinter{seed: seed, known: map[*Node]uint64{}}
}

// Of returns the fingerprint of a variant. That of an object or array is a sum with one term for each child, so only
// the terms of the changed children have to be worked out.
func (f *Fingerprinter) Of(v *Variant) uint64 {
	sum := f.ofNode(v.base)
	for step, child := range v.changed {
		if original := v.base.at(step); original != nil {
			sum -= f.term(step, f.ofNode(original))
		}
		if child != nil {
			sum += f.term(step, f.Of(child))
		}
	}
	return sum
}

func (f *Fingerprinter) ofNode(n *Node) uint64 {
	if n.isScalar() {
		return maphash.String(f.seed, n.scalar)
	}
	sum, isKnown := f.known[n]
	if isKnown {
		return sum
	}
	sum = maphash.Comparable(f.seed, n.fields != nil) // This tells {} from [].
	for name, field := range n.fields {
		sum += f.term(Step{Name: name}, f.ofNode(field))
	}
	for i, item := range n.items {
		sum += f.term(Step{Index: uint64(i)}, f.ofNode(item))
	}
	f.known[n] = sum
	return sum
}

func (f *Fingerprinter) term(step Step, fingerprint uint64) uint64 {
	type child struct {
		step        Step
		fingerprint uint64
	}
	return maphash.Comparable(f.seed, child{step, fingerprint})
}
