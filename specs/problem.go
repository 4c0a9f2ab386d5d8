package specs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Pos is a place in a spec file. Lines and columns count from 1; line 0 stands for the whole file.
type Pos struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}

	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Problem is one mistake in a spec.
type Problem struct {
	Pos
	Message string `json:"message"`
}

func (p Problem) String() string {
	return fmt.Sprintf("%s: %s", p.Pos, p.Message)
}

// Problems is every mistake found in a spec. As an error it reads one to a line, in file order.
type Problems []Problem //nolint:errname // a list first, and an error only once it is complete

// Addf records a mistake.
func (ps *Problems) Addf(at Pos, format string, args ...any) {
	*ps = append(*ps, Problem{Pos: at, Message: fmt.Sprintf(format, args...)})
}

// Err returns the problems as an error, in file order and without repeats, or nil if there are none.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}

	return ps.sorted()
}

func (ps Problems) sorted() Problems {
	sorted := slices.Clone(ps)
	slices.SortFunc(sorted, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column),
			cmp.Compare(a.Message, b.Message))
	})

	return slices.Compact(sorted)
}

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}

	return strings.Join(lines, "\n")
}
