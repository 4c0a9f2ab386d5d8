// Package secrets declares the redaction options that several modules share.
package secrets

import (
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/redact"
)

// Options adds to what is always redacted.
type Options struct {
	Patterns []string `spec:"patterns" doc:"More regular expressions, in RE2 syntax, whose matches are removed."`
	Keys     []string `spec:"keys" doc:"More field names whose values are removed."`
	PII      []string `spec:"pii" enum:"email,phone" doc:"Personal data to remove as well."`
}

// Redactor builds the options' redactor. Under is the option that holds them, such as "redact", or empty if they are
// the step's own. After a mistake, which it reports through p, it returns nil.
func (o Options) Redactor(p dag.Planner, under string) *redact.Redactor {
	rules := redact.Rules{Patterns: o.Patterns, Keys: o.Keys, PII: o.PII}

	redactor, err := redact.New(rules)
	if err != nil {
		for _, mistake := range rules.Check() {
			path := fmt.Sprintf("%s.%s.%d", under, mistake.List, mistake.Index)
			p.Errorf(strings.TrimPrefix(path, "."), "%v", mistake.Err)
		}
	}

	return redactor
}
