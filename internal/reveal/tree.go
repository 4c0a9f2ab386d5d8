package reveal

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// node is a file or a folder.
type node struct {
	Entry

	name     string
	folder   bool
	children []*node

	// depth is 0 at the top of the workspace.
	depth int
}

// grow returns the top of a listing's tree, and its files. Backslashes are separators, and a path that is listed twice
// is one node. Where all paths are absolute, the folders that they share are one node, the workspace.
func grow(entries []Entry) (top, files []*node) {
	root := &node{folder: true, depth: -1}
	nodes, absolute := map[string]*node{"": root}, true

	for _, entry := range entries {
		slashed := strings.ReplaceAll(entry.Path, `\`, "/")
		absolute = absolute && (strings.HasPrefix(slashed, "/") || strings.Index(slashed, ":/") == 1)

		n := nodeAt(nodes, strings.TrimPrefix(path.Clean(slashed), "/"))
		n.folder = n.folder || strings.HasSuffix(slashed, "/")
		n.Size, n.Head = cmp.Or(n.Size, entry.Size), cmp.Or(n.Head, entry.Head)
	}

	workspace := root
	for absolute && len(workspace.children) == 1 && workspace.children[0].folder {
		workspace = workspace.children[0]
	}

	files = workspace.arrange(-1, nil)

	if workspace == root {
		return root.children, files
	}

	if workspace.name = workspace.Path; strings.Index(workspace.Path, ":") != 1 {
		workspace.name = "/" + workspace.Path
	}

	return []*node{workspace}, files
}

func nodeAt(nodes map[string]*node, at string) *node {
	if at == "." {
		at = ""
	}

	n := nodes[at]
	if n == nil {
		above, name := path.Split(at)
		parent := nodeAt(nodes, strings.TrimSuffix(above, "/"))

		n = &node{Entry: Entry{Path: at}, name: name}
		nodes[at], parent.children, parent.folder = n, append(parent.children, n), true
	}

	return n
}

// arrange sorts all below a node by name, so that the listing's order changes nothing, and appends the files.
func (n *node) arrange(depth int, files []*node) []*node {
	if n.depth = depth; !n.folder {
		return append(files, n)
	}

	slices.SortFunc(n.children, func(a, b *node) int { return strings.Compare(a.name, b.name) })

	for _, child := range n.children {
		files = child.arrange(depth+1, files)
	}

	return files
}
