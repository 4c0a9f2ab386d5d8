package answers

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"math/bits"
	"slices"
)

const (
	// While answers come in, segments are merged once a tier has fanIn. Each tier's are that many times as large as
	// those of the one before.
	fanInBits     = 3
	fanIn         = 1 << fanInBits
	firstTierBits = 14

	mostSources = 64

	// A segment of fullBytes is left alone, which bounds the time and the room that a merge takes.
	fullBytes = 1 << 30
)

func (s *segment) tier() int {
	return (bits.Len64(uint64(s.Bytes)>>firstTierBits) + fanInBits - 1) / fanInBits
}

func bySize(a, b *segment) int { return cmp.Compare(a.Bytes, b.Bytes) }

// untidy returns the segments to merge next when no more answers are coming. Each that it leaves is over twice the
// size of all smaller ones together. So they are few, and a large one is written again only when it grows by half.
func untidy(segments []*segment) []*segment {
	sorted := slices.SortedFunc(slices.Values(segments), bySize)
	sorted = sorted[:min(len(sorted), mostSources)]

	count, smaller := 0, int64(0)

	for i, s := range sorted {
		if i > 0 && s.Bytes < fullBytes && smaller < fullBytes && s.Bytes <= max(2*smaller, smallBytes) {
			count = i + 1
		}

		smaller += s.Bytes
	}

	if count > 0 {
		return sorted[:count]
	}

	if i := slices.IndexFunc(segments, func(s *segment) bool { return s.damaged.Load() }); i >= 0 {
		return segments[i : i+1]
	}

	return nil
}

// tidy merges until few segments are left, and none that is known to be damaged.
func (v *view) tidy(ctx context.Context) error {
	err := v.refresh(ctx)

	for conflicts := 0; err == nil; {
		sources := untidy(v.current())
		if len(sources) == 0 {
			break
		}

		if _, err = v.merge(ctx, sources, nil); gone(err) {
			// Whoever keeps getting there first will also finish the job.
			if conflicts++; conflicts == fanIn {
				return nil
			}

			err = v.refresh(ctx)
		}
	}

	if err != nil {
		return fmt.Errorf("merging the stored answers: %w", err)
	}

	return nil
}

// merge replaces segments by one, without the records that drop picks, if it is given. If none are left, the
// result is nil.
//
// If a source has been deleted meanwhile it takes its result back and returns fs.ErrNotExist, since that may have been
// an erasure's doing. Taking it back loses nothing: a segment is deleted only by one who has a result that stands.
func (v *view) merge(ctx context.Context, sources []*segment, drop func(record) bool) (*segment, error) {
	name := nameAfter(sources)

	merged, err := write(ctx, v.files, name, func(w *writer) error {
		if err := interleave(ctx, w, sources, drop); err != nil || w.segment.index.end <= smallBytes {
			return err
		}

		// That took a while, and what is never committed need not be taken back.
		return v.confirm(ctx, sources)
	})
	if err == nil {
		err = v.confirm(ctx, sources)
	}

	if err != nil {
		_ = v.files.Delete(context.WithoutCancel(ctx), name) // if it stays, a later merge takes it in

		return nil, err
	}

	v.swap(sources, merged)

	return merged, v.delete(ctx, sources)
}

func (v *view) delete(ctx context.Context, segments []*segment) error {
	return inParallel(len(segments), func(i int) error { return v.files.Delete(ctx, segments[i].Name) })
}

// confirm returns fs.ErrNotExist unless some segments are all still there.
func (v *view) confirm(ctx context.Context, segments []*segment) error {
	listed, err := v.listOnce(ctx)

	for _, s := range segments {
		if _, there := listed[s.Name]; !there && err == nil {
			return fmt.Errorf("%s: %w", v.files.Locate(s.Name), fs.ErrNotExist)
		}
	}

	return err
}

// head is a source of a merge, at its next record.
type head struct {
	*scanner

	source *segment
}

// heads are in the order of their records.
type heads []head

// advance puts a head in its place at its next record, if it has one.
func (all heads) advance(h head) (heads, error) {
	if !h.next() {
		if h.damaged {
			h.source.damaged.Store(true)
		}

		return all, h.err
	}

	at, _ := slices.BinarySearchFunc(all, h, func(a, b head) int { return compare(a.record, b.record) })

	return slices.Insert(all, at, h), nil
}

func interleave(ctx context.Context, w *writer, sources []*segment, drop func(record) bool) (err error) {
	var all heads

	for _, s := range sources {
		records, done, err := s.scan(ctx, s.index.end)
		if err != nil {
			return err
		}
		defer done()

		if all, err = all.advance(head{records, s}); err != nil {
			return err
		}
	}

	for len(all) > 0 && err == nil {
		first := all[0]
		if drop == nil || !drop(first.record) {
			err = w.add(first.record)
		}

		if err = cmp.Or(err, ctx.Err()); err == nil {
			all, err = slices.Delete(all, 0, 1).advance(first)
		}
	}

	return err
}
