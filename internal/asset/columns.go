package asset

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/columns"
)

// The columns of a candidate.
const (
	IDColumn           = "asset_id"
	KindColumn         = "kind"
	TenantColumn       = "tenant_id"
	NameColumn         = "name"
	DescriptionColumn  = "description"
	ContentColumn      = "content"
	SHA256Column       = "content_sha256"
	PatternColumn      = "pattern"
	ToolsColumn        = "tools"
	TrajectoriesColumn = "trajectory_ids"
	TaskIDsColumn      = "task_ids"
	TasksColumn        = "tasks"
	RunsColumn         = "runs"
	SuccessesColumn    = "successes"
	FailuresColumn     = "failures"
	EvidenceColumn     = "evidence"
)

// Schema returns the columns of candidates, `_id` first.
func Schema() *arrow.Schema {
	text, count := arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int64
	texts := columns.ListOf(text)

	return arrow.NewSchema([]arrow.Field{
		columns.Field("_id", text), columns.Field(IDColumn, text), columns.Field(KindColumn, text),
		columns.Field(TenantColumn, text), columns.Field(NameColumn, text), columns.Field(DescriptionColumn, text),
		columns.Field(ContentColumn, text), columns.Field(SHA256Column, text), columns.Field(PatternColumn, text),
		columns.Field(EvidenceColumn, text),
		columns.Field(ToolsColumn, texts), columns.Field(TrajectoriesColumn, texts), columns.Field(TaskIDsColumn, texts),
		columns.Field(TasksColumn, count), columns.Field(RunsColumn, count),
		columns.Field(SuccessesColumn, count), columns.Field(FailuresColumn, count),
	}, nil)
}

// Append adds an asset to a builder of [Schema]. Its `_id` also stands for its trajectories, so that erasure tells
// it from the same asset as mined from other runs.
func Append(out *array.RecordBuilder, a *Asset) {
	fields, row := out.Fields(), a.ID+"@"+Digest(fmt.Sprintf("%q", a.Trajectories))[:12]

	for _, text := range []string{
		row, a.ID, string(a.Kind), a.Tenant, a.Name, a.Description, a.Content, a.SHA256(), a.Pattern, a.Evidence,
	} {
		if text == "" {
			fields[0].AppendNull()
		} else {
			fields[0].(*array.StringBuilder).Append(text)
		}

		fields = fields[1:]
	}

	for _, texts := range [][]string{a.Tools, a.Trajectories, a.Tasks} {
		list := fields[0].(*array.ListBuilder)
		list.Append(true)
		list.ValueBuilder().(*array.StringBuilder).AppendValues(texts, nil)

		fields = fields[1:]
	}

	for i, count := range []int64{int64(len(a.Tasks)), int64(len(a.Trajectories)), a.Successes, a.Failures} {
		fields[i].(*array.Int64Builder).Append(count)
	}
}

// Check returns an error if a dataset with these columns holds no candidates.
func Check(names []string) error {
	for _, needed := range []string{IDColumn, KindColumn, TenantColumn, NameColumn, ContentColumn} {
		if !slices.Contains(names, needed) {
			return fmt.Errorf("it has no column %q, so it holds no candidates; the module `mine` makes them", needed)
		}
	}

	return nil
}

// Read returns the asset in a row, given its value in each column, which is null where the column is absent.
func Read(value func(column string) gjson.Result) Asset {
	texts := func(column string) (all []string) {
		for _, item := range value(column).Array() {
			all = append(all, item.String())
		}

		return all
	}

	return Asset{
		ID: value(IDColumn).String(), Kind: Kind(value(KindColumn).String()), Tenant: value(TenantColumn).String(),
		Name: value(NameColumn).String(), Description: value(DescriptionColumn).String(),
		Content: value(ContentColumn).String(), Pattern: value(PatternColumn).String(),
		Tools: texts(ToolsColumn), Trajectories: texts(TrajectoriesColumn), Tasks: texts(TaskIDsColumn),
		Successes: value(SuccessesColumn).Int(), Failures: value(FailuresColumn).Int(),
		Evidence: value(EvidenceColumn).String(),
	}
}
