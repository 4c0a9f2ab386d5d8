package pagetree_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/internal/pagetree"
)

// shelf keeps a tree's files, and counts the pages that are read.
type shelf struct {
	files [][]byte
	root  pagetree.Ref
	reads atomic.Int64
}

func (s *shelf) open() *pagetree.Tree {
	return pagetree.Open(func(_ context.Context, ref pagetree.Ref) ([]byte, error) {
		s.reads.Add(1)

		return s.files[ref.File][ref.Offset:][:ref.Length], nil
	}, s.root)
}

func (s *shelf) flush(t *testing.T, tree *pagetree.Tree) *pagetree.Tree {
	t.Helper()

	content, root, err := tree.Flush(t.Context(), uint64(len(s.files)))
	if err != nil {
		t.Fatal(err)
	}

	s.files, s.root = append(s.files, content), root

	return s.open()
}

func scan(t *testing.T, tree *pagetree.Tree, r pagetree.Range, limit int) (items []string) {
	t.Helper()

	for item, err := range tree.Scan(t.Context(), r) {
		if err != nil {
			t.Fatal(err)
		}

		if items = append(items, item.Key+"="+string(item.Value)); len(items) == limit {
			break
		}
	}

	return items
}

func scanMap(all map[string]string, r pagetree.Range, limit int) (items []string) {
	keys := slices.Sorted(maps.Keys(all))
	if r.Backward {
		slices.Reverse(keys)
	}

	for _, key := range keys {
		if r.From <= key && key < r.To && len(items) < limit {
			items = append(items, key+"="+all[key])
		}
	}

	return items
}

func TestItIsAnOrderedMapWhateverIsFlushedWhen(t *testing.T) {
	for seed := range uint64(6) {
		var files shelf

		rng, tree, want := rand.New(rand.NewPCG(seed, 0)), files.open(), map[string]string{}

		// Long keys make the tree deep.
		padding := strings.Repeat("-", int(seed%3)*1500)
		key := func() string { return fmt.Sprintf("%03d%s", rng.IntN(1000), padding) }

		for round := range 40 {
			// The tree fills, is all but emptied, and fills again.
			for range rng.IntN(400) {
				if k := key(); rng.IntN(10) == 0 || round/10 == 1 || round/10 == 2 {
					tree.Delete(k)
					delete(want, k)
				} else {
					want[k] = strings.Repeat(fmt.Sprint(round), rng.IntN(1<<rng.IntN(15)))
					tree.Put(k, []byte(want[k]))
				}
			}

			if rng.IntN(3) > 0 {
				tree = files.flush(t, tree)
			}

			for range 10 {
				r := pagetree.Range{From: key(), To: key(), Backward: rng.IntN(2) == 0}
				if !agrees(t, tree, want, r, 1<<rng.IntN(11)) {
					t.Fatalf("seed %d, round %d: it differs from %.3s to %.3s", seed, round, r.From, r.To)
				}
			}
		}
	}
}

// agrees compares a scan of a range, and the value at its start, with a map's.
func agrees(t *testing.T, tree *pagetree.Tree, want map[string]string, r pagetree.Range, limit int) bool {
	value, there := want[r.From]
	got, err := tree.Get(t.Context(), r.From)

	return err == nil && string(got) == value && (got != nil) == there &&
		slices.Equal(scan(t, tree, r, limit), scanMap(want, r, limit))
}

func TestACloneChangesApart(t *testing.T) {
	var files shelf

	tree := files.open()
	tree.Put("a", []byte("1"))
	tree = files.flush(t, tree)
	tree.Put("b", []byte("2"))

	clone := tree.Clone()
	clone.Delete("a")
	clone.Put("b", []byte("3"))
	tree.Put("c", []byte("4"))

	all := pagetree.Range{To: "z"}
	if got := fmt.Sprint(scan(t, tree, all, 0), scan(t, clone, all, 0)); got != "[a=1 b=2 c=4] [b=3]" {
		t.Errorf("got %s", got)
	}
}

func TestOneChangeReadsAndWritesOnePath(t *testing.T) {
	var files shelf

	tree, rng := files.open(), rand.New(rand.NewPCG(1, 0))
	for i := range 200_000 {
		tree.Put(fmt.Sprintf("%06d", i), fmt.Appendf(nil, "%x%x", rng.Uint64(), rng.Uint64()))
	}

	tree = files.flush(t, tree)
	tree.Put("123456", []byte("changed"))
	tree = files.flush(t, tree)

	if reads, written := files.reads.Load(), len(files.files[1]); reads > 3 || written > len(files.files[0])/100 {
		t.Errorf("it read %d pages, and wrote %d bytes after %d", reads, written, len(files.files[0]))
	}

	if got, err := tree.Get(t.Context(), "123456"); string(got) != "changed" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnyChangedByteIsNoticed(t *testing.T) {
	var files shelf

	tree := files.open()
	tree.Put("key", []byte("value"))
	files.flush(t, tree)

	for at := range files.files[0] {
		files.files[0][at] ^= 1

		_, err := files.open().Get(t.Context(), "key")
		if _, noticed := errors.AsType[*pagetree.DamageError](err); !noticed {
			t.Errorf("byte %d: %v", at, err)
		}

		files.files[0][at] ^= 1
	}
}
