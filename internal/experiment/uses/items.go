package uses

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/counted"
	"github.com/rowmill/rowmill/internal/items"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
)

// item is a hash of what an agent is given. A new id, rubric, case or spacing makes no new item.
type item [sha256.Size]byte

func itemAt(batch shards.Batch, row int) item {
	plain := func(column string) string {
		return strings.Join(strings.Fields(strings.ToLower(batch.Value(row, column).String())), "")
	}

	return sha256.Sum256(
		counted.Append(counted.Append(nil, cmp.Or(plain(items.Input), plain(items.ID))), plain(items.InitialState)))
}

type itemSet map[item]bool

func (s itemSet) sha256() string {
	hash := sha256.New()
	for _, it := range slices.SortedFunc(maps.Keys(s), func(a, b item) int { return bytes.Compare(a[:], b[:]) }) {
		hash.Write(it[:])
	}

	return hex.EncodeToString(hash.Sum(nil))
}

func (c *Counter) itemsOf(ctx context.Context, version *lake.Version) (itemSet, error) {
	if set, ok := c.read[version.Ref()]; ok {
		return set, nil
	}

	set, err := c.scan(ctx, version, nil)
	if err == nil {
		c.read[version.Ref()] = set
	}

	return set, err
}

// scan returns the items of a version that pass a test, or all if that is nil.
func (c *Counter) scan(ctx context.Context, version *lake.Version, test func(shards.Batch, int) bool) (itemSet, error) {
	set := itemSet{}

	err := shards.All(version).Only(func(column columns.Description) bool {
		return slices.Contains([]string{items.ID, items.Input, items.InitialState, items.Split}, column.Name)
	}).Scan(ctx, c.lake, func(batch shards.Batch) error {
		for row := range batch.Len() {
			if test == nil || test(batch, row) {
				set[itemAt(batch, row)] = true
			}
		}

		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading %s, to count the uses of its items: %w", version.Ref(), err)
	}

	return set, nil
}

// usedBy returns the items of a use. Where its version is gone, they are what an erasure has left of them.
func (c *Counter) usedBy(ctx context.Context, use Use, own itemSet) (itemSet, error) {
	if set, ok := c.read[use.Items]; ok {
		return set, nil
	}

	if use.ItemsSHA256 == own.sha256() {
		c.read[use.Items] = own

		return own, nil
	}

	return c.left(ctx, use.Items, nil)
}

// left is like scan, for a version or else for what an erasure has left of it.
func (c *Counter) left(ctx context.Context, ref string, test func(shards.Batch, int) bool) (itemSet, error) {
	summary, err := c.catalog.Describe(ctx, ref)
	for err == nil && summary.Status.Gone() && summary.SucceededBy != 0 {
		summary, err = c.catalog.Describe(ctx, fmt.Sprintf("%s@%d", summary.Name, summary.SucceededBy))
	}

	if err != nil || summary.Status.Gone() {
		return nil, err
	}

	version, err := c.catalog.Find(ctx, summary.Ref())
	if err != nil {
		return nil, err
	}

	if test == nil {
		return c.itemsOf(ctx, version)
	}

	return c.scan(ctx, version, test)
}
