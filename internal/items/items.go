// Package items holds the rules for the rows of golden, regression and validation datasets.
package items

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// The columns of items that other packages name.
const (
	ID             = "item_id"
	Input          = "input"
	InitialState   = "initial_state"
	Rubric         = "rubric"
	ExpectedOutput = "expected_output"
)

// The other columns that a rule reads.
const (
	coverageColumn     = "coverage"
	changesStateColumn = "changes_state"
	sideEffectColumn   = "side_effect"
	evidenceColumn     = "evidence"
	toolResultsColumn  = "tool_results"
	artifactsColumn    = "artifacts"
)

// The rules that an item can break.
const (
	NoID           = "no_item_id"
	RepeatedID     = "repeated_item_id"
	NoInput        = "no_input"
	NoRubric       = "no_rubric"
	BadCoverage    = "bad_coverage"
	NoInitialState = "no_initial_state"
	WeakEvidence   = "weak_evidence"
	BadArtifact    = "bad_artifact"

	// UncheckedArtifact is one that is not known to be right or wrong.
	UncheckedArtifact = "unchecked_artifact"

	// Ungraded is a value of `evidence` that is no grade, and AbsentMedia a message that refers to an image, a
	// recording or a file. Neither is a fault, but no rule could judge them.
	Ungraded    = "ungraded"
	AbsentMedia = "absent_media"
)

// Finding says that an item breaks a rule.
type Finding struct {
	Rule string

	// Row is the item's place in its version, from 1. ID is its item_id, or else its _id.
	Row int64
	ID  string

	// Detail may quote a label or a path, but none of the item's text.
	Detail string
}

// MissingColumns names those that every set of items needs, and that a version lacks.
func MissingColumns(version *lake.Version) []string {
	return slices.DeleteFunc([]string{ID, Input, Rubric}, func(name string) bool { return shards.Has(version, name) })
}

// Check returns the findings in row order. It trusts the files, and leaves [MissingColumns] to its caller.
func Check(ctx context.Context, from *lake.Lake, set shards.Selection) ([]Finding, error) {
	read := []string{
		shards.IDColumn, ID, Input, Rubric, coverageColumn, changesStateColumn, sideEffectColumn, InitialState,
		evidenceColumn, toolResultsColumn, artifactsColumn, trajectory.MessagesColumn, trajectory.ToolCallsColumn,
		trajectory.StepsColumn, trajectory.ContentLevelColumn,
	}
	set = set.Named(read...)

	var (
		findings []Finding
		rowsOf   = map[string][]int64{}
		adding   sync.Mutex
		files    artifactFiles
	)

	err := set.Walk(ctx, from, func(batch shards.Batch) error {
		for row := 0; row < batch.Len() && ctx.Err() == nil; row++ {
			it := &item{batch: batch, row: row}
			id := it.check(ctx, set.Version, &files)

			adding.Lock()

			if findings = append(findings, it.findings...); id != "" {
				rowsOf[id] = append(rowsOf[id], batch.First+int64(row))
			}

			adding.Unlock()
		}

		return ctx.Err()
	})

	findings = append(findings, repeats(rowsOf)...)
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Row, b.Row) })

	return findings, err
}

func repeats(rowsOf map[string][]int64) (findings []Finding) {
	for id, rows := range rowsOf {
		slices.Sort(rows)

		for _, row := range rows[1:] {
			findings = append(findings, Finding{RepeatedID, row, id, fmt.Sprintf("row %d has it too", rows[0])})
		}
	}

	return findings
}

// item is one row that is being checked.
type item struct {
	batch shards.Batch
	row   int

	findings []Finding
}

// get returns a column's value. Text that is a JSON object or array is opened, as CSV has no other way to hold one.
func (it *item) get(column string) gjson.Result {
	return opened(it.batch.Value(it.row, column))
}

func opened(value gjson.Result) gjson.Result {
	if value.Type == gjson.String && jsontext.Nested(value.Str) && jsontext.Valid(value.Str) {
		return gjson.Parse(value.Str)
	}

	return value
}

// id returns the text of the item_id, or "" if that is blank or nested.
func (it *item) id() string {
	if id := it.batch.Value(it.row, ID); id.Type != gjson.JSON && !isBlank(id) {
		return id.String()
	}

	return ""
}

func (it *item) report(rule, detail string, args ...any) {
	it.findings = append(it.findings, Finding{
		Rule: rule, Row: it.batch.First + int64(it.row), ID: cmp.Or(it.id(), it.batch.ID(it.row)),
		Detail: fmt.Sprintf(detail, args...),
	})
}

// check returns the item's id.
func (it *item) check(ctx context.Context, version *lake.Version, files *artifactFiles) string {
	id := it.id()
	if id == "" && shards.Has(version, ID) {
		it.report(NoID, "")
	}

	if isBlank(it.get(Input)) && shards.Has(version, Input) {
		it.report(NoInput, "")
	}

	if isBlank(it.get(Rubric)) && shards.Has(version, Rubric) {
		it.report(NoRubric, "")
	}

	calls, messages := it.get(trajectory.ToolCallsColumn).Array(), it.get(trajectory.MessagesColumn).Array()

	it.checkCoverage()
	it.checkState(calls)
	it.checkEvidence(calls, messages)
	it.checkArtifacts(ctx, files)

	if slices.ContainsFunc(messages, func(m gjson.Result) bool { return m.Get("media.0").Exists() }) {
		it.report(AbsentMedia, "")
	}

	return id
}

// isBlank reports whether a value says nothing: it is null or white space, or holds only such. A role says nothing.
func isBlank(value gjson.Result) bool {
	if value.Type != gjson.JSON {
		unseen := func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

		return strings.TrimFunc(value.String(), unseen) == ""
	}

	for key, member := range value.ForEach {
		if key.Str != "role" && key.Str != "type" && !isBlank(member) {
			return false
		}
	}

	return true
}
