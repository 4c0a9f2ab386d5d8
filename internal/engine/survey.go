package engine

import (
	"context"
	"math"
)

const everything = math.MaxInt

// surveys keeps what sources have found in their input, so that a check which must look further reads nothing twice.
type surveys struct {
	limit int // pieces in each survey
	found map[surveyID][][]byte

	// What the latest attempt at planning ran into.
	cutShort      bool
	columnsMissed bool
}

type surveyID struct {
	step string
	nth  int
}

func newSurveys(limit int) *surveys {
	return &surveys{limit: limit, found: map[surveyID][][]byte{}}
}

func (s *surveys) worthWidening() bool {
	return s.cutShort && s.columnsMissed
}

func (s *surveys) widen() {
	s.limit, s.cutShort, s.columnsMissed = 4*s.limit, false, false
}

func (p *planner) Survey(
	ctx context.Context, n int, look func(context.Context, int) ([]byte, error),
) ([][]byte, error) {
	surveys, id := p.compiler.surveys, surveyID{p.step.ID, p.surveyed}
	p.surveyed++

	found := make([][]byte, min(n, surveys.limit))
	surveys.cutShort = surveys.cutShort || len(found) < n

	first := copy(found, surveys.found[id])
	progress := Progress{Title: p.step.ID + " (survey)", Tasks: len(found) - first}

	err := p.compiler.engine.inParallel(ctx, progress, func(ctx context.Context, i int) (err error) {
		found[first+i], err = look(ctx, first+i)

		return err
	})
	if err != nil {
		return nil, err
	}

	surveys.found[id] = found

	return found, nil
}
