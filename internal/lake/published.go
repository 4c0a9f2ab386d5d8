package lake

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// published is a file that the log names, and that must be there.
type published struct {
	File
	parquetRows int64 // 0 unless it is a Parquet shard

	versions [][]*Summary
	runs     []string
	erased   bool
}

// owners names what needs the file.
func (p *published) owners() (names []string) {
	versions := slices.Concat(p.versions...)
	slices.SortFunc(versions, func(a, b *Summary) int { return cmp.Compare(a.Number, b.Number) })

	for _, version := range slices.Compact(versions) {
		names = append(names, version.Ref())
	}

	for _, id := range p.runs {
		names = append(names, "the drops of run "+id)
	}

	if p.erased {
		names = append(names, "the hashes of erased rows")
	}

	return names
}

// publications gathers published files by path.
type publications map[string]*published

func (all publications) add(file File) *published {
	if all[file.Path] == nil {
		all[file.Path] = &published{File: file}
	}

	return all[file.Path]
}

// Published returns, by path, the files of every run and of every version that is not gone.
func (c *Catalog) Published(ctx context.Context) (map[string]File, error) {
	all, err := c.published(ctx)

	files := make(map[string]File, len(all))
	for _, p := range all {
		files[p.Path] = p.File
	}

	return files, err
}

// published returns those files in the order of their paths.
func (c *Catalog) published(ctx context.Context) ([]*published, error) {
	datasets, err := c.Datasets(ctx)
	if err != nil {
		return nil, err
	}

	all := publications{}

	for _, dataset := range datasets {
		if err := all.addDataset(ctx, c, dataset.Name); err != nil {
			return nil, err
		}
	}

	for run, err := range c.Runs(ctx) {
		if err != nil {
			return nil, err
		}

		for _, file := range append(slices.Clip(run.Drops), run.Lineage) {
			if file.Path != "" {
				p := all.add(file)
				p.runs = append(p.runs, run.ID)
			}
		}
	}

	if erasure, err := c.Erasure(ctx); err != nil {
		return nil, err
	} else if erasure.Count > 0 {
		all.add(erasure.Tombstones).erased = true
	}

	return slices.SortedFunc(maps.Values(all), func(a, b *published) int { return cmp.Compare(a.Path, b.Path) }), nil
}

func (all publications) addDataset(ctx context.Context, c *Catalog, name string) error {
	var living []*Summary

	for version, err := range c.Versions(ctx, name) {
		if err != nil {
			return err
		}

		if version.Status.Gone() {
			continue
		}

		// Only what names it is kept, as a long history has many copies of the columns.
		brief := &Summary{Name: name, Number: version.Number, Layout: Layout{Format: version.Format}}
		living = append(living, brief)

		for _, file := range version.Attachments {
			p := all.add(file)
			p.versions = append(p.versions, []*Summary{brief})
		}
	}

	from := func(number int) int {
		at, _ := slices.BinarySearchFunc(living, number, func(s *Summary, n int) int { return cmp.Compare(s.Number, n) })

		return at
	}

	for h, err := range c.Holdings(ctx, name) {
		if err != nil {
			return err
		}

		holders := living[from(h.First):from(h.Last+1)]
		if len(holders) == 0 {
			continue
		}

		for _, shard := range h.Shards {
			p := all.add(shard.File)
			if p.versions = append(p.versions, holders); holders[0].Format == Parquet {
				p.parquetRows = shard.Rows
			}
		}
	}

	return nil
}
