package main

import (
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/internal/calibration"
	"github.com/rowmill/rowmill/internal/diff"
	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/inspect"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/peek"
	"github.com/rowmill/rowmill/internal/pull"
	"github.com/rowmill/rowmill/internal/release/canary"
	"github.com/rowmill/rowmill/internal/review"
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
	case inSpec || inQuery || errors.Is(err, lake.ErrUnknown) || errors.Is(err, lake.ErrGone) ||
		errors.Is(err, inspect.ErrUnfit) || errors.Is(err, peek.ErrUnfit) || errors.Is(err, pull.ErrNoTokens) ||
		errors.Is(err, diff.ErrUnfit) || errors.Is(err, canary.ErrUnfit) ||
		errors.Is(err, calibration.ErrUnfit) || errors.Is(err, review.ErrUnfit):
		return exitMisused
	default:
		return exitFailed
	}
}
