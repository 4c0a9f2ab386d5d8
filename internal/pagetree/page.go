package pagetree

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/snappy"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/internal/counted"
)

// Ref says where a page is, and what it must hold.
type Ref struct {
	File, Offset, Length, Hash uint64
}

// RefBytes is the size of an encoded [Ref].
const RefBytes = 32

// Append appends the encoded reference.
func (r Ref) Append(dst []byte) []byte {
	for _, word := range []uint64{r.File, r.Offset, r.Length, r.Hash} {
		dst = binary.LittleEndian.AppendUint64(dst, word)
	}

	return dst
}

// ReadRef returns the reference that some bytes start with.
func ReadRef(src []byte) Ref {
	word := binary.LittleEndian.Uint64

	return Ref{File: word(src), Offset: word(src[8:]), Length: word(src[16:]), Hash: word(src[24:])}
}

// Reader returns the bytes that a reference names. It is called from many goroutines at once.
type Reader func(ctx context.Context, ref Ref) ([]byte, error)

// DamageError says that a page is not what was written.
type DamageError struct{ Ref Ref }

func (e *DamageError) Error() string {
	return fmt.Sprintf("the page at byte %d of file %d differs from its hash", e.Ref.Offset, e.Ref.File)
}

// page holds items in order. Those of an inner page are the first key of each child, and a reference to it.
type page struct {
	leaf  bool
	items []Item
}

const (
	innerMark = iota
	leafMark
)

func (p *page) encode() []byte {
	plain := []byte{innerMark}
	if p.leaf {
		plain[0] = leafMark
	}

	for _, item := range p.items {
		plain = counted.Append(counted.Append(plain, item.Key), string(item.Value))
	}

	return snappy.Encode(nil, plain)
}

func decode(ref Ref, content []byte) (*page, error) {
	if xxh3.Hash(content) != ref.Hash {
		return nil, &DamageError{ref}
	}

	plain, err := snappy.Decode(nil, content)
	if err != nil {
		return nil, errors.Join(&DamageError{ref}, err)
	}

	p := &page{leaf: plain[0] == leafMark}

	for rest := plain[1:]; len(rest) > 0; {
		var key, value string

		key, rest = counted.Cut(rest)
		value, rest = counted.Cut(rest)
		p.items = append(p.items, Item{key, []byte(value)})
	}

	return p, nil
}

// search returns the position of the first item whose key is not less than the given one.
func search(items []Item, key string) (at int, found bool) {
	return slices.BinarySearchFunc(items, key, func(item Item, key string) int { return strings.Compare(item.Key, key) })
}

// within returns a leaf's items in a range, or the children that may have some, in the range's direction.
func (p *page) within(r Range) []Item {
	from, exact := search(p.items, r.From)
	to, _ := search(p.items, r.To)

	if !p.leaf && !exact {
		from = max(0, from-1)
	}

	items := p.items[from:max(from, to)]
	if r.Backward {
		items = slices.Clone(items)
		slices.Reverse(items)
	}

	return items
}

// mostCached bounds the pages that are kept in memory.
const mostCached = 1024

// pages reads pages, and keeps the latest.
type pages struct {
	read Reader

	mutex  sync.Mutex
	cached map[Ref]*page
}

func newPages(read Reader) *pages {
	return &pages{read: read, cached: map[Ref]*page{}}
}

func (p *pages) load(ctx context.Context, ref Ref) (*page, error) {
	p.mutex.Lock()
	found := p.cached[ref]
	p.mutex.Unlock()

	if found != nil {
		return found, nil
	}

	content, err := p.read(ctx, ref)
	if err != nil {
		return nil, err
	}

	if found, err = decode(ref, content); err != nil {
		return nil, err
	}

	p.mutex.Lock()
	defer p.mutex.Unlock()

	if len(p.cached) == mostCached {
		clear(p.cached)
	}

	p.cached[ref] = found

	return found, nil
}

func (p *pages) loadAll(ctx context.Context, children []Item) ([]*page, error) {
	var others errgroup.Group

	loaded := make([]*page, len(children))
	load := func(i int) (err error) {
		loaded[i], err = p.load(ctx, ReadRef(children[i].Value))

		return err
	}

	for i := 1; i < len(children); i++ {
		others.Go(func() error { return load(i) })
	}

	return loaded, errors.Join(load(0), others.Wait())
}
