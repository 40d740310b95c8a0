package jsondoc

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Difference is a place at which two documents differ. Before or After is nil if that document has nothing there.
type Difference struct {
	// Path has the pieces of a path such as $.items[2]. It is valid only until the next difference is yielded.
	Path          []string
	Before, After *Node
}

// WatchSet is called before [Node.Set]. Afterwards, its result yields what has changed. The cost is that of the
// value that was replaced and of the new one, however large the rest of the document is.
func (n *Node) WatchSet(steps []Step) iter.Seq[Difference] {
	path := []string{"$"}
	for _, step := range steps {
		if n.IsNull() {
			break // it becomes an object, and all of that is new
		}
		path = append(path, step.text())
		child := n.child(step)
		if child == nil {
			return func(yield func(Difference) bool) { diff(path, nil, n.child(step), yield) }
		}
		n = child
	}
	before := *n // Set replaces the node's content, and leaves the old content as it was
	return func(yield func(Difference) bool) { diff(path, &before, n, yield) }
}

// WatchMerge is [Node.WatchSet] for [Node.Merge].
func (n *Node) WatchMerge(patch *Node) iter.Seq[Difference] {
	before := n.excerpt(patch)
	return func(yield func(Difference) bool) { diff([]string{"$"}, before, n.excerpt(patch), yield) }
}

// child returns the field or the element that a step selects, or nil.
func (n *Node) child(step Step) *Node {
	if step.IsIndex() {
		return n.item(step.Index)
	}
	return n.fields[step.Name]
}

func (n *Node) item(index uint64) *Node {
	if index >= uint64(len(n.items)) {
		return nil
	}
	return n.items[index]
}

// excerpt returns a copy of n without the fields that a merge patch leaves alone.
func (n *Node) excerpt(patch *Node) *Node {
	if n.fields == nil || patch.fields == nil {
		return new(*n)
	}
	copied := &Node{fields: map[string]*Node{}}
	for name, change := range patch.fields {
		if field := n.fields[name]; field != nil {
			copied.fields[name] = field.excerpt(change)
		}
	}
	return copied
}

// diff yields the innermost places at which two values differ. It returns false once yield has.
func diff(path []string, before, after *Node, yield func(Difference) bool) bool {
	switch {
	case before == nil && after == nil:
		return true
	case before == nil || after == nil:
	case before.fields != nil && after.fields != nil:
		return diffFields(path, before, after, yield)
	case before.items != nil && after.items != nil:
		return diffItems(path, before, after, yield)
	case before.isScalar() && after.isScalar() && before.scalar == after.scalar:
		return true
	}
	return yield(Difference{Path: path, Before: before, After: after})
}

// isScalar reports whether n is a string, a number, a boolean or null.
func (n *Node) isScalar() bool { return n.fields == nil && n.items == nil }

func diffFields(path []string, before, after *Node, yield func(Difference) bool) bool {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before.fields)), maps.Keys(after.fields))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if !diff(append(path, fieldText(name)), before.fields[name], after.fields[name], yield) {
			return false
		}
	}
	return true
}

func diffItems(path []string, before, after *Node, yield func(Difference) bool) bool {
	for i := range uint64(max(len(before.items), len(after.items))) {
		if !diff(append(path, Step{Index: i}.text()), before.item(i), after.item(i), yield) {
			return false
		}
	}
	return true
}

func (s Step) text() string {
	if s.IsIndex() {
		return "[" + strconv.FormatUint(s.Index, 10) + "]"
	}
	return fieldText(s.Name)
}

// fieldText writes a field's name as a piece of a path. A name that could be misread there gets brackets and quotes.
func fieldText(name string) string {
	if name == "" || strings.ContainsAny(name, `.[]"\:; `) {
		return "[" + string(appendQuoted(nil, name)) + "]"
	}
	return "." + name
}

// Spend takes about the length of n as text from a budget, and returns what is left.
// It stops as soon as that is negative, so its cost is at most that of the budget.
func (n *Node) Spend(budget int) int {
	const punctuation = 2
	budget -= len(n.scalar) + punctuation
	for name, field := range n.fields {
		if budget < 0 {
			return budget
		}
		budget = field.Spend(budget - len(name) - punctuation)
	}
	for _, item := range n.items {
		if budget < 0 {
			return budget
		}
		budget = item.Spend(budget)
	}
	return budget
}
