package freeze

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/internal/contamination"
	"github.com/rowmill/rowmill/internal/items"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/leak"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/suggest"
)

// Report says what came of a request to change a version's status.
type Report struct {
	*lake.Summary

	// Changed is false if the request was refused, or the version had that status already.
	Changed bool `json:"changed"`

	// Reasons refuse the request, Allowed would have but for an option, and Warnings never do.
	Reasons  []Finding `json:"reasons"`
	Allowed  []Finding `json:"allowed"`
	Warnings []Finding `json:"warnings"`

	// CheckedAgainst names the frozen versions whose text was compared with this one's.
	CheckedAgainst []string `json:"checked_against"`
}

// Finding is what one rule has against a version.
type Finding struct {
	Rule    string `json:"rule"`
	Message string `json:"message"`

	// Flag is the command's flag that allows it, if any does.
	Flag string `json:"flag,omitempty"`

	// Rows are all that it is about. In an overlap, they are those of the training data.
	Rows []Row `json:"rows,omitempty"`
}

// Row names a row, and quotes none of its text.
type Row struct {
	// Number is its place in its version, from 1.
	Number int64  `json:"row"`
	ID     string `json:"id"`
	Detail string `json:"detail,omitempty"`

	// Item is the one of which the row holds the largest Share.
	Item  *leak.Item `json:"matches,omitempty"`
	Share float64    `json:"share,omitempty"`
}

// The rules, besides those of package items and the labels of package contamination.
const (
	finalStatus   = "final_status"
	partial       = "partial"
	damaged       = "damaged"
	noItems       = "no_items"
	missingColumn = "missing_column"
	unreadable    = leak.Unreadable
	noReferences  = "no_references"
	overlap       = "overlap"
)

func newReport(version *lake.Summary) *Report {
	none := []Finding{}

	return &Report{Summary: version, Reasons: none, Allowed: none, Warnings: none, CheckedAgainst: []string{}}
}

// add is the one place that says which rules refuse.
func (r *Report) add(options Options, findings ...Finding) {
	for _, finding := range findings {
		allowed := false

		switch finding.Rule {
		case noReferences, overlap, items.Ungraded, items.AbsentMedia:
			r.Warnings = append(r.Warnings, finding)

			continue
		case partial:
			finding.Flag, allowed = "--allow-partial", options.AllowPartial
		case contamination.Suspected:
			finding.Flag, allowed = "--allow-suspected", options.AllowSuspected
		case items.UncheckedArtifact, unreadable:
			finding.Flag, allowed = "--allow-unchecked", options.AllowUnchecked
		}

		if allowed {
			r.Allowed = append(r.Allowed, finding)
		} else {
			r.Reasons = append(r.Reasons, finding)
		}
	}
}

// note returns what the log keeps of a freeze. It has counts and names of datasets, and no ids, which erasure could
// not reach there.
func (r *Report) note(own string) string {
	const mostNamed = 10

	var parts []string

	if own = strings.TrimSpace(own); own != "" {
		parts = append(parts, own)
	}

	for _, finding := range r.Allowed {
		parts = append(parts, fmt.Sprintf("%s, although %s", finding.Flag, finding.Message))
	}

	for _, finding := range r.Warnings {
		parts = append(parts, finding.Message)
	}

	if names := r.CheckedAgainst; len(names) > mostNamed {
		parts = append(parts, fmt.Sprintf("checked against %s and %d more",
			strings.Join(names[:mostNamed], ", "), len(names)-mostNamed))
	} else if len(names) > 0 {
		parts = append(parts, "checked against "+strings.Join(names, ", "))
	}

	return strings.Join(parts, "; ")
}

// counting starts a message with a number of items or rows, and the verb "has" in its right form.
func counting(n int, noun, what string) string {
	if n == 1 {
		return fmt.Sprintf("1 %s has %s", noun, what)
	}

	return fmt.Sprintf("%s %ss have %s", humanize.Comma(int64(n)), noun, what)
}

func ofFinal(version *lake.Summary) Finding {
	message := fmt.Sprintf("it is %s, which is final", version.Status)
	if version.SucceededBy != 0 {
		message += fmt.Sprintf("; %s@%d succeeds it", version.Name, version.SucceededBy)
	}

	return Finding{Rule: finalStatus, Message: message}
}

// ofPartial names the first run that put a partial segment into the version.
func ofPartial(version *lake.Version) Finding {
	runs := slices.DeleteFunc(slices.Clone(version.Segments), func(s lake.Segment) bool { return !s.Partial })

	where := "run " + runs[0].RunID
	if len(runs) > 1 {
		where += fmt.Sprintf(" and %d more", len(runs)-1)
	}

	message := fmt.Sprintf("it is partial: rows were lost to faults in %s, or in a dataset that was read", where)

	return Finding{Rule: partial, Message: message}
}

// ofItems gathers what was found in a set of items by rule.
func ofItems(version *lake.Version, found []items.Finding) (findings []Finding) {
	if version.Rows == 0 {
		findings = append(findings, Finding{Rule: noItems, Message: "it has no items"})
	}

	for _, name := range items.MissingColumns(version) {
		message := fmt.Sprintf("it has no column `%s`, which %s items need", name, version.Purpose)
		if near, ok := suggest.Nearest(name, shards.Names(version)); ok {
			message += fmt.Sprintf("; if `%s` is meant, give it that name with `extend`", near)
		}

		findings = append(findings, Finding{Rule: missingColumn, Message: message})
	}

	for _, rule := range [][2]string{
		{items.NoID, "no `item_id` that is text or a number"},
		{items.RepeatedID, "the `item_id` of an earlier one"},
		{items.NoInput, "a null or blank `input`"},
		{items.NoRubric, "a null or blank `rubric`"},
		{items.BadCoverage, "a `coverage` other than " + strings.Join(items.Kinds(), ", ")},
		{items.NoInitialState, "a change of state, but no `initial_state`"},
		{items.WeakEvidence, "weak evidence"},
		{items.BadArtifact, "an artifact whose hash does not check"},
		{items.UncheckedArtifact, "an artifact that cannot be checked"},
		{items.Ungraded, "an `evidence` that is no grade, and was not judged"},
		{items.AbsentMedia, "messages with media, which are not kept, and were not checked"},
	} {
		if rows := rowsThatBreak(rule[0], found); rows != nil {
			findings = append(findings, Finding{Rule: rule[0], Message: counting(len(rows), "item", rule[1]), Rows: rows})
		}
	}

	return findings
}

func rowsThatBreak(rule string, found []items.Finding) (rows []Row) {
	for _, f := range found {
		switch last := len(rows) - 1; {
		case f.Rule != rule:
		case last >= 0 && rows[last].Number == f.Row:
			rows[last].Detail += "; " + f.Detail
		default:
			rows = append(rows, Row{Number: f.Row, ID: f.ID, Detail: f.Detail})
		}
	}

	return rows
}

// ofHits gathers what was found in training data by label.
func ofHits(hits []leak.Hit) (findings []Finding) {
	for _, label := range [][2]string{
		{contamination.Contaminated, "half or more of an item's text (contaminated)"},
		{contamination.Suspected, "some of an item's text (suspected)"},
		{unreadable, "text that cannot be read"},
	} {
		var rows []Row

		for _, hit := range hits {
			if hit.Label == label[0] {
				rows = append(rows, Row{Number: hit.Row, ID: hit.ID, Detail: hit.Cause, Item: hit.Item, Share: hit.Share})
			}
		}

		if rows != nil {
			findings = append(findings, Finding{Rule: label[0], Message: counting(len(rows), "row", label[1]), Rows: rows})
		}
	}

	return findings
}
