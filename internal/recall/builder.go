package recall

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/vectors"
	"github.com/rowmill/rowmill/internal/words"
)

// How much of a case's text and of its critique is kept to be shown.
const shownText, shownCritique = 240, 1000

// Builder makes an index. The order of the cases does not matter. Its zero value is ready, for one goroutine.
type Builder struct {
	splitter *words.Splitter
	tenants  map[string]*draft
	cases    int

	// names and courses hold one copy of what many cases have in common.
	names   map[string]string
	courses map[[sha256.Size]byte]*course
}

// draft is a shelf that is being filled.
type draft struct {
	*shelf

	byKey map[groupKey]*group
}

// shelf holds the cases of one tenant.
type shelf struct {
	// groups are numbered like the texts of words.
	groups []*group
	words  searcher

	cells       cells
	vectorModel string
	dimensions  int
}

// groupKey is a hash of all that a search looks at.
type groupKey [16]byte

// group is the cases that no query can tell apart. However many they are, a search scores them once.
type group struct {
	key               groupKey
	text, failureMode string
	terms             []entry
	direction         direction

	// kind is what the text asks for, whatever the fingerprint says. task is the one that all records are of, if any.
	kind, task string

	// records are in the order of their ids.
	records []record

	// judged and routes sum up the records whose outcome is known.
	judged []*record
	routes []routeCount
}

// record is what is kept of one case.
type record struct {
	id, user, task, critique string
	outcome, groundTruth     string
	cost                     *float64
	course                   *course
	lot                      float64
}

// won reports whether the run is a verified success.
func (r *record) won() bool { return r.groundTruth == Verified && trajectory.IsSuccess(r.outcome) }

// known reports whether anyone, if only the model, has said that the run succeeded or failed.
func (r *record) known() bool {
	return (r.groundTruth == Verified || r.groundTruth == Proxy) &&
		(trajectory.IsSuccess(r.outcome) || trajectory.IsBadCase(r.outcome))
}

// Add takes a case, and keeps none of its memory. It fails if the tenant's vectors could not be compared.
func (b *Builder) Add(c *Case) error {
	d := b.draftOf(c.TenantID)

	toward, err := d.admit(c)
	if err != nil {
		return fmt.Errorf("the embedding of the case %q: %w", c.ID, err)
	}

	sum := sha256.Sum256(append(fmt.Appendf(nil, "%q%q", c.Text, c.Fingerprint.parts()), toward...))
	key := groupKey(sum[:])

	g := d.byKey[key]
	if g == nil {
		terms, _ := termsOf(b.splitter, c.Text, c.Fingerprint)
		g = &group{
			key: key, text: excerpt(c.Text, shownText), failureMode: b.name(c.Fingerprint.FailureMode),
			terms: d.words.enter(terms), direction: toward, kind: KindOf(c.Text), task: b.name(c.TaskID),
		}
		d.byKey[key] = g
	}

	r := record{
		id: strings.Clone(c.ID), user: b.name(c.UserID), task: b.name(c.TaskID), outcome: b.name(c.Outcome),
		groundTruth: b.name(cmp.Or(c.GroundTruth, Unknown)), critique: excerpt(c.Critique, shownCritique),
		course: b.courseOf(c.Actions), lot: lotOf(c.ID),
	}

	// A cost that is NaN or infinite has no JSON.
	if c.Cost != nil && math.Abs(*c.Cost) <= math.MaxFloat32 {
		r.cost = new(*c.Cost)
	}

	if g.records = append(g.records, r); r.task != g.task {
		g.task = ""
	}

	b.cases++

	return nil
}

func (b *Builder) draftOf(tenant string) *draft {
	if b.tenants == nil {
		b.splitter, b.tenants = words.NewSplitter(), map[string]*draft{}
		b.names, b.courses = map[string]string{}, map[[sha256.Size]byte]*course{}
	}

	if b.tenants[tenant] == nil {
		b.tenants[strings.Clone(tenant)] = &draft{shelf: &shelf{}, byKey: map[groupKey]*group{}}
	}

	return b.tenants[tenant]
}

func (b *Builder) name(text string) string {
	kept, ok := b.names[text]
	if !ok {
		kept = strings.Clone(text)
		b.names[kept] = kept
	}

	return kept
}

func excerpt(text string, most int) string {
	if len(text) <= most {
		return strings.Clone(text)
	}

	return head(text, most) + "…"
}

// admit returns the direction of a case's vector, or nil if it has none.
func (s *shelf) admit(c *Case) (direction, error) {
	toward, err := directionOf(c.Vector)

	switch {
	case errors.Is(err, vectors.ErrZero):
		return nil, nil
	case err != nil:
		return nil, err
	case s.dimensions == 0:
		s.vectorModel, s.dimensions = strings.Clone(c.VectorModel), len(c.Vector)
	case s.vectorModel != c.VectorModel || s.dimensions != len(c.Vector):
		return nil, fmt.Errorf("it has %d numbers from the model %q, and another has %d from %q; embed all with one model",
			len(c.Vector), c.VectorModel, s.dimensions, s.vectorModel)
	}

	return toward, nil
}

// Index returns the index of the cases so far, and empties the builder.
func (b *Builder) Index(ctx context.Context) (*Index, error) {
	x, drafts := &Index{shelves: map[string]*shelf{}, cases: b.cases}, b.tenants
	*b = Builder{}

	for tenant, d := range drafts {
		if err := d.finish(ctx); err != nil {
			return nil, err
		}

		x.shelves[tenant] = d.shelf
	}

	return x, nil
}

func (d *draft) finish(ctx context.Context) (err error) {
	d.groups = slices.Collect(maps.Values(d.byKey))

	for _, g := range d.groups {
		slices.SortFunc(g.records, func(x, y record) int {
			return cmp.Or(strings.Compare(x.id, y.id), strings.Compare(x.task, y.task))
		})
		g.judged, g.routes = sampleJudged(g.records), countRoutes(g.records)
	}

	slices.SortFunc(d.groups, func(x, y *group) int {
		return cmp.Or(strings.Compare(x.records[0].id, y.records[0].id), bytes.Compare(x.key[:], y.key[:]))
	})

	texts := make([][]entry, len(d.groups))
	for number, g := range d.groups {
		texts[number] = g.terms
	}

	d.words.finish(texts)
	d.cells, err = cellsOf(ctx, d.groups)

	return cmp.Or(err, ctx.Err())
}
