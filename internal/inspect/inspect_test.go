package inspect_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/inspect"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/synthetic"
)

// fixture is a version whose rows are given as JSON.
type fixture struct {
	*testing.T

	lake    *lake.Lake
	version *lake.Version
}

func newFixture(t *testing.T, format, files string) *fixture {
	t.Helper()

	opened, err := lake.Open(t.Context(), t.TempDir())
	f := &fixture{t, opened, &lake.Version{
		Summary: lake.Summary{Name: "out", Number: 1}, Segments: make([]lake.Segment, 1),
	}}
	f.must(err)

	f.version.About, f.version.Format = map[string]string{"format": format}, files

	return f
}

func (f *fixture) must(err error) {
	f.Helper()

	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) addShard(split string, rows ...string) {
	ids := arrow.ListOf(arrow.PrimitiveTypes.Int32)
	schema := arrow.NewSchema([]arrow.Field{
		columns.Field("trajectory_id", arrow.BinaryTypes.String),
		columns.Field("input_ids", ids), columns.Field("labels", ids),
	}, nil)

	w, err := f.lake.Shared().Begin("rows").CreateShard(f.Context(), "out", f.version.Format, split, schema)
	f.must(err)

	for _, row := range rows {
		if f.version.Format == lake.JSONL {
			f.must(w.WriteLine([]byte(row)))
			continue
		}

		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader("["+row+"]"))
		f.must(err)
		f.must(w.WriteRows(batch))
	}

	shard, err := w.Finish()
	f.must(err)

	f.version.Segments[0].Shards = append(f.version.Segments[0].Shards, shard.Shard)
}

func (f *fixture) attachTokenizer() {
	contents := map[string][]byte{"tokenizer/tokenizer.json": synthetic.Tokenizer()["tokenizer.json"]}

	catalog, err := f.lake.Catalog(f.Context())
	f.must(err)

	f.version.Attachments, err = f.lake.Attach(f.Context(), catalog, "out", contents)
	f.must(err)
}

func (f *fixture) samples(choice inspect.Choice) ([]inspect.Sample, error) {
	export, err := inspect.Open(f.Context(), f.lake, f.version)
	if err != nil {
		return nil, err
	}

	return export.Samples(f.Context(), choice)
}

// outline returns the first sample's stretches as "loss label: text".
func (f *fixture) outline() (lines []string) {
	samples, err := f.samples(inspect.Choice{Count: 1})
	f.must(err)

	for _, s := range samples[0].Stretches {
		lines = append(lines, strings.TrimSpace(string(s.Loss)+" "+s.Label)+": "+s.Text)
	}

	return lines
}

func (f *fixture) wantEqual(got, want any) {
	f.Helper()

	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("-want +got:\n%s", diff)
	}
}

// In the demo's tokenizer, the first 256 ids are the bytes: é is 195 169, and 你 is 228 189 160.
func TestCharactersStayWhole(t *testing.T) {
	f := newFixture(t, "sft/tokens", lake.Parquet)
	f.attachTokenizer()
	f.addShard("train", `{
		"input_ids": [97,   195,  169,  228, 189, 160, 195, 169,  228,  98, 1258],
		"labels":    [-100, -100, -100, 228, 189, 160, 195, -100, -100, 98, 1258]}`)

	f.wantEqual(f.outline(), []string{"none: aé", "trained: 你", "mixed: é", "none: \ufffd", "trained: b<|im_end|>"})

	samples, _ := f.samples(inspect.Choice{Count: 1})
	f.wantEqual([]int{samples[0].Tokens, samples[0].TrainedTokens}, []int{11, 6})
	f.wantEqual(samples[0].Stretches[1].Pieces, []inspect.Piece{{IDs: []int32{228, 189, 160}, Text: "你"}})
	f.wantEqual(samples[0].Stretches[4].Pieces, []inspect.Piece{
		{IDs: []int32{98}, Text: "b"}, {IDs: []int32{1258}, Text: "<|im_end|>", Added: true},
	})
}

func TestRolloutsWithAndWithoutATokenizer(t *testing.T) {
	f := newFixture(t, "rl/tokens", lake.JSONL)
	f.addShard("train", `{"prompt_ids": [97], "response_ids": [98, 99, 100], "response_mask": [1, 0, 1]}`)
	f.wantEqual(f.outline(), []string{"none: 97 ", "trained: 98 ", "none: 99 ", "trained: 100 "})

	f.attachTokenizer()
	f.wantEqual(f.outline(), []string{"none: a", "trained: b", "none: c", "trained: d"})
}

func TestRowsThatCannotBeShown(t *testing.T) {
	for row, want := range map[string]string{
		`{"input_ids": [1, 2], "labels": [1]}`:       "differ in length",
		`{"input_ids": [1, 2], "labels": [2, -100]}`: "the label of token 0 is not its id",
		`{"input_ids": [99999], "labels": [-100]}`:   "the tokenizer does not fit",
		`{"input_ids": [1`:                           "run 'rowmill verify'",
	} {
		f := newFixture(t, "sft/tokens", lake.JSONL)
		f.attachTokenizer()
		f.addShard("train", row)

		_, err := f.samples(inspect.Choice{Count: 1})
		if err == nil || !strings.HasPrefix(err.Error(), "out@1, train row 0: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", row, err, want)
		}
	}
}

func TestChoicesAgreeWithBruteForce(t *testing.T) {
	type place struct {
		Split, ID string
		Row       int64
	}

	for _, files := range []string{lake.JSONL, lake.Parquet} {
		f, random := newFixture(t, "sft/tokens", files), rand.New(rand.NewPCG(1, 2))
		bySplit := map[string][]place{}

		for _, split := range []string{"test", "train", "validation", "train", "test", "train"} {
			var rows []string

			for range 1 + random.IntN(5) {
				p := place{split, fmt.Sprint("t", random.IntN(3)), int64(len(bySplit[split]))}
				bySplit[split] = append(bySplit[split], p)
				rows = append(rows, fmt.Sprintf(`{"trajectory_id": %q, "input_ids": [%d], "labels": [-100]}`, p.ID, p.Row))
			}

			f.addShard(split, rows...)
		}

		for range 150 {
			choice := inspect.Choice{
				Split:      []string{"", "", "train", "test"}[random.IntN(4)],
				Trajectory: []string{"", "", "t0", "t1", "t"}[random.IntN(5)],
				Skip:       random.Int64N(9), Count: 1 + random.Int64N(9),
			}

			want := slices.Concat(bySplit["train"], bySplit["test"], bySplit["validation"])
			want = slices.DeleteFunc(want, func(p place) bool {
				return choice.Split != "" && p.Split != choice.Split || choice.Trajectory != "" && p.ID != choice.Trajectory
			})
			want = want[min(len(want), int(choice.Skip)):min(len(want), int(choice.Skip+choice.Count))]

			samples, err := f.samples(choice)
			f.must(err)

			got := []place{}

			for _, s := range samples {
				got = append(got, place{s.Split, s.Trajectories[0], s.Row})
				f.wantEqual(s.Stretches[0].Pieces[0].IDs, []int32{int32(s.Row)})
			}

			f.wantEqual(got, want)
		}
	}
}

func TestOnlyTheShardsThatAreShownAreOpened(t *testing.T) {
	f := newFixture(t, "sft/openai", lake.JSONL)
	for range 3 {
		f.addShard("train", `{}`, `{}`)
	}

	shards := f.version.Shards()
	f.must(errors.Join(os.Remove(f.lake.Locate(shards[0].File)), os.Remove(f.lake.Locate(shards[2].File))))

	samples, err := f.samples(inspect.Choice{Skip: 2, Count: 2})
	f.must(err)
	f.wantEqual(len(samples), 2)

	if _, err := f.samples(inspect.Choice{Skip: 2, Count: 3}); !errors.Is(err, lake.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
