// Package unfit marks the error of a request that cannot be carried out as it is made, such as one for a column that a
// dataset lacks. A command reports it as wrong usage.
package unfit

import (
	"errors"
	"fmt"
)

// Err is what every such error is.
var Err = errors.New("unfit")

// Errorf returns an error that is [Err], and says only what it is given.
func Errorf(format string, args ...any) error { return unfitError{fmt.Errorf(format, args...)} }

type unfitError struct{ error }

func (unfitError) Is(target error) bool { return target == Err }
