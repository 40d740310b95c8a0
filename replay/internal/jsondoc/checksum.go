package jsondoc

import (
	"hash/maphash"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A Checksum is the same for documents that have the same data, however their numbers are written. It is a sum with
// one term for each value, which stands for that value's place and content. So after a change, only the terms of
// the places that the change can reach have to be worked out again.
type Checksum = uint64

var checksumSeed = maphash.MakeSeed()

// A place stands for the path from a document's root to a value. The root is 0.
type place uint64

func (p place) child(step Step) place {
	type link struct {
		parent place
		step   Step
	}
	return place(maphash.Comparable(checksumSeed, link{p, step}))
}

// term takes a scalar as it is printed, or the bracket that opens an object or an array.
func (p place) term(content string) Checksum {
	type value struct {
		place   place
		content string
	}
	if isNumber := content[0] == '-' || '0' <= content[0] && content[0] <= '9'; isNumber {
		number := jsontext.Value(content)
		_ = number.Canonicalize(jsontext.CanonicalizeRawInts(false)) // it stays as it is if it is out of range
		content = string(number)
	}
	return maphash.Comparable(checksumSeed, value{p, content})
}

// ownTerm returns the term of n without those of its children. It is 0 if n is nil.
func (n *Node) ownTerm(at place) Checksum {
	switch {
	case n == nil:
		return 0
	case n.fields != nil:
		return at.term("{")
	case n.items != nil:
		return at.term("[")
	case n.IsNull():
		return at.term("null")
	}
	return at.term(n.scalar)
}

// Checksum returns the checksum of a whole document.
func (n *Node) Checksum() Checksum { return n.allTerms(0) }

func (n *Node) allTerms(at place) Checksum {
	if n == nil {
		return 0
	}
	sum := n.ownTerm(at)
	for name, field := range n.fields {
		sum += field.allTerms(at.child(Step{Name: name}))
	}
	for i, item := range n.items {
		sum += item.allTerms(at.child(Step{Index: uint64(i)}))
	}
	return sum
}

// TermsForSet returns the part of the checksum that [Node.Set] can change.
func (n *Node) TermsForSet(path []Step) (sum Checksum) {
	var at place
	for _, step := range path {
		if n == nil {
			return sum
		}
		sum += n.ownTerm(at)
		n = n.child(step)
		at = at.child(step)
	}
	return sum + n.allTerms(at)
}

// TermsForMerge returns the part of the checksum that [Node.Merge] can change.
func (n *Node) TermsForMerge(patch *Node) Checksum { return n.termsForMerge(patch, 0) }

func (n *Node) termsForMerge(patch *Node, at place) Checksum {
	if n == nil || n.fields == nil || patch.fields == nil {
		return n.allTerms(at)
	}
	sum := n.ownTerm(at)
	for name, change := range patch.fields {
		sum += n.fields[name].termsForMerge(change, at.child(Step{Name: name}))
	}
	return sum
}

// ChecksumOfText returns the checksum of a printed document, or false if that is not valid JSON.
// It does not use a [Parser], which could change the last digit of a number.
func ChecksumOfText(text string) (Checksum, bool) {
	if !jsontext.Value(text).IsValid() {
		return 0, false
	}
	return readTerms(jsontext.NewDecoder(strings.NewReader(text)), 0), true
}

// readTerms reads one value. It ignores errors, because the text is known to be valid.
func readTerms(decoder *jsontext.Decoder, at place) Checksum {
	token, _ := decoder.ReadToken()
	kind := token.Kind()
	if kind == '"' {
		return at.term(string(appendQuoted(nil, token.String())))
	}
	sum := at.term(token.String())
	if kind != '{' && kind != '[' {
		return sum
	}
	for index := uint64(0); decoder.PeekKind() != '}' && decoder.PeekKind() != ']'; index++ {
		step := Step{Index: index}
		if kind == '{' {
			name, _ := decoder.ReadToken()
			step = Step{Name: name.String()}
		}
		sum += readTerms(decoder, at.child(step))
	}
	_, _ = decoder.ReadToken()
	return sum
}
