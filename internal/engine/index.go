package engine

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/lookup"
)

const (
	// leastReaders is how many of an index's files are read at once, to hide the time that each takes in an object store.
	leastReaders = 8

	// fetchBytes is how much of a file's notes one reader holds.
	fetchBytes = 1 << 20

	// leastAsks keeps a tiny memory limit from multiplying the passes over the keys.
	leastAsks, mostAsks = 1 << 16, 1 << 30

	// remakes is how often a shard's index is made again, as gc and erase may delete it at any time.
	remakes = 3
)

// The files of a shard's index.
const (
	keysFile = iota
	notesFile
)

// index is a [dag.Index]. It has a pair of files for each shard, in the form of package lookup.
type index struct {
	engine     *Engine
	indexing   dag.Indexing
	cumulative bool

	// key stands for all that a shard's files depend on, apart from the shard.
	key    string
	shards []*indexedShard

	// makers has a token for each shard that is being indexed.
	makers chan struct{}
}

type indexedShard struct {
	lake.File

	mutex sync.Mutex
	files []lake.File // nil until they are needed
}

// An entry is the number of the shard, and the span of the row's note.
func entryOf(shard int, note lookup.Span) (entry dag.Entry) {
	binary.BigEndian.PutUint32(entry[:], uint32(shard))
	binary.BigEndian.PutUint64(entry[4:], uint64(note.Offset))
	binary.BigEndian.PutUint32(entry[12:], uint32(note.Length))

	return entry
}

func shardOf(entry dag.Entry) int {
	return int(binary.BigEndian.Uint32(entry[:]))
}

func spanOf(entry dag.Entry) lookup.Span {
	offset, length := binary.BigEndian.Uint64(entry[4:]), binary.BigEndian.Uint32(entry[12:])

	return lookup.Span{Offset: int64(offset), Length: int64(length)}
}

func (x *index) Cumulative() bool { return x.cumulative }

func (x *index) Find(ctx context.Context, asks iter.Seq2[uint64, dag.Place], found func(dag.Place, dag.Entry)) error {
	var held []lookup.Ask

	room := int(min(max(x.engine.Memory/4/lookup.AskBytes, leastAsks), mostAsks))

	for key, asker := range asks {
		if len(x.shards) == 0 {
			continue
		}

		if held = append(held, lookup.Ask{Key: key, Tag: uint64(asker)}); len(held) < room {
			continue
		}

		if err := x.scan(ctx, held, found); err != nil {
			return err
		}

		held = held[:0]
	}

	if len(held) == 0 {
		return nil
	}

	return x.scan(ctx, held, found)
}

// scan makes one pass over the keys of all shards.
func (x *index) scan(ctx context.Context, asks []lookup.Ask, found func(dag.Place, dag.Entry)) error {
	var reporting sync.Mutex

	wanted, scanners := lookup.NewWanted(asks), sync.Pool{New: func() any { return new(lookup.Scanner) }}

	return x.atOnce(ctx, len(x.shards), func(ctx context.Context, shard int) error {
		scanner := scanners.Get().(*lookup.Scanner)
		defer scanners.Put(scanner)

		return x.read(ctx, x.shards[shard], keysFile, func(keys lake.Object) error {
			return scanner.Scan(keys, keys.Size(), wanted, func(asker uint64, note lookup.Span) {
				reporting.Lock()
				defer reporting.Unlock()

				found(dag.Place(asker), entryOf(shard, note))
			})
		})
	})
}

func (x *index) readers() int {
	return max(x.engine.Threads, leastReaders)
}

func (x *index) atOnce(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(x.readers())

	for i := 0; i < n && running.Err() == nil; i++ {
		group.Go(func() error { return shielded(func() error { return do(running, i) }) })
	}

	return cmp.Or(group.Wait(), ctx.Err())
}

// fetch is some rows of one shard, and then their notes.
type fetch struct {
	rows  []dag.Entry
	notes [][]byte
	bytes int64
}

func (x *index) Load(ctx context.Context, rows []dag.Entry, visit func(dag.Entry, []byte)) error {
	for len(rows) > 0 {
		var fetches []fetch

		for len(rows) > 0 && len(fetches) < leastReaders {
			next := firstFetch(rows)
			fetches, rows = append(fetches, next), rows[len(next.rows):]
		}

		err := x.atOnce(ctx, len(fetches), func(ctx context.Context, i int) error {
			return x.read(ctx, x.shards[shardOf(fetches[i].rows[0])], notesFile, fetches[i].read)
		})
		if err != nil {
			return err
		}

		for _, done := range fetches {
			for i, row := range done.rows {
				visit(row, done.notes[i])
			}
		}
	}

	return nil
}

func firstFetch(rows []dag.Entry) (f fetch) {
	for i := 0; i < len(rows) && shardOf(rows[i]) == shardOf(rows[0]) && f.bytes < fetchBytes; i++ {
		f.rows, f.bytes = rows[:i+1], f.bytes+spanOf(rows[i]).Length
	}

	return f
}

// read takes notes that lie next to each other in one piece.
func (f *fetch) read(notes lake.Object) (err error) {
	buffer, unread := make([]byte, f.bytes), 0
	f.notes = make([][]byte, len(f.rows))

	for i, row := range f.rows {
		span := spanOf(row)

		if i == unread {
			piece := span
			for unread++; unread < len(f.rows) && spanOf(f.rows[unread]).Offset == piece.End(); unread++ {
				piece.Length += spanOf(f.rows[unread]).Length
			}

			if _, err := io.ReadFull(io.NewSectionReader(notes, piece.Offset, piece.Length), buffer[:piece.Length]); err != nil {
				return err
			}
		}

		if f.notes[i], err = span.Note(buffer[:span.Length]); err != nil {
			return err
		}

		buffer = buffer[span.Length:]
	}

	return nil
}

// read gives one of a shard's files to use, and does so again with a new one if that was lost or damaged.
func (x *index) read(ctx context.Context, shard *indexedShard, which int, use func(lake.Object) error) error {
	var lost lake.File

	for made := 0; ; made++ {
		files, err := x.filesOf(ctx, shard, lost)
		if err != nil {
			return fmt.Errorf("indexing %s: %w", x.engine.Lake.Locate(shard.File), err)
		}

		object, err := x.engine.Lake.Read(ctx, files[which])
		if err == nil {
			err = errors.Join(use(object), object.Close())
		}

		if err == nil {
			return nil
		}

		// However the reading failed, the file's hash tells whether the file is to blame.
		if lost = files[which]; made == remakes || !errors.Is(x.engine.Lake.Check(ctx, lost), lake.ErrDamaged) {
			return fmt.Errorf("reading %s: %w", x.engine.Lake.Locate(lost), err)
		}
	}
}

// filesOf returns a shard's files, and makes them if it has none, or if one of them is the lost one.
func (x *index) filesOf(ctx context.Context, shard *indexedShard, lost lake.File) (_ []lake.File, err error) {
	shard.mutex.Lock()
	defer shard.mutex.Unlock()

	derived := x.engine.Lake.Derived(shard.File, x.key)

	if shard.files == nil {
		if shard.files, err = derived.Files(ctx); err != nil {
			return nil, err
		}
	}

	if shard.files != nil && shard.files[keysFile] != lost && shard.files[notesFile] != lost {
		return shard.files, nil
	}

	x.makers <- struct{}{}
	defer func() { <-x.makers }()

	shard.files, err = derived.Make(ctx, []string{keysFile: ".keys", notesFile: ".notes"}, func(out []io.Writer) error {
		w := lookup.NewWriter(out[keysFile], out[notesFile])
		enter := func(rows arrow.RecordBatch) error { return x.indexing.Enter(ctx, rows, w.Add) }

		return cmp.Or(x.engine.Lake.Scan(ctx, shard.File, x.indexing.Reads, enter), ctx.Err(), w.Close())
	})

	return shard.files, err
}
