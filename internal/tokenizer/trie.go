package tokenizer

import "bytes"

// trie finds added tokens in text. Its zero value is empty.
type trie struct {
	nodes  []node     // the first is the root
	starts [256]uint8 // 1 for each byte that a token starts with
}

// node links to its first child and its next sibling by their places, or by 0 if it has none.
type node struct {
	child, sibling int32
	token          int32 // 1 more than the place among the added tokens of the one that ends here, or 0
	label          byte
}

// insert adds a token, unless another has the same pattern.
func (t *trie) insert(pattern []byte, token int) (added bool) {
	if t.empty() {
		t.nodes = []node{{}}
	}

	t.starts[pattern[0]] = 1

	var at int32

	for _, label := range pattern {
		next := t.child(at, label)
		if next == 0 {
			next = int32(len(t.nodes))
			t.nodes = append(t.nodes, node{sibling: t.nodes[at].child, label: label})
			t.nodes[at].child = next
		}

		at = next
	}

	if t.nodes[at].token != 0 {
		return false
	}

	t.nodes[at].token = int32(token + 1)

	return true
}

func (t *trie) empty() bool { return len(t.nodes) == 0 }

func (t *trie) child(parent int32, label byte) int32 {
	at := t.nodes[parent].child
	for at != 0 && t.nodes[at].label != label {
		at = t.nodes[at].sibling
	}

	return at
}

// skip returns the first place from at on where a token might start, or the length of the text.
func (t *trie) skip(text []byte, at int) int {
	if t.empty() {
		return len(text)
	}

	if first := t.nodes[t.nodes[0].child]; first.sibling == 0 {
		if ahead := bytes.IndexByte(text[at:], first.label); ahead >= 0 {
			return at + ahead
		}

		return len(text)
	}

	for s := &t.starts; at+8 <= len(text); at += 8 {
		if b := text[at : at+8]; s[b[0]]|s[b[1]]|s[b[2]]|s[b[3]]|s[b[4]]|s[b[5]]|s[b[6]]|s[b[7]] != 0 {
			break
		}
	}

	for at < len(text) && t.starts[text[at]] == 0 {
		at++
	}

	return at
}

// longest returns the longest token that a text starts with, and its length, which is 0 if there is none. It also
// returns how many bytes decided that. If more text could change the answer, that is 1 more than there are.
func (t *trie) longest(text []byte) (token, length, seen int) {
	for at := int32(0); t.nodes[at].child != 0; {
		if seen++; seen > len(text) {
			break
		}

		if at = t.child(at, text[seen-1]); at == 0 {
			break
		}

		if ends := t.nodes[at].token; ends != 0 {
			token, length = int(ends-1), seen
		}
	}

	return token, length, seen
}

// overlaps reports whether a token can start inside a text, other than one that has all the text as its start.
func (t *trie) overlaps(text []byte) bool {
	for at := t.skip(text, 0); at < len(text); at = t.skip(text, at+1) {
		if _, length, seen := t.longest(text[at:]); length > 0 || at > 0 && at+seen > len(text) {
			return true
		}
	}

	return false
}
