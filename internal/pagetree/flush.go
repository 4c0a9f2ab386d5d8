package pagetree

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"
)

// pageBytes is the size past which a page is split, before compression.
const pageBytes = 16 << 10

// Flush returns the content of a new file, which has the given number, and the root of the whole map with its
// changes. The tree itself stays as it is: once the file is stored, the root can be opened.
func (t *Tree) Flush(ctx context.Context, file uint64) (content []byte, root Ref, err error) {
	f := flusher{pages: t.pages, file: file}
	top := &page{leaf: true}

	if t.root != (Ref{}) {
		if top, err = t.pages.load(ctx, t.root); err != nil {
			return nil, Ref{}, err
		}
	}

	changes := make([]Item, 0, t.changes.Len())
	t.changes.Scan(func(key string, value []byte) bool {
		changes = append(changes, Item{key, value})

		return true
	})

	level, err := f.rewrite(ctx, top, changes)
	for len(level) > 1 {
		level = f.write(false, level)
	}

	if len(level) == 1 {
		root = ReadRef(level[0].Value)
	}

	return f.content, root, err
}

type flusher struct {
	pages   *pages
	file    uint64
	content []byte
}

// rewrite returns the pages that take the place of one: none, one or several. Small pages are not joined, as the map
// is meant to grow.
func (f *flusher) rewrite(ctx context.Context, p *page, changes []Item) ([]Item, error) {
	if p.leaf {
		return f.write(true, merge(p.items, changes)), nil
	}

	var children []Item

	for i, child := range p.items {
		own := len(changes)
		if i+1 < len(p.items) {
			own, _ = search(changes, p.items[i+1].Key)
		}

		if own == 0 {
			children = append(children, child)

			continue
		}

		below, err := f.pages.load(ctx, ReadRef(child.Value))
		if err != nil {
			return nil, err
		}

		rewritten, err := f.rewrite(ctx, below, changes[:own])
		if err != nil {
			return nil, err
		}

		children, changes = append(children, rewritten...), changes[own:]
	}

	return f.write(false, children), nil
}

func merge(items, changes []Item) (merged []Item) {
	for _, change := range changes {
		at, found := search(items, change.Key)
		if merged, items = append(merged, items[:at]...), items[at:]; found {
			items = items[1:]
		}

		if change.Value != nil {
			merged = append(merged, change)
		}
	}

	return slices.Concat(merged, items)
}

// write deals items into pages of about equal size, and returns those as children.
func (f *flusher) write(leaf bool, items []Item) (children []Item) {
	total := 0
	for _, item := range items {
		total += item.size()
	}

	share := total / (total/pageBytes + 1)

	for len(items) > 0 {
		// With two children or more, each level is smaller than the one below it.
		n := 0
		for filled := 0; n < len(items) && (filled <= share || n < 2 && !leaf); n++ {
			filled += items[n].size()
		}

		encoded := (&page{leaf: leaf, items: items[:n]}).encode()
		ref := Ref{File: f.file, Offset: uint64(len(f.content)), Length: uint64(len(encoded)), Hash: xxh3.Hash(encoded)}

		f.content = append(f.content, encoded...)
		children, items = append(children, Item{items[0].Key, ref.Append(nil)}), items[n:]
	}

	return children
}

func (i Item) size() int { return len(i.Key) + len(i.Value) }
