package engine

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

// shielded calls a module's code, and turns a panic into an error, so that the run ends in order.
func shielded(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a bug in %s: %v", panicSite(), cause)
		}
	}()

	return call()
}

// panicSite returns the place of the panic that the caller is recovering from.
func panicSite() string {
	const ownFrames = 3 // Callers, panicSite and the deferred function

	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(ownFrames, callers)])

	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return fmt.Sprintf("%s (%s:%d)", filepath.Base(frame.Function), filepath.Base(frame.File), frame.Line)
		}
	}
}

// once runs a function one time, and gives every caller its error.
type once struct {
	once sync.Once
	err  error
}

func (o *once) do(call func() error) error {
	o.once.Do(func() { o.err = shielded(call) })

	return o.err
}
