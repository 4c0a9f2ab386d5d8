// The tests of package card are here, as every test program that links DuckDB costs seconds.

package pull_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/card"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/pipelines"
)

func example() (*lake.Version, *pipelines.Record) {
	summary := lake.Summary{
		Name: "out", Number: 2, Purpose: "training", RunID: "run2", Status: lake.Frozen,
		Marks:     []lake.Mark{{Status: lake.Frozen, By: "ops", At: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)}},
		CreatedAt: time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC),
		Layout: lake.Layout{Format: lake.JSONL, Columns: []columns.Description{
			{Name: "texts", Type: "list", Fields: []columns.Description{{Name: "item", Type: "string"}}},
		}},
		Metadata: lake.Metadata{
			About:       map[string]string{"tokenizer_sha256": strings.Repeat("3f9a", 16)},
			Facts:       map[string]string{"tokenizer": "Qwen/Qwen3-8B"},
			Attachments: map[string]lake.File{"tokenizer/tokenizer.json": {}},
		},
		Totals: lake.Totals{Rows: 1205, ContentSHA256: "c0ffee", Measures: lake.Measures{
			"bytes":  {Count: 1, Sum: 1, Max: 1, Histogram: []int64{1}},
			"tokens": {Count: 1205, Sum: 4880, Max: 16, Histogram: []int64{0, 0, 1200, 0, 5}},
		}},
	}
	version := &lake.Version{
		Summary: summary,
		Segments: []lake.Segment{
			{Provenance: lake.Provenance{RunID: "run1"}, Rows: 1000, Shards: []lake.Shard{{Split: "train", Rows: 1000}}},
			{
				Provenance: lake.Provenance{RunID: "run2"}, Rows: 205, Packing: lake.Packing{Shuffle: true, Seed: 7},
				Shards: []lake.Shard{{Split: "test", Rows: 5}, {Split: "train", Rows: 200}},
			},
		},
	}

	return version, &pipelines.Record{
		RunID: "run2", Pipeline: "chats", Version: 3, SpecSHA256: "5bec", Params: map[string]string{"least": "2"},
		DatasetsRead: []string{"raw@4"},
		Steps: []pipelines.Step{
			{ID: "read", Uses: "read", RowsIn: 900, RowsOut: 900},
			{ID: "aside", Uses: "filter", From: []string{"read"}},
			{ID: "runs", Uses: "assemble", From: []string{"read"}, RowsIn: 900, RowsOut: 300, Merged: 900, Made: 300},
			{ID: "kto", Uses: "preference", From: []string{"runs"}, DropReasons: map[string]int64{"other": 1}},
			{
				ID: "sft", Uses: "sft", From: []string{"kto"}, RowsIn: 300, RowsOut: 205,
				DropReasons: map[string]int64{"too_long": 5, "unverified": 90},
			},
		},
		Outputs:  []pipelines.Output{{Step: "kto", Dataset: "other"}, {Step: "sft", Dataset: "out"}},
		Warnings: []string{"kto: not this one", "sft: set `tools`"},
	}
}

func readme(version *lake.Version, run *pipelines.Record) string {
	return string(card.Files(version, run, false)["README.md"])
}

func TestACardSaysWhatLedToItsDatasetAlone(t *testing.T) {
	want := strings.ReplaceAll(`---
configs:
- config_name: default
  description: content c0ffee
  data_files:
  - split: "test"
    path: data/test-*.jsonl
  - split: "train"
    path: data/train-*.jsonl
dataset_info:
  features:
  - {"name":"texts","list":{"dtype":"string"}}
---

# out@2

- Purpose: 'training'
- Status: 'frozen', since 2026-03-01
- Rows: 1,205
  - 'test': 5
  - 'train': 1,200
- Content SHA-256: 'c0ffee'
- 'tokenizer_sha256': '`+strings.Repeat("3f9a", 16)+`'
- Attached: 'tokenizer/tokenizer.json'

## Measures

| Measure | Count | Sum | Mean | Most |
|---|--:|--:|--:|--:|
| 'bytes' | 1 | 1 | 1 | 1 |
| 'tokens' | 1,205 | 4,880 | 4 | 16 |

| Tokens | Samples | Histogram |
|--:|--:|---|
| up to 4 | 1,200 | ██████████████████████████████ |
| up to 8 | 0 |  |
| up to 16 | 5 | █ |

## Origin

Made by Rowmill. Its rows were appended by 2 runs, and this section describes the latest.

- Pipeline: 'chats', version 3
- Run: 'run2', 2026-03-04 05:06 UTC
- Spec SHA-256: '5bec'
- Params:
  - 'least': '2'
- Read from the lake: 'raw@4'
- Shuffled with the seed 7
- 'tokenizer': 'Qwen/Qwen3-8B'

### Funnel

| Step | Module | In | Out | Why |
|---|---|--:|--:|---|
| 'read' | 'read' | 900 | 900 |  |
| 'runs' | 'assemble' | 900 | 300 | 900 merged, 300 made |
| 'sft' | 'sft' | 300 | 205 | 90 'unverified', 5 'too_long' |

### Warnings

- '' set 'tools' ''

### Earlier runs

| Run | Rows |
|---|--:|
| 'run1' | 1,000 |
`, "'", "`")

	if diff := cmp.Diff(want, readme(example())); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestParamsStayTextAndKeepTheirSecrets(t *testing.T) {
	for _, c := range [][3]string{
		{"title", "# [a](b) <img src=x>\n---", "`# [a](b) <img src=x>\\n---`"},
		{"ticks", "`a`` b", "``` `a`` b ```"},
		{"empty", "", "`  `"},
		{"where", "n / 2 > 1 and 3/4 < m", "`n / 2 > 1 and 3/4 < m`"},
		{"path", "/home/A B/traces/*.jsonl", "`…/*.jsonl`"},
		{"path", `C:\Users\ab\rows.jsonl`, "`…/rows.jsonl`"},
		{"path", "../acme/december/", "`…/december/`"},
		{"path", "clients/acme/rows.jsonl", "`…/rows.jsonl`"},
		{"query", "from '~/acme/x.csv'", "`from '…/x.csv'`"},
		{"source", "postgres://db.internal:5432/acme?x=1", "`postgres://…`"},
		{"api_key", "k3J9" + "xQ7mW2pL8vN4", "`[REDACTED:"},
		{"owner", "someone" + "@mail.internal.net", "`[REDACTED:"},
	} {
		version, run := example()
		run.Params = map[string]string{c[0]: c[1]}

		_, got, _ := strings.Cut(readme(version, run), "- Params:\n")
		if want := fmt.Sprintf("  - `%s`: %s", c[0], c[2]); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %.70q, want %q", c[1], got, want)
		}
	}
}

func TestWarningsAndReasonsStayTextToo(t *testing.T) {
	version, run := example()
	run.Warnings = []string{"sft: the first: /srv/acme/a.jsonl:7 is <b>bad</b>"}
	run.Steps[4].DropReasons = map[string]int64{`a\|b`: 1}

	for _, want := range []string{"- `the first: …/a.jsonl:7 is <b>bad</b>`\n", "| 1 `a\\\\x7cb` |\n"} {
		if got := readme(version, run); !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestManyRunsMakeAShortCard(t *testing.T) {
	version, run := example()
	for i := range 5000 {
		by := lake.Provenance{RunID: fmt.Sprint("r", i)}
		version.Segments = append(version.Segments, lake.Segment{Provenance: by, Rows: 1})
	}

	got := readme(version, run)
	if len(got) > 2500 || !strings.HasSuffix(got, "| `r4990` | 1 |\n| 4991 more | 5,990 |\n") {
		t.Errorf("got:\n%.3000s", got)
	}
}

func TestACardOfNoRowsStillSaysWhereTheyWouldLie(t *testing.T) {
	version, run := example()
	version.Segments, version.Measures = []lake.Segment{{Provenance: lake.Provenance{RunID: run.RunID}}}, nil

	if got := readme(version, run); !strings.Contains(got, "path: data/train-*.jsonl") {
		t.Errorf("got:\n%s", got)
	}
}

func TestACardNamesWhatAModelWrote(t *testing.T) {
	version, run := example()
	mark := []columns.Description{
		{Name: "source", Type: "string"}, {Name: "model", Type: "string"}, {Name: "prompt_sha256", Type: "string"},
	}
	version.Columns = append(version.Columns, columns.Description{Name: "texts_by", Type: "struct", Fields: mark})

	if got := readme(version, run); !strings.Contains(got, "\n- Model-labelled: `texts`, with") {
		t.Errorf("got %s", got)
	}
}
