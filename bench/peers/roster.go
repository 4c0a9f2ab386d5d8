package main

import (
	"errors"
	"strings"
)

// roster lists sides that have the same check, and collects the errors of installing them.
type roster struct {
	arena *arena
	check func(printed []byte) (findings, error)

	sides []*side
	err   error
}

func (r *roster) add(name string, command ...string) *side {
	s := &side{name: name, command: command, check: r.check}
	r.sides = append(r.sides, s)

	return s
}

// python adds a peer whose script is named after its pins, as with_text_dedup.py is after text-dedup.txt.
func (r *roster) python(name, pins string, args ...string) *side {
	command, err := r.arena.python(pins, "with_"+strings.ReplaceAll(pins, "-", "_")+".py", args...)
	r.err = errors.Join(r.err, err)

	return r.add(name, command...)
}
