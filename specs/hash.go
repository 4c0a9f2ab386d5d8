package specs

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"
)

// digest hashes a tree in the canonical form that docs/specs.md defines. Lakes keep these hashes, so the form can
// never change.
func digest(root *node) string {
	h := sha256.New()
	writeCanonical(h, root, "", plain)

	return hex.EncodeToString(h.Sum(nil))
}

// writeCanonical writes n, which is the value of key.
func writeCanonical(w io.Writer, n *node, key string, as reading) {
	as = as.below(key, n)

	switch n.kind {
	case textNode:
		if as != plain && n.bare {
			fmt.Fprint(w, "b")
		}

		writeText(w, n.text)
	case listNode:
		fmt.Fprint(w, "l")

		for _, item := range n.items {
			writeCanonical(w, item, "", as)
		}

		fmt.Fprint(w, "e")
	case mapNode:
		fmt.Fprint(w, "d")

		for _, e := range as.entries(key, n) {
			writeText(w, e.key)
			writeCanonical(w, e.value, keyBelow(key, e.key), as)
		}

		fmt.Fprint(w, "e")
	default:
		fmt.Fprint(w, "n")
	}
}

// costsOption is a step's option "costs", whose order is meaning. That of any other map of the name is not.
const costsOption = "with.costs"

// keyBelow returns what a key of the map under parent is known as.
func keyBelow(parent, key string) string {
	if parent == "with" && key == "costs" {
		return costsOption
	}

	return key
}

func writeText(w io.Writer, text string) {
	fmt.Fprintf(w, "%d:%s", len(text), text)
}

// reading says what is meaning in a part of a spec.
type reading int

const (
	// In a plain part, quotes, nulls and the order of keys are not.
	plain reading = iota

	// In a JSON Schema, quotes and nulls are, and the order of its properties.
	asSchema

	// In any other [JSON] option, all of them are.
	asArgs
)

// readingOf returns how the map of an option is read. The hash is taken before any module is known, so only the
// option's name can tell.
func readingOf(option string) reading {
	switch {
	case option == schemaOption:
		return asSchema
	case strings.HasSuffix(option, argsSuffix):
		return asArgs
	default:
		return plain
	}
}

// below returns how n is read, which is the value of key in a part that is read as r.
func (r reading) below(key string, n *node) reading {
	if r == plain && n.kind == mapNode {
		return readingOf(key)
	}

	return r
}

// entries returns those of a map that count, in an order that is the same wherever it means the same.
func (r reading) entries(key string, n *node) []entry {
	entries := slices.Clone(n.entries)

	// Null means absent, except that it declares a param without a default.
	if r == plain && key != "params" {
		entries = slices.DeleteFunc(entries, func(e entry) bool { return e.value.kind == nullNode })
	}

	if r != asArgs && key != "columns" && key != "properties" && key != costsOption {
		slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	}

	return entries
}
