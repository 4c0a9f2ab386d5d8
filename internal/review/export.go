package review

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/history"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/pull"
	"github.com/rowmill/rowmill/internal/review/sheet"
	"github.com/rowmill/rowmill/internal/unfit"
)

// The columns by which a line finds its way back.
const (
	keyColumn     = "review_key"
	datasetColumn = "review_dataset"
)

// key stands for a subject in a sheet. No spreadsheet takes it for a number or a date, as one would many ids.
func (s Subject) key() string {
	return "r" + label.Hash(s.RowID, s.Evaluator, s.ContentSHA256)[:24]
}

// Exported says what a sheet holds.
type Exported struct {
	Dataset  string   `json:"dataset"`
	Exported int      `json:"exported"`
	Waiting  int      `json:"waiting"`
	Warnings []string `json:"warnings,omitempty"`
}

// Export writes the queue to a new file of CSV, with empty columns for the decisions. As that is a copy of rows outside
// the lake, it is recorded as a pull.
func (q *Queue) Export(ctx context.Context, past *history.History, path string, semicolons bool) (*Exported, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil, unfit.Errorf("%s exists, and may hold decisions; import and remove it, or give another name", path)
	} else if err != nil {
		return nil, unfit.Errorf("%w", err)
	}

	exported := &Exported{Dataset: q.Version.Ref(), Exported: len(q.Cases), Waiting: q.Waiting}

	err = pull.Record(ctx, past, q.Version, path, pull.Options{Unrecorded: func(cause error) {
		exported.Warnings = []string{fmt.Sprintf("the export is not recorded, so no erasure will list it: %v", cause)}
	}})
	if err == nil {
		err = q.write(file, semicolons)
	}

	if err = errors.Join(err, file.Close()); err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}

	return exported, nil
}

func (q *Queue) write(w io.Writer, semicolons bool) error {
	header := []string{
		evaluator.VerdictColumn, evaluator.ReasonColumn, evaluator.ReviewerColumn, keyColumn, datasetColumn,
		evaluator.RowIDColumn, riskColumn, "criteria",
	}

	for _, name := range q.Columns {
		// A row's own `reason` must not come back as the reviewer's.
		for slices.ContainsFunc(header, func(taken string) bool { return sheet.Names(name, taken) }) {
			name = "row's " + name
		}

		header = append(header, name)
	}

	rows := make([][]string, len(q.Cases))
	for i, c := range q.Cases {
		rows[i] = append([]string{"", "", "", c.key(), q.Version.Ref(), c.RowID, c.Risk, q.Criteria}, c.Values...)
	}

	if semicolons {
		return sheet.Write(w, ';', header, rows)
	}

	return sheet.Write(w, ',', header, rows)
}
