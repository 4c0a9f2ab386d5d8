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
	writeCanonical(h, root, "", false)

	return hex.EncodeToString(h.Sum(nil))
}

// writeCanonical writes n, which is the value of key. Inside the map of a [JSON] option, it is exact.
func writeCanonical(w io.Writer, n *node, key string, exact bool) {
	exact = exact || n.kind == mapNode && strings.HasSuffix(key, argsSuffix)

	switch n.kind {
	case textNode:
		if exact && n.bare {
			fmt.Fprint(w, "b")
		}

		writeText(w, n.text)
	case listNode:
		fmt.Fprint(w, "l")

		for _, item := range n.items {
			writeCanonical(w, item, "", exact)
		}

		fmt.Fprint(w, "e")
	case mapNode:
		entries := n.entries
		if !exact {
			entries = canonicalEntries(n, key)
		}

		fmt.Fprint(w, "d")

		for _, e := range entries {
			writeText(w, e.key)
			writeCanonical(w, e.value, e.key, exact)
		}

		fmt.Fprint(w, "e")
	default:
		fmt.Fprint(w, "n")
	}
}

func writeText(w io.Writer, text string) {
	fmt.Fprintf(w, "%d:%s", len(text), text)
}

func canonicalEntries(n *node, key string) []entry {
	entries := slices.Clone(n.entries)

	// Null means absent, except that it declares a param without a default.
	if key != "params" {
		entries = slices.DeleteFunc(entries, func(e entry) bool { return e.value.kind == nullNode })
	}

	if key != "columns" && key != "properties" {
		slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	}

	return entries
}
