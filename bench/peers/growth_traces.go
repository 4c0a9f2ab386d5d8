package main

import (
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/bench/internal/corpus"
)

func traceGrowth(a *arena) (*match, error) {
	size := a.size(1e9)
	beside := gigabytes(10*size) + " against " + gigabytes(size)

	m, err := a.tracesTenfold("the trace job", beside, size, (*corpus.Author).WriteTraces)
	m.once = true

	return m, err
}

func taskGrowth(a *arena) (*match, error) {
	spans := a.size(5000)

	return a.tracesTenfold("one long task", fmt.Sprintf("%d spans against %d", 10*spans, spans), spans,
		(*corpus.Author).WriteLongTask)
}

func (a *arena) tracesTenfold(work, beside string, amount int64, write traceWriter) (_ *match, err error) {
	sideOf := func(folder string, amount int64) *side {
		written, failure := a.writeTraces(folder, amount, write)
		err = errors.Join(err, failure)

		return &side{name: describeTraces(written), command: a.limited(folder + ".yaml"), check: a.checkTrajectories(written)}
	}

	m := growth(work, beside, sideOf("small", amount), sideOf("large", 10*amount))

	return m, err
}
