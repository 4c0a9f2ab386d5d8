package lake

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/internal/pagetree"
	"github.com/rowmill/rowmill/internal/suggest"
)

// Catalog is what the log says, up to some entry. It is an index of which only the pages in use are read, so what a
// question costs does not grow with the log. Any number of goroutines may ask it, while none writes or refreshes it.
type Catalog struct {
	lake  *Lake
	index *pagetree.Tree

	// The index holds so many entries, of which its pages hold so many.
	entries, checkpointed int

	// swept has the doomed files whose deletion was logged since the catalog was opened.
	swept map[string]bool
}

func (l *Lake) newCatalog(entries int, root pagetree.Ref) *Catalog {
	return &Catalog{
		lake: l, index: pagetree.Open(l.readPage, root), entries: entries, checkpointed: entries, swept: map[string]bool{},
	}
}

// Entries counts those of the log that the catalog has read. While that stays the same, so do all its answers.
func (c *Catalog) Entries() int { return c.entries }

// draft returns a catalog that can be changed apart from this one.
func (c *Catalog) draft() *Catalog {
	next := *c
	next.index = c.index.Clone()

	return &next
}

// after returns the catalog with one more entry.
func (c *Catalog) after(ctx context.Context, e *entry) (*Catalog, error) {
	next := c.draft()
	next.entries++

	return next, e.applier()(next, ctx, e)
}

// indexed is a version as the index has it.
type indexed struct {
	Summary

	// Base is the last version, up to this one, that kept none of the segments of the one before it. The versions
	// of one base share their segments in the index.
	Base int `json:"base"`

	// Replaced is the last version, up to this one, by which a run replaced the dataset whole; 0 if none did.
	Replaced int `json:"replaced,omitempty"`
}

const (
	versions table[indexed] = "versions" // by name and number
	latests  table[indexed] = "latest"   // by name
)

var (
	// ErrUnknown marks a name that the lake does not have.
	ErrUnknown = errors.New("the lake has no")

	// ErrGone marks a version that is erased or deleted.
	ErrGone = errors.New("its files are gone")
)

// Datasets returns the latest version of each dataset, by name.
func (c *Catalog) Datasets(ctx context.Context) ([]*Summary, error) {
	return Collect(summaries(latests.scan(ctx, c, under())), 0)
}

// Versions yields a dataset's versions, oldest first, or for an empty name those of every dataset.
func (c *Catalog) Versions(ctx context.Context, name string) iter.Seq2[*Summary, error] {
	if name == "" {
		return summaries(versions.scan(ctx, c, under()))
	}

	return summaries(versions.scan(ctx, c, under(name)))
}

// Newest yields a dataset's versions, newest first.
func (c *Catalog) Newest(ctx context.Context, name string) iter.Seq2[*Summary, error] {
	return summaries(versions.scan(ctx, c, backward(under(name))))
}

func summaries(all iter.Seq2[*indexed, error]) iter.Seq2[*Summary, error] {
	return func(yield func(*Summary, error) bool) {
		for version, err := range all {
			if !yield(version.summary(), err) {
				return
			}
		}
	}
}

func (v *indexed) summary() *Summary {
	if v == nil {
		return nil
	}

	return &v.Summary
}

// Latest returns a dataset's latest version, or nil. It is never gone.
func (c *Catalog) Latest(ctx context.Context, name string) (*Summary, error) {
	latest, err := latests.get(ctx, c, key(name))

	return latest.summary(), err
}

// Describe returns the version that NAME or NAME@VERSION stands for, whatever its status.
func (c *Catalog) Describe(ctx context.Context, ref string) (*Summary, error) {
	version, err := c.resolve(ctx, ref)

	return version.summary(), err
}

// Find returns the version that NAME or NAME@VERSION stands for, with its files.
func (c *Catalog) Find(ctx context.Context, ref string) (*Version, error) {
	found, err := c.resolve(ctx, ref)

	switch {
	case err != nil:
		return nil, err
	case found.Status.Gone() && found.SucceededBy != 0:
		return nil, fmt.Errorf("%s is %s, and %w; %s@%d succeeds it",
			found.Ref(), found.Status, ErrGone, found.Name, found.SucceededBy)
	case found.Status.Gone():
		return nil, fmt.Errorf("%s is %s, and %w", found.Ref(), found.Status, ErrGone)
	}

	held, err := c.segmentsFrom(ctx, found, "")
	if err != nil {
		return nil, err
	}

	version := &Version{Summary: found.Summary}
	for _, h := range held {
		version.Segments = append(version.Segments, h.Segment)
	}

	return version, nil
}

func (c *Catalog) resolve(ctx context.Context, ref string) (*indexed, error) {
	name, number, numbered := strings.Cut(ref, "@")

	latest, err := latests.get(ctx, c, key(name))

	switch {
	case err != nil:
		return nil, err
	case latest == nil:
		return nil, c.unknownDataset(ctx, name)
	case !numbered:
		return latest, nil
	}

	n, err := strconv.Atoi(number)
	if err != nil || n < 1 || n > latest.Number {
		return nil, fmt.Errorf("%w version %q of %s; the latest is %s", ErrUnknown, number, name, latest.Ref())
	}

	return c.version(ctx, name, n)
}

// version returns a version that an entry names, and that must therefore exist.
func (c *Catalog) version(ctx context.Context, name string, number int) (*indexed, error) {
	version, err := versions.get(ctx, c, key(name, ordinal(number)))
	if version == nil && err == nil {
		err = contradictionf("it names %s@%d, which does not exist", name, number)
	}

	return version, err
}

func (c *Catalog) unknownDataset(ctx context.Context, name string) error {
	datasets, err := c.Datasets(ctx)
	if err != nil {
		return err
	}

	names := make([]string, len(datasets))
	for i, dataset := range datasets {
		names[i] = dataset.Name
	}

	return fmt.Errorf("%w dataset %q%s", ErrUnknown, name, suggest.Hint(name, names))
}

// store puts a new or changed version into the index.
func (c *Catalog) store(ctx context.Context, version *indexed) error {
	latest, err := c.Latest(ctx, version.Name)
	if err == nil && (latest == nil || latest.Number <= version.Number) {
		err = latests.put(c, key(version.Name), version)
	}

	err = errors.Join(err, c.noteFrozen(&version.Summary))

	return errors.Join(err, versions.put(c, key(version.Name, ordinal(version.Number)), version))
}
