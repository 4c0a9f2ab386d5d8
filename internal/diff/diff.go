// Package diff finds the rows that were added, removed and changed between two versions of datasets.
//
// Each row becomes a note of its key and the hashes of its values, so memory does not grow with the versions. Equal
// rows cancel out. Those that are left are paired in row order within each key, so a key may repeat.
package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/internal/unfit"
)

// ErrUnfit marks a request that the versions cannot answer.
var ErrUnfit = unfit.Errorf("cannot compare")

// Options says how to compare.
type Options struct {
	// From is the version to compare with. The default is the last one before it that can still be read.
	From string

	// Key names the columns that identify a row. If it is nil, the first of item_id, _id and trajectory_id that both
	// versions have does. Without any, a row is its own key, and none counts as changed.
	Key []string

	// Limit is how many rows of each kind are listed. All are counted.
	Limit int

	// Memory is about how many bytes are used. Notes that do not fit go to the system's temporary folder.
	Memory int64
}

// The kinds of change, to a row or to a column.
const (
	Added   = "added"
	Removed = "removed"
	Changed = "changed"
)

// Result is how one version differs from another.
type Result struct {
	From string   `json:"from"`
	To   string   `json:"to"`
	Key  []string `json:"key"`

	// SameContent is false also where only the order of the rows differs, or their _id.
	SameContent bool `json:"same_content"`

	Added     int64 `json:"added"`
	Removed   int64 `json:"removed"`
	Changed   int64 `json:"changed"`
	Unchanged int64 `json:"unchanged"`

	// ChangedColumns counts the changed rows by column.
	ChangedColumns map[string]int64 `json:"changed_columns"`

	Schema []Column `json:"schema"`

	// Rows has the first added rows, then the first removed ones, and then the first changed ones.
	Rows []Row `json:"rows"`
}

// Column is a column that only one version has, or whose type differs.
type Column struct {
	Change string `json:"change"`
	Name   string `json:"name"`
	From   string `json:"from_type,omitempty"`
	To     string `json:"to_type,omitempty"`
}

// Row is a row that differs.
type Row struct {
	Change string `json:"change"`

	// Key has the text of each of the key's columns, or nil for null.
	Key []*string `json:"key"`

	// From and To are the row's places in the two versions, from 1.
	From int64 `json:"from_row,omitempty"`
	To   int64 `json:"to_row,omitempty"`

	Columns []string `json:"columns,omitempty"`
}

// Compare says how NAME or NAME@VERSION differs from another version. It reads only the files that the two do not
// share, and checks their hashes.
func Compare(ctx context.Context, in *lake.Lake, catalog *lake.Catalog, ref string, options Options) (*Result, error) {
	to, err := catalog.Find(ctx, ref)
	if err != nil {
		return nil, err
	}

	if options.From == "" {
		if options.From, err = before(ctx, catalog, to); err != nil {
			return nil, err
		}
	}

	from, err := catalog.Find(ctx, options.From)
	if err != nil {
		return nil, err
	}

	return between(ctx, in, from, to, options)
}

// before names the last version before another that is neither erased nor deleted.
func before(ctx context.Context, catalog *lake.Catalog, later *lake.Version) (string, error) {
	for version, err := range catalog.Newest(ctx, later.Name) {
		if err != nil {
			return "", err
		}

		if version.Number < later.Number && !version.Status.Gone() {
			return version.Ref(), nil
		}
	}

	return "", fmt.Errorf("%w %s: no version that can be read comes before it, so name another", ErrUnfit, later.Ref())
}

func between(ctx context.Context, in *lake.Lake, from, to *lake.Version, options Options) (*Result, error) {
	key, err := chooseKey(from, to, options.Key)
	if err != nil {
		return nil, err
	}

	result := &Result{
		From: from.Ref(), To: to.Ref(), Key: key, SameContent: from.ContentSHA256 == to.ContentSHA256,
		ChangedColumns: map[string]int64{}, Schema: compareSchemas(from, to), Rows: []Row{},
	}

	old, current := shards.All(from), shards.All(to)
	if len(result.Schema) == 0 {
		old.Shards, current.Shards = without(old.Shards, current.Shards), without(current.Shards, old.Shards)
	}

	c := newComparison(newDigester(from, to, key), result, options)
	defer c.close()

	for side, selection := range []shards.Selection{old, current} {
		if err := c.read(ctx, in, side, selection); err != nil {
			return nil, err
		}
	}

	if err := c.compare(ctx); err != nil {
		return nil, err
	}

	result.Unchanged = to.Rows - result.Added - result.Changed

	return result, nil
}

func chooseKey(from, to *lake.Version, given []string) ([]string, error) {
	for _, name := range given {
		for _, version := range []*lake.Version{from, to} {
			if !shards.Has(version, name) {
				return nil, fmt.Errorf("%w by %q: %s has no such column%s",
					ErrUnfit, name, version.Ref(), suggest.Hint(name, shards.Names(version)))
			}
		}
	}

	if given != nil {
		return given, nil
	}

	for _, name := range []string{"item_id", shards.IDColumn, "trajectory_id"} {
		if shards.Has(from, name) && shards.Has(to, name) {
			return []string{name}, nil
		}
	}

	return []string{}, nil
}

// typeOf returns the type of a version's column, or "" if it has none of that name.
func typeOf(version *lake.Version, name string) string {
	if at := slices.IndexFunc(version.Columns, func(c columns.Description) bool { return c.Name == name }); at >= 0 {
		return version.Columns[at].TypeName()
	}

	return ""
}

// allNames returns the columns of the later version, and then those that only the earlier one has.
func allNames(from, to *lake.Version) []string {
	removed := slices.DeleteFunc(shards.Names(from), func(name string) bool { return shards.Has(to, name) })

	return append(shards.Names(to), removed...)
}

func compareSchemas(from, to *lake.Version) []Column {
	changes := []Column{}

	for _, name := range allNames(from, to) {
		column := Column{Change: Changed, Name: name, From: typeOf(from, name), To: typeOf(to, name)}

		switch {
		case column.From == column.To:
			continue
		case column.From == "":
			column.Change = Added
		case column.To == "":
			column.Change = Removed
		}

		changes = append(changes, column)
	}

	return changes
}

// without removes from some files, one for one, those that have the content and the split of one of the others.
func without(some, others []shards.Shard) (rest []shards.Shard) {
	type content struct{ hash, split string }

	shared := map[content]int{}
	for _, shard := range others {
		shared[content{shard.Hash, shard.Split}]++
	}

	for _, shard := range some {
		if same := (content{shard.Hash, shard.Split}); shared[same] > 0 {
			shared[same]--
		} else {
			rest = append(rest, shard)
		}
	}

	return rest
}

// firstRows keeps the rows that come first in their version, of those that it is offered in any order.
type firstRows struct {
	limit int
	rows  []Row
}

func (f *firstRows) offer(row Row) {
	if f.rows = append(f.rows, row); len(f.rows)/2 > f.limit {
		f.trim()
	}
}

func (f *firstRows) trim() []Row {
	slices.SortFunc(f.rows, func(a, b Row) int { return cmp.Or(cmp.Compare(a.To, b.To), cmp.Compare(a.From, b.From)) })
	f.rows = f.rows[:min(len(f.rows), f.limit)]

	return f.rows
}
