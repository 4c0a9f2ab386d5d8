package recall

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/internal/stats"
	"github.com/rowmill/rowmill/internal/words"
)

// Index answers queries. It never changes, and any number of goroutines can use it.
type Index struct {
	shelves   map[string]*shelf
	playbooks map[string]*playbooks
	cases     int
}

// Len returns the number of cases.
func (x *Index) Len() int { return x.cases }

// VectorModel names the model that embedded a tenant's cases. It is empty if they have no vectors, or do not say.
// The tenant is as in a [Query].
func (x *Index) VectorModel(tenant string) string {
	if _, s, err := x.shelfOf(tenant); err == nil {
		return s.vectorModel
	}

	return ""
}

// shelfOf returns the tenant that a query means, and its shelf. One that has no cases gets an empty shelf.
func (x *Index) shelfOf(tenant string) (string, *shelf, error) {
	if tenant == "" {
		if len(x.shelves) > 1 {
			return "", nil, fmt.Errorf("%w: %w", ErrQuery, ErrNoTenant)
		}

		for only := range x.shelves {
			tenant = only
		}
	}

	if s := x.shelves[tenant]; s != nil {
		return tenant, s, nil
	}

	empty := &shelf{}
	empty.words.finish(nil)

	return tenant, empty, nil
}

// Recall answers a query from the cases and the playbooks of its tenant. Its errors wrap [ErrQuery].
func (x *Index) Recall(q Query) (*Advice, error) {
	if err := q.complete(); err != nil {
		return nil, err
	}

	tenant, s, err := x.shelfOf(q.Tenant)
	if err != nil {
		return nil, err
	}

	toward, err := s.aim(q.Vector)
	if err != nil {
		return nil, err
	}

	terms, length := termsOf(words.NewSplitter(), q.Text, q.Fingerprint)
	result := s.search(new(s.words.probe(terms, length)), KindOf(q.Text), toward)
	alike := slices.DeleteFunc(slices.Clone(result.hits), func(h hit) bool { return !h.alike })

	a := &Advice{
		Notice: notice, Tenant: tenant,
		Playbooks: x.playbooks[tenant].match(terms, length, alike), Actions: s.advantages(alike, q.Steps),
	}
	a.Cases, a.Approximate = s.matches(result, &q)
	a.PreferredPath, a.PathSupport = s.preferredPath(alike)

	return a, a.fit(q.Budget)
}

// complete checks a query, and fills in its defaults.
func (q *Query) complete() error {
	q.Limit, q.Budget = cmp.Or(q.Limit, DefaultLimit), cmp.Or(q.Budget, DefaultBudget)

	switch {
	case strings.TrimSpace(q.Text) == "":
		return fmt.Errorf("%w: the task's text is empty", ErrQuery)
	case q.Limit < 1 || q.Limit > MaxLimit:
		return fmt.Errorf("%w: the limit must be from 1 to %d, not %d", ErrQuery, MaxLimit, q.Limit)
	case q.Budget < MinBudget:
		return fmt.Errorf("%w: the budget must be at least %d tokens, not %d", ErrQuery, MinBudget, q.Budget)
	}

	q.Fingerprint.Tools = slices.Concat(q.Fingerprint.Tools, ToolsOf(q.Steps))
	if q.Fingerprint.Kind == "" {
		q.Fingerprint.Kind = KindOf(q.Text)
	}

	return nil
}

// aim returns the direction of a query's vector, or nil if it or the cases have none.
func (s *shelf) aim(vector []float64) (direction, error) {
	if len(vector) == 0 || s.dimensions == 0 {
		return nil, nil
	}

	if len(vector) != s.dimensions {
		return nil, fmt.Errorf("%w: the task's vector has %d numbers, and those of the cases have %d; embed it with %q",
			ErrQuery, len(vector), s.dimensions, s.vectorModel)
	}

	toward, err := directionOf(vector)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrQuery, err)
	}

	return toward, nil
}

// matches lists the best cases, and says whether one that belongs among them may have been missed.
func (s *shelf) matches(result found, q *Query) (matches []Match, approximate bool) {
	matches = []Match{}

	for _, h := range result.hits {
		g := s.groups[h.number]

		for i := range g.records {
			if matches = append(matches, g.match(&g.records[i], h.score, q.User)); len(matches) == q.Limit {
				return matches, h.points < result.bound
			}
		}
	}

	return matches, result.bound > 0
}

func (g *group) match(r *record, score float64, asker string) Match {
	m := Match{
		TaskID: r.task, TrajectoryID: r.id, Score: rounded(min(1, score)),
		Outcome: r.outcome, GroundTruth: r.groundTruth, FailureMode: g.failureMode,
	}

	if r.cost != nil {
		m.Cost = new(rounded(*r.cost))
	}

	if r.user == "" || r.user == asker {
		m.Text, m.Critique = g.text, r.critique
	}

	return m
}

// rounded keeps four significant digits, as more would only cost tokens.
func rounded(x float64) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 4, 64), 64) // It was just written.

	return short
}

// confidence returns the low end of Wilson's 95% interval, rounded down.
func confidence(successes, runs int) float64 {
	return math.Floor(100*max(0, float64(stats.Wilson(successes, runs).Low))) / 100
}
