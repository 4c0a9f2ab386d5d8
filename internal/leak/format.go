package leak

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/contamination"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/tape"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// format says where the rows of one version have their text.
type format struct {
	// plain names the columns in which every string is a text.
	plain []string

	// trajectories says that the rows have a message tree.
	trajectories bool

	// ids names the columns of token ids that spell a row, in order.
	ids        []string
	vocabulary *vocabulary

	// marked says that texts must be cut at their markup, to find short items in them.
	marked bool
}

// The columns of an export that no model reads, or that hold the definitions of tools.
var besideSamples = []string{
	"tools", "extra_info", "data_source", "trajectory_id", "rejected_trajectory_id", "task_id", "tenant_id",
	"agent_release", "model_version", "versions", "withdrawn_skills",
}

// The names under which rows have token ids, in the order in which a sample has them.
var idColumns = []string{
	"input_ids", "token_ids", "prompt_ids", "prompt_token_ids", "response_ids", "completion_ids", "completion_token_ids",
}

func formatOf(ctx context.Context, from *lake.Lake, version *lake.Version, shortItems bool) (*format, error) {
	schema, err := columns.Restore(version.Columns)
	if err != nil {
		return nil, err
	}

	export := version.About[about.Format]
	f := &format{trajectories: version.Format == lake.Parquet && trajectory.Is(schema)}

	for _, name := range idColumns {
		if at := columns.Index(schema, name); at >= 0 && isIDs(schema.Field(at).Type) {
			f.ids = append(f.ids, name)
		}
	}

	f.marked = shortItems && (f.ids != nil || export == about.SFTSwift || export == about.SFTShareGPT)

	for _, column := range version.Columns {
		switch name := column.Name; {
		case name == shards.IDColumn || !holdsText(column):
		case export != "" && slices.Contains(besideSamples, name):
		case f.trajectories && trajectory.Schema().HasField(name) && name != "input" && name != "output":
		default:
			f.plain = append(f.plain, name)
		}
	}

	if f.ids != nil {
		f.vocabulary, err = attachedVocabulary(ctx, from, version)
	}

	return f, err
}

func isIDs(t arrow.DataType) bool {
	list, ok := t.(*arrow.ListType)

	return ok && arrow.IsInteger(list.Elem().ID())
}

func holdsText(column columns.Description) bool {
	return column.Type == "string" || column.Type == columns.JSONType || strings.HasPrefix(column.Type, "binary") ||
		slices.ContainsFunc(column.Fields, holdsText)
}

func (f *format) needs(column columns.Description) bool {
	switch name := column.Name; name {
	case shards.IDColumn, trajectory.IDColumn:
		return true
	case trajectory.MessagesColumn, trajectory.ContentLevelColumn:
		return f.trajectories || slices.Contains(f.plain, name)
	default:
		return slices.Contains(f.plain, name) || slices.Contains(f.ids, name)
	}
}

// scanRow gives a row's texts to a scanner. Its error says why they cannot be read, and never quotes the row.
type scanRow func(row int) error

func (f *format) open(batch shards.Batch, to *contamination.Scanner) scanRow {
	scan := texts(func(text string) {
		if to.ScanEscaped(text); f.marked {
			betweenMarkup(text, to.ScanEscaped)
		}
	})

	if batch.Rows == nil {
		return f.openLines(batch.Lines, scan)
	}

	scans := []scanRow{f.openPlain(batch.Rows, scan)}

	if f.trajectories {
		scans = append(scans, openTrajectories(batch.Rows, to))
	}

	if f.ids != nil {
		scans = append(scans, f.vocabulary.open(batch.Rows, f.ids, scan))
	}

	return func(row int) (err error) {
		for _, scan := range scans {
			err = cmp.Or(err, scan(row))
		}

		return err
	}
}

func (f *format) openLines(lines [][]byte, scan texts) scanRow {
	var parser tape.Tape

	return func(row int) error {
		line, err := parser.Parse(lines[row])
		if err != nil || line.Kind() != tape.Object {
			return errors.New("the line is no JSON object, or is nested too deeply")
		}

		// A sink may write keys that it does not declare, and a trainer reads those too.
		for key, value := range line.Members() {
			if name := string(key); slices.Contains(f.plain, name) || !slices.Contains(besideSamples, name) {
				scan.inJSON(value, false)
			}
		}

		if f.ids != nil {
			return errors.New("it has token ids, which are read only from Parquet")
		}

		return nil
	}
}

func (f *format) openPlain(rows arrow.RecordBatch, scan texts) scanRow {
	values := make([]arrow.Array, len(f.plain))
	for i, name := range f.plain {
		values[i] = columns.Named(rows, name)
	}

	return func(row int) error {
		for _, column := range values {
			scan.inColumn(column, row, false)
		}

		return nil
	}
}

func openTrajectories(rows arrow.RecordBatch, to *contamination.Scanner) scanRow {
	reader := trajectory.NewReader(rows, trajectory.MessagesColumn)
	levels, _ := columns.Named(rows, trajectory.ContentLevelColumn).(*array.String)

	return func(row int) error {
		if levels != nil && levels.IsValid(row) && levels.Value(row) != trajectory.FullContent {
			return fmt.Errorf("it was read without `content: %s`, and has hashes for its words", trajectory.FullContent)
		}

		to.ScanMessages(reader.At(row).Messages)

		return nil
	}
}
