package pull

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/trainers"
	"github.com/rowmill/rowmill/internal/unfit"
)

// ErrNoTokens marks a version that cannot be pulled with [Options.Arrow].
var ErrNoTokens = unfit.Errorf("--arrow needs the rows of an sft step with `format: tokens`")

func checkTokens(version *lake.Version) error {
	switch format := version.About[about.Format]; {
	case format == "":
		return fmt.Errorf("%w, and this is no training export", ErrNoTokens)
	case format != about.SFTTokens:
		return fmt.Errorf("%w, and this is %s", ErrNoTokens, format)
	case version.Rows == 0:
		return fmt.Errorf("%w, and this has none", ErrNoTokens)
	default:
		return nil
	}
}

// writeArrow writes what DatasetDict.save_to_disk would: a list of the splits, and a folder for each.
func (p puller) writeArrow(ctx context.Context) error {
	schema, err := trainedColumns(p.version)
	if err != nil {
		return err
	}

	splits := slices.Sorted(maps.Keys(p.version.SplitRows()))
	names := trainers.ArrowNames(splits)

	for i, split := range splits {
		if err := p.writeSplit(ctx, schema, split, "arrow/"+names[i]+"/"); err != nil {
			return err
		}
	}

	return p.writeJSON("arrow/dataset_dict.json", map[string]any{"splits": names})
}

// trainedColumns leaves out the other columns, which LLaMA-Factory's collator would try to make tensors of.
func trainedColumns(version *lake.Version) (*arrow.Schema, error) {
	all, err := columns.Restore(version.Columns)
	if err != nil {
		return nil, err
	}

	var fields []arrow.Field

	for _, name := range []string{"input_ids", "attention_mask", "labels"} {
		at := columns.Index(all, name)
		if at < 0 {
			return nil, fmt.Errorf("%w, and this has no column %s", ErrNoTokens, name)
		}

		fields = append(fields, all.Field(at))
	}

	return arrow.NewSchema(fields, nil), nil
}

func (p puller) writeSplit(ctx context.Context, schema *arrow.Schema, split, folder string) error {
	const rowsFile = "data-00000-of-00001.arrow"

	err := p.create(folder+rowsFile, func(out io.Writer) error { return p.streamRows(ctx, out, schema, split) })
	if err != nil {
		return err
	}

	// The library keys its caches by the fingerprint, so other rows must have another.
	fingerprint := sha256.Sum256([]byte(p.version.ContentSHA256 + split))

	state := map[string]any{
		"_data_files":         []map[string]string{{"filename": rowsFile}},
		"_fingerprint":        fmt.Sprintf("%x", fingerprint[:8]),
		"_format_columns":     nil,
		"_format_kwargs":      struct{}{},
		"_format_type":        nil,
		"_output_all_columns": false,
		"_split":              nil,
	}

	return errors.Join(p.writeJSON(folder+"state.json", state), p.writeJSON(folder+"dataset_info.json", struct{}{}))
}

// streamRows writes the rows of a split as an Arrow stream, a batch at a time.
func (p puller) streamRows(ctx context.Context, out io.Writer, schema *arrow.Schema, split string) error {
	stream := ipc.NewWriter(out, ipc.WithSchema(schema))

	write := func(rows arrow.RecordBatch) error {
		rows, err := columns.Conform(rows, schema)
		if err != nil {
			return err
		}

		return stream.Write(rows)
	}

	for _, shard := range p.version.Shards() {
		if shard.Split != split {
			continue
		}

		if err := p.lake.Scan(ctx, shard.File, columns.Names(schema), write); err != nil {
			return err
		}
	}

	return stream.Close()
}

func (p puller) writeJSON(name string, value any) error {
	return p.create(name, func(out io.Writer) error { return json.NewEncoder(out).Encode(value) })
}
