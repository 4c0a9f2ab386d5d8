package pull_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/pull"
)

// export is a sink that writes each row to the split that it names, in shards of two, with two attachments.
type export struct {
	Format string `spec:"format" doc:"What to say of the rows."`
}

func (o *export) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	return &dag.Sink{
		Dataset: "out", Schema: p.Schema(), Packing: dag.Packing{Rows: 2},
		About:       map[string]string{"format": o.Format},
		Attachments: map[string][]byte{"model/words.json": []byte("[1]"), "notes.txt": nil},
		Write: func(_ context.Context, in dag.Batch, out dag.Shards) (err error) {
			for row := 0; row < in.Len() && err == nil; row++ {
				split := columns.Named(in.Rows(), "split").ValueStr(row)
				err = out.WriteRows(split, in.Rows().NewSlice(int64(row), int64(row+1)))
			}

			return err
		},
	}, nil
}

// exported returns a mill with the rows 1 to 4 in its dataset, of which the second is in the split dev.
func exported(t *testing.T, format string) (mill *milltest.Mill, steps string) {
	t.Helper()

	var rows []map[string]any

	for i, split := range []string{"train", "dev", "train", "train"} {
		rows = append(rows, map[string]any{
			"split": split, "labels": []int{-100, i + 1}, "input_ids": []int{0, i + 1}, "attention_mask": []int{1, 1},
		})
	}

	mill = milltest.New(t, dag.Module{Name: "export", Options: func() dag.Options { return &export{} }})
	steps = fmt.Sprintf("- {uses: read, with: {path: %q}}\n- {uses: export, with: {format: %q}}", mill.JSONL(rows), format)
	mill.Run(steps)

	return mill, steps
}

// pulled pulls the dataset into a new folder.
func pulled(t *testing.T, mill *milltest.Mill, options pull.Options) (folder string, err error) {
	t.Helper()

	past, folder := mill.History(), filepath.Join(t.TempDir(), "copy")
	if err = pull.Version(t.Context(), past, mill.Version("out"), folder, options); err != nil {
		if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the failed pull left its folder: %v", err)
		}
	}

	return folder, err
}

func must(t *testing.T, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}

func check[T any](t *testing.T, what string, got, want T) {
	t.Helper()

	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func read(t *testing.T, folder, name string) string {
	t.Helper()

	content, err := os.ReadFile(filepath.Join(folder, name))
	must(t, err)

	return string(content)
}

func TestAPulledFolderHasShardsAttachmentsAndACard(t *testing.T) {
	mill, _ := exported(t, "own")
	folder, err := pulled(t, mill, pull.Options{})
	must(t, err)

	var names []string

	must(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, err error) error {
		names = append(names, name)

		return err
	}))
	check(t, "files", names, strings.Fields(". README.md data data/dev-00000.parquet data/train-00000.parquet "+
		"data/train-00001.parquet model model/words.json notes.txt"))
	check(t, "an attachment", read(t, folder, "model/words.json"), "[1]")

	if card := read(t, folder, "README.md"); !strings.Contains(card, "| `read` | `read` | 4 | 4 |") {
		t.Errorf("the card has no funnel:\n%s", card)
	}

	past := mill.History()
	if err := pull.Version(t.Context(), past, mill.Version("out"), folder, pull.Options{}); err == nil {
		t.Error("a pull went into a folder that was not empty")
	}
}

func TestADamagedFileIsNamedRefusedAndMendedByARerun(t *testing.T) {
	mill, steps := exported(t, "own")

	for before, pick := range []func(*lake.Version) lake.File{
		func(v *lake.Version) lake.File { return v.Attachments["model/words.json"] },
		func(v *lake.Version) lake.File { return v.Shards()[2].File },
	} {
		past := mill.History()
		file := pick(mill.Version("out"))
		must(t, os.WriteFile(past.Lake.Locate(file), make([]byte, file.Bytes), 0o666))

		found, err := past.Lake.Verify(t.Context())
		if must(t, err); len(found.Damaged) != before+1 ||
			!slices.ContainsFunc(found.Damaged, func(d lake.Damage) bool { return d.Path == file.Path }) {
			t.Errorf("Verify found %+v", found)
		}

		if _, err := pulled(t, mill, pull.Options{}); !errors.Is(err, lake.ErrDamaged) {
			t.Errorf("%s: got %v", file.Path, err)
		}

		mill.Run(steps)

		_, err = pulled(t, mill, pull.Options{})
		must(t, err)
	}
}

func TestTheArrowLayoutHasOnlyTheTrainedColumns(t *testing.T) {
	mill, _ := exported(t, "sft/tokens")
	folder, err := pulled(t, mill, pull.Options{Arrow: true})
	must(t, err)
	check(t, "splits", read(t, folder, "arrow/dataset_dict.json"), `{"splits":["validation","train"]}`+"\n")

	for split, want := range map[string]string{"train": "[-100,1][-100,3][-100,4]", "validation": "[-100,2]"} {
		stream, err := ipc.NewReader(strings.NewReader(read(t, folder, "arrow/"+split+"/data-00000-of-00001.arrow")))
		must(t, err)
		check(t, "columns", columns.Names(stream.Schema()), []string{"input_ids", "attention_mask", "labels"})

		var labels strings.Builder

		for stream.Next() {
			for row := range int(stream.RecordBatch().NumRows()) {
				labels.WriteString(strings.Join(strings.Fields(stream.RecordBatch().Column(2).ValueStr(row)), ""))
			}
		}

		must(t, stream.Err())
		check(t, split, labels.String(), want)
	}
}

func TestOnlyTokensCanBePulledAsArrow(t *testing.T) {
	for format, want := range map[string]string{"rl/tokens": "this is rl/tokens", "": "this is no training export"} {
		mill, _ := exported(t, format)

		_, err := pulled(t, mill, pull.Options{Arrow: true})
		if !errors.Is(err, pull.ErrNoTokens) || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
