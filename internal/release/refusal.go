package release

import (
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/internal/lake"
)

// Refusal is a [lake.ErrRefused] with every reason for it.
type Refusal struct { //nolint:errname // as the lake's rules call it
	What    string
	Reasons []string
}

func (r *Refusal) Error() string {
	return r.What + ":\n  - " + strings.Join(r.Reasons, "\n  - ")
}

func (r *Refusal) Unwrap() error { return lake.ErrRefused }

func (r *Refusal) addf(format string, args ...any) {
	r.Reasons = append(r.Reasons, fmt.Sprintf(format, args...))
}

// err is nil if there is no reason.
func (r *Refusal) err() error {
	if len(r.Reasons) == 0 {
		return nil
	}

	return r
}
