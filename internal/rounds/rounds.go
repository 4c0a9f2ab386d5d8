// Package rounds sizes the tests that repeat themselves, so that `make test` is quick and `make test-full` thorough.
package rounds

import "testing"

// shortening is how many times less a short test does.
const shortening = 5

// Of returns how many of a test's random rounds to play: all, or a fifth with -short.
func Of(full int) int {
	return (full + Stride() - 1) / Stride()
}

// Stride returns how far a sweep moves at each step: to the next point, or the fifth with -short.
func Stride() int {
	if testing.Short() {
		return shortening
	}

	return 1
}
