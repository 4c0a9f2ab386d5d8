// Package pagetree is an ordered map that lives in immutable files, and is read a page at a time.
//
// It is a B-tree that is copied on write. Changes wait in memory until Flush writes the pages that they touch to one
// new file, which refers to older files for all the others. So neither reading nor flushing grows with the map.
package pagetree

import (
	"context"
	"iter"
	"slices"

	"github.com/tidwall/btree"
)

// Tree is the map. Any number of goroutines may read it, while none changes or clones it.
type Tree struct {
	pages *pages
	root  Ref

	// changes has nil for a key that is deleted.
	changes *btree.Map[string, []byte]
}

// Item is a key and its value, which the caller must not change.
type Item struct {
	Key   string
	Value []byte
}

// Open returns the tree under a root. The zero root is that of an empty tree.
func Open(read Reader, root Ref) *Tree {
	return &Tree{pages: newPages(read), root: root, changes: &btree.Map[string, []byte]{}}
}

// Clone returns a tree that can be changed apart from this one. It takes constant time.
func (t *Tree) Clone() *Tree {
	return &Tree{pages: t.pages, root: t.root, changes: t.changes.Copy()}
}

// Put sets a key's value, which must not be nil.
func (t *Tree) Put(key string, value []byte) { t.changes.Set(key, value) }

// Delete removes a key, if it is there.
func (t *Tree) Delete(key string) { t.changes.Set(key, nil) }

// Get returns a key's value, or nil.
func (t *Tree) Get(ctx context.Context, key string) ([]byte, error) {
	if value, changed := t.changes.Get(key); changed {
		return value, nil
	}

	for item, err := range t.stored(ctx, Range{From: key, To: key + "\x00"}) {
		return item.Value, err
	}

	return nil, nil
}

// Range is the keys from From up to, but without, To.
type Range struct {
	From, To string
	Backward bool
}

func (r Range) precedes(a, b string) bool {
	return a != b && a < b != r.Backward
}

// Scan yields the items of a range, as they were when it began. An error is the last thing that it yields.
func (t *Tree) Scan(ctx context.Context, r Range) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		changes := t.changed(r)
		emit := func(item Item) bool { return item.Value == nil || yield(item, nil) }

		// emitFirst emits the changes up to the first that fails a test.
		emitFirst := func(test func(Item) bool) (more bool) {
			for more = true; more && len(changes) > 0 && test(changes[0]); changes = changes[1:] {
				more = emit(changes[0])
			}

			return more
		}

		for item, err := range t.stored(ctx, r) {
			if err != nil {
				yield(Item{}, err)

				return
			}

			if !emitFirst(func(change Item) bool { return r.precedes(change.Key, item.Key) }) {
				return
			}

			if len(changes) > 0 && changes[0].Key == item.Key {
				item, changes = changes[0], changes[1:]
			}

			if !emit(item) {
				return
			}
		}

		emitFirst(func(Item) bool { return true })
	}
}

func (t *Tree) changed(r Range) (items []Item) {
	t.changes.Ascend(r.From, func(key string, value []byte) bool {
		if key < r.To {
			items = append(items, Item{key, value})
		}

		return key < r.To
	})

	if r.Backward {
		slices.Reverse(items)
	}

	return items
}

// stored yields the items of a range that are in pages.
func (t *Tree) stored(ctx context.Context, r Range) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		if t.root != (Ref{}) {
			t.walk(ctx, []Item{{Value: t.root.Append(nil)}}, r, yield)
		}
	}
}

// mostAhead bounds the pages that a scan reads at once.
const mostAhead = 16

// walk yields what lies in a range below some children, and reports whether to go on. The longer a scan lasts, the
// further it reads ahead, since a store may take far longer to answer than to send.
func (t *Tree) walk(ctx context.Context, children []Item, r Range, yield func(Item, error) bool) bool {
	for ahead := 1; len(children) > 0; ahead = min(2*ahead, mostAhead) {
		loaded, err := t.pages.loadAll(ctx, children[:min(ahead, len(children))])
		if err != nil {
			yield(Item{}, err)

			return false
		}

		for _, p := range loaded {
			if !t.visit(ctx, p, r, yield) {
				return false
			}
		}

		children = children[len(loaded):]
	}

	return true
}

func (t *Tree) visit(ctx context.Context, p *page, r Range, yield func(Item, error) bool) bool {
	items := p.within(r)
	if !p.leaf {
		return t.walk(ctx, items, r, yield)
	}

	for _, item := range items {
		if !yield(item, nil) {
			return false
		}
	}

	return true
}
