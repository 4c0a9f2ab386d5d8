// Package prices turns the tokens of model calls into their cost.
package prices

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// Price is what a million tokens of one model cost.
type Price struct {
	Input, Output float64

	// Cached is for input that was read from the cache, and CacheWrite for input that was written to it. Without
	// one, such tokens cost as much as other input.
	Cached, CacheWrite *float64
}

// Cost returns what the tokens of a call cost. The input includes those that were read from the cache.
func (p Price) Cost(input, cached, output int64) float64 {
	return p.cost(float64(input), float64(cached), 0, float64(output))
}

func (p Price) cost(input, read, written, output float64) float64 {
	// The conversions round each product, which keeps processors that fuse it with the sum from giving other digits.
	return (float64(max(input-read-written, 0)*p.Input) +
		float64(read**cmp.Or(p.Cached, &p.Input)) +
		float64(written**cmp.Or(p.CacheWrite, &p.Input)) +
		float64(output*p.Output)) / 1e6
}

// Table holds the prices of models. It is safe for many goroutines, and a nil one changes nothing.
type Table struct {
	named map[string]Price

	// patterns has the longest first.
	patterns []pattern
}

type pattern struct {
	matches *regexp.Regexp
	price   Price
}

// New returns a table of prices by model, or nil if there are none. In a name, * stands for any text.
func New(byModel map[string]Price) *Table {
	if len(byModel) == 0 {
		return nil
	}

	t := &Table{named: byModel}

	longestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), strings.Compare(a, b)) }

	for _, name := range slices.SortedFunc(maps.Keys(byModel), longestFirst) {
		if strings.Contains(name, "*") {
			expr := "^" + strings.ReplaceAll(regexp.QuoteMeta(name), `\*`, ".*") + "$"
			t.patterns = append(t.patterns, pattern{regexp.MustCompile(expr), byModel[name]})
		}
	}

	return t
}

// stamp matches the date that a provider adds to the name of a model.
var stamp = regexp.MustCompile(`[-@](\d{4}-\d\d-\d\d|\d{8}|latest)$`)

// find takes the model's own name, then that name without its provider and its date, and then a pattern.
func (t *Table) find(model string) (Price, bool) {
	if price, found := t.named[model]; found {
		return price, true
	}

	bare := model[strings.LastIndexByte(model, '/')+1:]

	for _, name := range []string{bare, stamp.ReplaceAllString(model, ""), stamp.ReplaceAllString(bare, "")} {
		if price, found := t.named[name]; found {
			return price, true
		}
	}

	for _, p := range t.patterns {
		if p.matches.MatchString(model) {
			return p.price, true
		}
	}

	return Price{}, false
}

// Apply sets the cost of each model call that the table has a price for, and that of the run. Other calls keep the
// cost that their record gave them. It returns what the user should be told.
func (t *Table) Apply(run *trajectory.Trajectory) (warnings []string) {
	if t == nil {
		return nil
	}

	counted, priced, unnamed := false, false, run.ModelVersion

	// A transcript may name its model once for all calls. Among calls that name theirs, one that does not is unknown.
	if slices.ContainsFunc(run.Steps, func(s trajectory.Step) bool { return s.CalledModel() && s.Name != "" }) {
		unnamed = ""
	}

	for i := range run.Steps {
		if step := &run.Steps[i]; step.CalledModel() && step.InputTokens != nil {
			counted = true
			priced = t.price(cmp.Or(step.Name, unnamed), &step.Usage, &warnings) || priced
		}
	}

	switch {
	case priced:
		run.Cost = run.StepUsage().Cost
	case !counted:
		// Some transcripts count tokens only for the whole run.
		t.price(run.ModelVersion, &run.Usage, &warnings)
	}

	return warnings
}

// price sets the cost of some usage, and reports whether it could.
func (t *Table) price(model string, used *trajectory.Usage, warnings *[]string) bool {
	if used.InputTokens == nil || used.OutputTokens == nil {
		return false
	}

	warn := func(format string) {
		if warning := fmt.Sprintf(format, model); !slices.Contains(*warnings, warning) {
			*warnings = append(*warnings, warning)
		}
	}

	price, found := t.find(model)
	if !found {
		warn("`prices` has no model %q, so its calls cost what their records say, or null")

		return false
	}

	read, written := count(used.CachedTokens), count(used.CacheWriteTokens)
	if read > 0 && price.Cached == nil || written > 0 && price.CacheWrite == nil {
		warn("`prices` lacks `cached` or `cache_write` for model %q, so those tokens cost as much as other input")
	}

	used.Cost = new(price.cost(count(used.InputTokens), read, written, count(used.OutputTokens)))

	return true
}

func count(tokens *int64) float64 {
	if tokens == nil {
		return 0
	}

	return float64(*tokens)
}
