package lake

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"github.com/rowmill/rowmill/internal/pagetree"
)

// table is the part of a catalog's index whose keys start with this name. Its values are stored as JSON.
type table[T any] string

// key joins the parts of a key. They sort part by part, as no name has a space or a smaller byte.
func key(parts ...string) string {
	return strings.Join(parts, " ") + " "
}

// ordinal spells a number so that it sorts as one.
func ordinal(n int) string {
	return fmt.Sprintf("%012d", n)
}

// under returns the range of the keys that start with some parts, or with none, of all keys.
func under(parts ...string) pagetree.Range {
	if len(parts) == 0 {
		return pagetree.Range{To: "\xff"}
	}

	return pagetree.Range{From: key(parts...), To: key(parts...) + "\xff"}
}

// backward returns a range to be scanned from its end.
func backward(r pagetree.Range) pagetree.Range {
	r.Backward = true

	return r
}

// get returns a key's value, or nil.
func (t table[T]) get(ctx context.Context, c *Catalog, key string) (*T, error) {
	content, err := c.index.Get(ctx, t.full(key))
	if content == nil || err != nil {
		return nil, c.lake.explain(err)
	}

	return t.decode(content)
}

func (t table[T]) put(c *Catalog, key string, value *T) error {
	content, err := json.Marshal(value)
	if err == nil {
		c.index.Put(t.full(key), content)
	}

	return err
}

func (t table[T]) delete(c *Catalog, key string) {
	c.index.Delete(t.full(key))
}

// scan yields the values of a range of keys. An error is the last thing that it yields.
func (t table[T]) scan(ctx context.Context, c *Catalog, r pagetree.Range) iter.Seq2[*T, error] {
	r.From, r.To = t.full(r.From), t.full(r.To)

	return func(yield func(*T, error) bool) {
		for item, err := range c.index.Scan(ctx, r) {
			var value *T
			if err == nil {
				value, err = t.decode(item.Value)
			}

			if !yield(value, c.lake.explain(err)) || err != nil {
				return
			}
		}
	}
}

// all returns the values of a range of keys.
func (t table[T]) all(ctx context.Context, c *Catalog, r pagetree.Range) ([]*T, error) {
	return Collect(t.scan(ctx, c, r), 0)
}

func (t table[T]) full(key string) string {
	return string(t) + " " + key
}

func (t table[T]) decode(content []byte) (*T, error) {
	value := new(T)
	if err := json.Unmarshal(content, value); err != nil {
		return nil, fmt.Errorf("reading the %s of the lake's index: %w", string(t), err)
	}

	return value, nil
}

// Collect returns what one of a catalog's listings yields: all of it, or if limit is not 0, the first so many.
func Collect[T any](listing iter.Seq2[T, error], limit int) ([]T, error) {
	all := []T{}

	for value, err := range listing {
		if err != nil {
			return nil, err
		}

		if all = append(all, value); len(all) == limit {
			break
		}
	}

	return all, nil
}
