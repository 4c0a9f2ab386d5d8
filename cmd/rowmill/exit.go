package main

import (
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/unfit"
	"github.com/rowmill/rowmill/specs"
)

// The exit codes.
const (
	exitCompleted = 0
	exitFailed    = 1 // nothing was published
	exitMisused   = 2 // nothing ran
	exitPartial   = 3 // published, but rows were lost to faults
	exitRefused   = 4 // a check said no
)

// exitError is an error that chooses its exit code.
type exitError struct {
	code int
	error
}

func (e exitError) Unwrap() error { return e.error }

func exitf(code int, format string, args ...any) error {
	return exitError{code, fmt.Errorf(format, args...)}
}

// exitCode is the one place that maps errors to exit codes.
func exitCode(err error) int {
	chosen, isChosen := errors.AsType[exitError](err)
	_, inSpec := errors.AsType[specs.Problems](err)
	_, inQuery := errors.AsType[*duck.Mistake](err)

	switch {
	case err == nil:
		return exitCompleted
	case isChosen:
		return chosen.code
	case errors.Is(err, lake.ErrRefused):
		return exitRefused
	case inSpec || inQuery || errors.Is(err, lake.ErrUnknown) || errors.Is(err, lake.ErrGone) || errors.Is(err, unfit.Err):
		return exitMisused
	default:
		return exitFailed
	}
}
