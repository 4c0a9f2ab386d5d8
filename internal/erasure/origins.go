package erasure

import (
	"context"
	"math/big"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/lake"
)

// run is one that has written rows or drops.
type run struct {
	id      string
	drops   []lake.File
	lineage *lake.Lineage
	origins []*origin

	// seen has, by step, the origins of the earlier rows that the step compared its own with: a list for each
	// dataset, which all runs share.
	seen map[string][][]*origin
}

// reaching returns the origins of the rows that the run wrote to a dataset. A nil run has none.
func (r *run) reaching(dataset string) []*origin {
	if r == nil {
		return nil
	}

	return having(r.origins, func(o *origin) bool { return slices.Contains(o.Datasets, dataset) })
}

// loadRuns reads the lineage of runs, unless the job has it already.
func (j *job) loadRuns(ctx context.Context, wanted func(*lake.Run) bool) ([]*run, error) {
	logged, err := lake.Collect(j.catalog.Runs(ctx), 0)
	if err != nil {
		return nil, err
	}

	logged = having(logged, func(r *lake.Run) bool { return r.Lineage.Path != "" && wanted(r) })
	runs := make([]*run, len(logged))

	return runs, inParallel(ctx, len(logged), func(ctx context.Context, i int) (err error) {
		runs[i] = &run{id: logged[i].ID, drops: logged[i].Drops}
		runs[i].lineage, err = j.lineages.get(logged[i].Lineage.Path, func() (*lake.Lineage, error) {
			return j.lake.Lineage(ctx, logged[i].Lineage)
		})

		return err
	})
}

// origin is a source step of one run. An id means one row within an origin, and nothing outside it, unless another
// origin has read what came of this one, or is its kin.
type origin struct {
	*lake.Origin

	run   *run
	index int

	// readers have read datasets that its rows reached.
	readers []*origin

	// These are worked out when they are first needed.
	heirs *set
	files map[uint64][]lake.Stamp
}

// set has origins, as the bits of their indexes.
type set struct{ big.Int }

func (s *set) has(o *origin) bool { return s.Bit(o.index) == 1 }
func (s *set) add(o *origin)      { s.SetBit(&s.Int, o.index, 1) }
func (s *set) join(other *set)    { s.Or(&s.Int, &other.Int) }

// dataset returns the name of the one that the origin has read, or nothing.
func (o *origin) dataset() string {
	name, _, _ := strings.Cut(o.Version, "@")

	return name
}

// numbers reports whether an id is a row's number in a query, and so means nothing to any other run.
func (o *origin) numbers(id string) bool {
	step, positional := lake.FileOf(id)

	return positional && (o.Numbers || o.run.lineage.Queries[step].Numbers)
}

// below returns the origins that this one's ids have passed on to, through any number of datasets.
func (o *origin) below() *set {
	if o.heirs == nil {
		o.heirs = &set{}

		for _, reader := range o.readers {
			if reader.IDColumn == "" {
				o.heirs.add(reader)
				o.heirs.join(reader.below())
			}
		}
	}

	return o.heirs
}

// filesOf returns the origin's files in which an id is a position.
func (o *origin) filesOf(id string) []lake.Stamp {
	name, positional := lake.FileOf(id)
	if !positional {
		return nil
	}

	if o.files == nil {
		o.files = map[uint64][]lake.Stamp{}
		for _, file := range o.Files {
			o.files[file.Name] = append(o.files[file.Name], file)
		}
	}

	return o.files[lake.StampName(name)]
}

// narrow leaves out the origins that an id cannot be from, since it is a position in a file of another.
func narrow(origins []*origin, id string) []*origin {
	hasFile := func(o *origin) bool { return len(o.filesOf(id)) > 0 }
	if len(origins) < 2 || !slices.ContainsFunc(origins, hasFile) {
		return origins
	}

	return having(origins, func(o *origin) bool { return o.Version != "" || hasFile(o) })
}

// kinship finds the origins that have read the same rows from outside the lake.
type kinship struct {
	all     []*origin
	byScope map[lake.Scope][]*origin
	byFile  map[[2]uint64][]*origin
	known   map[*origin][]*origin
}

// of returns the origins that mean the same by an id as the given one.
func (k *kinship) of(o *origin, id string) []*origin {
	if o.Version != "" || o.numbers(id) {
		return nil
	}

	k.build()

	files := o.filesOf(id)
	if len(files) == 0 {
		return having(k.sharing(o), func(other *origin) bool { return len(other.filesOf(id)) == 0 })
	}

	var kin []*origin

	for _, file := range files {
		// A file with more or fewer records may be this one at another time. One with as many must be equal.
		alike := func(f lake.Stamp) bool {
			return f.First == file.First && (f.Records != file.Records || f.Last == file.Last)
		}

		kin = append(kin, having(k.byFile[[2]uint64{file.Name, file.First}], func(other *origin) bool {
			return slices.ContainsFunc(other.filesOf(id), alike)
		})...)
	}

	return kin
}

func (k *kinship) build() {
	if k.known != nil {
		return
	}

	k.byScope, k.byFile, k.known = map[lake.Scope][]*origin{}, map[[2]uint64][]*origin{}, map[*origin][]*origin{}

	for _, o := range k.all {
		if o.Version != "" {
			continue
		}

		for _, scope := range o.Scopes() {
			k.byScope[scope] = append(k.byScope[scope], o)
		}

		for _, file := range o.Files {
			key := [2]uint64{file.Name, file.First}
			k.byFile[key] = append(k.byFile[key], o)
		}
	}
}

// sharing returns the origins that have a scope in common with one.
func (k *kinship) sharing(o *origin) []*origin {
	kin, found := k.known[o]
	if found {
		return kin
	}

	listed := make([]bool, len(k.all))

	for _, scope := range o.Scopes() {
		for _, other := range k.byScope[scope] {
			if !listed[other.index] {
				listed[other.index], kin = true, append(kin, other)
			}
		}
	}

	k.known[o] = kin

	return kin
}
