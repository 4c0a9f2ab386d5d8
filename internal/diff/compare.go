package diff

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/shuffle"
)

// placeBytes is the size of a row's place in its version, which is big-endian so that it sorts.
const placeBytes = 8

// comparison holds the notes of two versions. Each pair of sorters has the earlier version first.
type comparison struct {
	digester *digester
	result   *Result

	// all has a note for each row: its key and hashes, and then its place.
	all [2]*shuffle.Sorter

	// unequal has one for each row that the other version has no equal of: its key, and then its place and hashes.
	unequal [2]*shuffle.Sorter

	added, removed, changed firstRows
}

func newComparison(d *digester, result *Result, options Options) *comparison {
	// The four sorters get half of the memory.
	sorter := func() *shuffle.Sorter { return shuffle.NewSorter(os.TempDir(), options.Memory/8) }
	listed := firstRows{limit: options.Limit}

	return &comparison{
		digester: d, result: result, added: listed, removed: listed, changed: listed,
		all: [2]*shuffle.Sorter{sorter(), sorter()}, unequal: [2]*shuffle.Sorter{sorter(), sorter()},
	}
}

func (c *comparison) close() {
	for _, sorter := range slices.Concat(c.all[:], c.unequal[:]) {
		_ = sorter.Close() // what is left of a temporary file does not change the result
	}
}

func (c *comparison) read(ctx context.Context, from *lake.Lake, side int, selection shards.Selection) error {
	if _, damaged, err := selection.Check(ctx, from); err != nil || damaged != nil {
		return errors.Join(append(damaged, err)...)
	}

	var adding sync.Mutex

	return selection.Walk(ctx, from, func(batch shards.Batch) error {
		rows := c.digester.digests(batch)

		adding.Lock()
		defer adding.Unlock()

		var key, place []byte

		for i, row := range rows {
			key = append(append(key[:0], row.key...), row.hashes...)
			place = binary.BigEndian.AppendUint64(place[:0], uint64(batch.First)+uint64(i))

			if err := c.all[side].Add(key, place); err != nil {
				return err
			}
		}

		return nil
	})
}

func (c *comparison) compare(ctx context.Context) error {
	if err := join(ctx, c.all, c.keepUnequal); err != nil {
		return err
	}

	if err := join(ctx, c.unequal, c.count); err != nil {
		return err
	}

	c.result.Rows = append(c.result.Rows, slices.Concat(c.added.trim(), c.removed.trim(), c.changed.trim())...)

	return nil
}

// join pairs the notes of equal keys, in order and one for one. A note without a partner comes with a nil value.
func join(ctx context.Context, sides [2]*shuffle.Sorter, visit func(key, old, current []byte) error) (err error) {
	old, current := sides[0].Sorted(), sides[1].Sorted()
	hasOld, hasCurrent := old.Next(), current.Next()

	for (hasOld || hasCurrent) && err == nil && ctx.Err() == nil {
		switch {
		case !hasCurrent || hasOld && bytes.Compare(old.Key(), current.Key()) < 0:
			err = visit(old.Key(), old.Value(), nil)
			hasOld = old.Next()
		case !hasOld || !bytes.Equal(old.Key(), current.Key()):
			err = visit(current.Key(), nil, current.Value())
			hasCurrent = current.Next()
		default:
			err = visit(old.Key(), old.Value(), current.Value())
			hasOld, hasCurrent = old.Next(), current.Next()
		}
	}

	return errors.Join(err, old.Err(), current.Err(), ctx.Err())
}

func (c *comparison) keepUnequal(row, old, current []byte) error {
	if old != nil && current != nil {
		return nil
	}

	cut := len(row) - c.digester.width()

	key, hashes := row[:cut], row[cut:]
	if len(c.digester.key) == 0 {
		key = hashes
	}

	if old != nil {
		return c.unequal[0].Add(key, slices.Concat(old, hashes))
	}

	return c.unequal[1].Add(key, slices.Concat(current, hashes))
}

func (c *comparison) count(key, old, current []byte) error {
	row := Row{Key: keyTexts(key, len(c.digester.key)), From: placeOf(old), To: placeOf(current)}

	switch {
	case old == nil:
		row.Change = Added
		c.result.Added++
		c.added.offer(row)
	case current == nil:
		row.Change = Removed
		c.result.Removed++
		c.removed.offer(row)
	default:
		row.Change, row.Columns = Changed, c.digester.differing(old[placeBytes:], current[placeBytes:])
		c.result.Changed++
		c.changed.offer(row)
	}

	for _, name := range row.Columns {
		c.result.ChangedColumns[name]++
	}

	return nil
}

func placeOf(value []byte) int64 {
	if value == nil {
		return 0
	}

	return int64(binary.BigEndian.Uint64(value))
}
