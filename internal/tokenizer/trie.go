package tokenizer

import "bytes"

// trie finds added tokens in text. Its zero value is empty.
type trie struct {
	nodes  []node     // the first is the root
	starts [256]uint8 // 1 for each byte that a token starts with
}

type node struct {
	labels   []byte
	children []int32
	token    int // 1 more than the place among the added tokens of the one that ends here, or 0
}

// insert adds a token, unless another has the same pattern.
func (t *trie) insert(pattern []byte, token int) (added bool) {
	if t.empty() {
		t.nodes = []node{{}}
	}

	t.starts[pattern[0]] = 1
	at := &t.nodes[0]

	for _, label := range pattern {
		next := t.child(at, label)
		if next == nil {
			at.labels, at.children = append(at.labels, label), append(at.children, int32(len(t.nodes)))
			t.nodes = append(t.nodes, node{})
			next = &t.nodes[len(t.nodes)-1]
		}

		at = next
	}

	if at.token != 0 {
		return false
	}

	at.token = token + 1

	return true
}

func (t *trie) empty() bool { return len(t.nodes) == 0 }

func (t *trie) child(parent *node, label byte) *node {
	for i, candidate := range parent.labels {
		if candidate == label {
			return &t.nodes[parent.children[i]]
		}
	}

	return nil
}

// skip returns the first place from at on where a token might start, or the length of the text.
func (t *trie) skip(text []byte, at int) int {
	if t.empty() {
		return len(text)
	}

	if labels := t.nodes[0].labels; len(labels) == 1 {
		if ahead := bytes.IndexByte(text[at:], labels[0]); ahead >= 0 {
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
	for at := &t.nodes[0]; len(at.labels) > 0; {
		if seen++; seen > len(text) {
			break
		}

		if at = t.child(at, text[seen-1]); at == nil {
			break
		}

		if at.token != 0 {
			token, length = at.token-1, seen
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
