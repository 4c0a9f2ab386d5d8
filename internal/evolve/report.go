package evolve

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rowmill/rowmill/internal/evolve/search"
)

// Report is where an evolution stands.
type Report struct {
	Name  string `json:"evolution"`
	Items string `json:"items"`
	Tasks int    `json:"tasks"`

	// Calls are those of all runs, and NewCalls those of this one.
	Calls    int64 `json:"calls"`
	NewCalls int64 `json:"new_calls"`
	MaxCalls int64 `json:"max_calls"`

	// Ended is one of the reasons of the package search.
	Ended string `json:"ended"`

	// Lineage is the version that holds the Candidates.
	Lineage    string `json:"lineage"`
	Candidates []Row  `json:"candidates"`

	// Winner is nil if nothing beats the seed.
	Winner *Winner `json:"winner"`

	Warnings []string `json:"warnings,omitempty"`
}

func (r *run) report(s *search.Search) *Report {
	calls, _ := r.purse.total()
	report := &Report{
		Name: r.Name, Items: r.items.version.Ref(), Tasks: len(s.Tasks), Ended: s.Ended,
		Calls: calls, NewCalls: calls - r.purse.before, MaxCalls: r.MaxCalls, Warnings: warningsOf(s, time.Now()),
	}

	for _, c := range s.Lineage {
		report.Candidates = append(report.Candidates, r.rowOf(c))
	}

	return report
}

// warningsOf says what the scores cannot be trusted for.
func warningsOf(s *search.Search, now time.Time) (warnings []string) {
	doubted, lost, undecided := map[string]bool{}, 0, 0

	for _, c := range s.Lineage {
		for _, o := range c.Outcomes {
			if o == nil {
				continue
			}

			for judge, until := range o.Judges {
				doubted[judge] = doubted[judge] || !now.Before(until)
			}

			if lost += o.Lost; o.Undecided && c == s.Winner {
				undecided++
			}
		}
	}

	for _, judge := range slices.Sorted(maps.Keys(doubted)) {
		if doubted[judge] {
			warnings = append(warnings, fmt.Sprintf("the judge %s had no valid calibration, so the search may have found "+
				"what pleases it and not what works; see `rowmill evaluator calibrate`", judge))
		}
	}

	if lost > 0 {
		warnings = append(warnings, fmt.Sprintf("a judge gave no usable answer on %d trials, which count as no success",
			lost))
	}

	if undecided > 0 {
		warnings = append(warnings, fmt.Sprintf("on %d tasks a safety rule could not tell whether the winner broke it",
			undecided))
	}

	return warnings
}
