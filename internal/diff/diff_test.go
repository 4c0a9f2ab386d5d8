package diff_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/diff"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/milltest"
)

func publish(mill *milltest.Mill, sink, lines string) {
	mill.Run(fmt.Sprintf("- {uses: read, with: {path: %q}}\n- {uses: dataset, with: {name: out, %s}}",
		mill.Write("in.jsonl", lines), sink))
}

func compare(t *testing.T, mill *milltest.Mill, options diff.Options) (*diff.Result, error) {
	past := mill.History()
	options.Memory = 1 << 16

	return diff.Compare(t.Context(), past.Lake, past.Catalog, "out", options)
}

// spell returns a result's counts, and then a line for each column and row that it lists.
func spell(r *diff.Result) []string {
	lines := []string{fmt.Sprintf("%v +%d -%d ~%d =%d", r.Key, r.Added, r.Removed, r.Changed, r.Unchanged)}

	for _, column := range r.Schema {
		lines = append(lines, fmt.Sprint("column ", column.Name, " ", column.Change))
	}

	for _, row := range r.Rows {
		lines = append(lines, fmt.Sprint(row.Change, " ", row.From, row.To, row.Columns))
	}

	return lines
}

func TestCompare(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		key           []string
		want          []string
	}{
		"items by their ids, wherever they stand": {
			`{"item_id": "a", "n": 1} {"item_id": "b", "n": 2} {"item_id": "c", "n": 3}`,
			`{"item_id": "d", "n": 4} {"item_id": "c", "n": 3} {"item_id": "a", "n": null}`,
			nil,
			[]string{"[item_id] +1 -1 ~1 =1", "added 0 1 []", "removed 2 0 []", "changed 1 3 [n]"},
		},
		"a key that repeats": {
			`{"k": 1, "n": 1} {"k": 1, "n": 2}`, `{"k": 1, "n": 2} {"k": 1, "n": 3} {"k": 1, "n": 4}`,
			[]string{"k"},
			[]string{"[k] +1 -0 ~1 =1", "added 0 3 []", "changed 1 2 [n]"},
		},
		"whole rows": {
			`{"n": 1} {"n": 1} {"n": 2}`, `{"n": 2} {"n": 1} {"n": 3}`,
			[]string{},
			[]string{"[] +1 -1 ~0 =2", "added 0 3 []", "removed 2 0 []"},
		},
		"a wider type and a new column": {
			`{"n": 1} {"n": 2}`, `{"n": 1} {"n": 2.5, "m": true}`,
			nil,
			[]string{"[_id] +0 -0 ~1 =1", "column n changed", "column m added", "changed 2 2 [n m]"},
		},
	} {
		mill := milltest.New(t)
		publish(mill, "", strings.ReplaceAll(c.before, "} {", "}\n{"))
		publish(mill, "", strings.ReplaceAll(c.after, "} {", "}\n{"))

		result, err := compare(t, mill, diff.Options{Key: c.key, Limit: 5})
		if err != nil {
			t.Fatal(name, err)
		}

		if got := cmp.Diff(c.want, spell(result)); got != "" {
			t.Errorf("%s (-want +got):\n%s", name, got)
		}
	}
}

func TestTheCountsAreThoseOfAJoin(t *testing.T) {
	mill, random := milltest.New(t), rand.New(rand.NewPCG(1, 2))

	for range 2 {
		var lines strings.Builder
		for _, k := range random.Perm(6000)[:5000] {
			fmt.Fprintf(&lines, "{\"k\": %d, \"v\": [{\"x\": %d}]}\n", k, random.IntN(3))
		}

		publish(mill, "shard_rows: 700", lines.String())
	}

	want := mill.SQL(`SELECT format('[k] +{} -{} ~{} ={}', count_if(a.k IS NULL), count_if(b.k IS NULL),
		count_if(a.v <> b.v), count_if(a.v = b.v)) AS counts FROM "out@1" a FULL JOIN out b ON a.k = b.k`)[0]["counts"]

	result, err := compare(t, mill, diff.Options{Key: []string{"k"}, Limit: 2})
	if err != nil || spell(result)[0] != want || len(result.Rows) != 6 {
		t.Errorf("got %q, %v; want %s", spell(result), err, want)
	}
}

func TestOnlyTheFilesThatDifferAreReadAndThoseAreChecked(t *testing.T) {
	mill := milltest.New(t)
	publish(mill, "mode: append", `{"n": 1}`)

	if _, err := compare(t, mill, diff.Options{}); !errors.Is(err, diff.ErrUnfit) {
		t.Errorf("with one version, got %v", err)
	}

	publish(mill, "mode: append", `{"n": 2}`)

	if _, err := compare(t, mill, diff.Options{Key: []string{"m"}}); !errors.Is(err, diff.ErrUnfit) {
		t.Errorf("with an unknown key, got %v", err)
	}

	damage := func(shard int) { mill.Write(filepath.Join("lake", mill.Version("out").Shards()[shard].Path), "torn") }

	damage(0)

	if result, err := compare(t, mill, diff.Options{}); err != nil || spell(result)[0] != "[_id] +1 -0 ~0 =1" {
		t.Errorf("got %+v, %v", result, err)
	}

	damage(1)

	if _, err := compare(t, mill, diff.Options{}); !errors.Is(err, lake.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
