package dedup_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/vectors/vectortest"
)

// embedded returns rows whose text is a vector, with ties and nulls in quality. Most are of the team a.
func embedded(random *rand.Rand, all [][]float64) []row {
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })

	rows := make([]row, len(all))
	for i, v := range all {
		rows[i] = row{K: fmt.Sprint(i), Text: v, Team: "a", Quality: []*int{nil, new(-1), new(2)}[random.IntN(3)]}
		if random.IntN(10) == 0 {
			rows[i].Team = []any{"b", nil}[random.IntN(2)]
		}
	}

	return rows
}

// chains returns runs of vectors, each just above or just below the threshold to the one before it.
func chains(random *rand.Rand, draw vectortest.Source, count int, threshold float64) (all [][]float64) {
	for len(all) < count {
		all = append(all, draw())
		for range random.IntN(4) {
			all = append(all, vectortest.Turn(all[len(all)-1], draw(), threshold+[]float64{1e-9, 1e-9, -1e-9}[random.IntN(3)]))
		}
	}

	return all
}

// judge holds a run against brute force, for vectors of length 1. It fails on a drop that is not for a kept row that is
// alike, and returns how many rows were dropped and how many more should have been.
func judge(t *testing.T, rows []row, drops map[string]milltest.Drop, threshold float64) (found, missed int) {
	t.Helper()

	kept, keptByID := map[any][][]float64{}, map[string]row{}

	for _, r := range inKeepOrder(rows) {
		v := r.Text.([]float64)

		if drop, dropped := drops[r.K]; dropped {
			like, ok := keptByID[drop.RelatedID]
			if !ok || like.Team != r.Team || drop.Reason != "semantic_duplicate" || drop.Score < threshold ||
				math.Abs(drop.Score-vectortest.Cosine(v, like.Text.([]float64))) > 1e-14 {
				t.Fatalf("a false drop: %+v", drop)
			}

			continue
		}

		if slices.ContainsFunc(kept[r.Team], func(other []float64) bool { return floats.Dot(v, other) >= threshold }) {
			missed++
		}

		kept[r.Team], keptByID[r.K] = append(kept[r.Team], v), r
	}

	return len(drops), missed
}

func semantic(t *testing.T, rows []row, options string) map[string]milltest.Drop {
	t.Helper()

	mill := milltest.New(t)
	run, out := mill.Through(rows, `
- {uses: dedup_semantic, with: {vector: text, keep: quality, within: team, `+options+`}}
- {uses: project, with: {columns: [k]}}`)

	return dropsByRow(t, rows, out, mill.Drops(run))
}

func TestSemanticAgreesWithBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))

	for _, c := range []struct {
		name      string
		draw      vectortest.Source
		rows      int
		threshold float64
		exact     bool
	}{
		{name: "few rows", draw: vectortest.Isotropic(random, 7), rows: 3000, threshold: 0.9},
		{name: "exact", draw: vectortest.Isotropic(random, 15), rows: 12_000, threshold: 0.85, exact: true},
		{name: "anisotropic", draw: vectortest.Anisotropic(random, 24, 50), rows: 12_000, threshold: 0.9},
	} {
		t.Run(c.name, func(t *testing.T) {
			rows := embedded(random, chains(random, c.draw, c.rows, c.threshold))
			drops := semantic(t, rows, fmt.Sprintf("threshold: %v, exact: %v", c.threshold, c.exact))

			found, missed := judge(t, rows, drops, c.threshold)
			if found < c.rows/5 || missed > 0 {
				t.Errorf("found %d and missed %d", found, missed)
			}
		})
	}
}

// Half of the rows have a footer, which moves them all one way, and some are there both with and without it. The first
// case has too few of those for the audit, and the second goes through buckets.
func TestDuplicatesThatDifferInOneWayAreFound(t *testing.T) {
	for _, c := range []struct{ twins, topics int }{{200, 1}, {3000, 60}} {
		var rows []row

		add := func(v []float64, footer int) {
			whole := []int{footer}
			for _, x := range v {
				whole = append(whole, int(math.Round(1000*x)))
			}

			rows = append(rows, row{K: fmt.Sprint(len(rows)), Text: whole})
		}

		// The cosine of twins is 0.951, and that of no others is near it.
		for i, v := range vectortest.Clustered(rand.New(rand.NewPCG(4, 4)), 63, c.topics).Take(50_000) {
			if add(v, 158-i%2*316); i < c.twins {
				add(v, i%2*316-158)
			}
		}

		drops := semantic(t, rows, "threshold: 0.95")

		for k, drop := range drops {
			if number, _ := strconv.Atoi(k); number >= 2*c.twins || drop.RelatedID != fmt.Sprint(number-1) {
				t.Fatalf("a false drop: %+v", drop)
			}
		}

		if t.Logf("found %d of %d", len(drops), c.twins); 100*len(drops) < 95*c.twins {
			t.Fail()
		}
	}
}

// Were each pair in a crowd looked at, this would take minutes.
func TestCrowdsKeepOneRowEach(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	draw := vectortest.Isotropic(random, 6)
	all, second := append(draw.Take(2000), slices.Repeat([][]float64{{0, 0, 1, 0, 0, 0}}, 50_000)...), draw()

	for range 5000 {
		all = append(all, vectortest.Turn(second, draw(), 0.99))
	}

	rows := embedded(random, all)

	if found, missed := judge(t, rows, semantic(t, rows, "threshold: 0.95"), 0.95); found < 54_990 || missed > 50 {
		t.Errorf("found %d and missed %d", found, missed)
	}
}

func TestSemanticIsTheSameWithAnyThreadsMemoryAndFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	rows := embedded(random, chains(random, vectortest.Isotropic(random, 8), 51_000, 0.995))

	outcome := func(files int, options ...milltest.Option) (string, []milltest.Drop) {
		mill := milltest.New(t)

		var paths []string
		for i := range files {
			paths = append(paths, fmt.Sprintf("%q", mill.JSONL(rows[i*len(rows)/files:(i+1)*len(rows)/files])))
		}

		run := mill.Run(`
- {uses: read, with: {path: [`+strings.Join(paths, ", ")+`], id_column: k}}
- {uses: dedup_semantic, with: {vector: text, keep: quality, threshold: 0.995}}
- {uses: dataset, with: {name: out}}`, options...)

		return run.Outputs[0].ContentSHA256, mill.Drops(run)
	}

	wantHash, wantDrops := outcome(1, milltest.Threads(7))

	hash, drops := outcome(5, milltest.Memory(1<<20))
	if hash != wantHash || len(drops) == 0 || !reflect.DeepEqual(drops, wantDrops) {
		t.Errorf("got %s with %d drops, want %s with the same %d", hash, len(drops), wantHash, len(wantDrops))
	}
}

func TestVectorsThatCannotBeCompared(t *testing.T) {
	mill := milltest.New(t)
	rows := rowsOf("[1, 2]", nil, nil, "[]", "[0, 0]", "[0, 0]", "[1, NULL]", "[nan, 2]", "[1, -inf]", "[1e300, 2e300]")

	run, out := mill.Through(rows, `- {uses: dedup_semantic, with: {vector: "text::DOUBLE[]"}}`)
	expect(t, column(out, "k"), "0", "1", "2", "3", "4", "5")

	if fmt.Sprint(run.DropReasons) != "map[bad_vector:3 semantic_duplicate:1]" ||
		run.Status != "partial" || !strings.Contains(strings.Join(run.Warnings, ""), "match nothing") {
		t.Errorf("the run is %s, dropped %v and warned %q", run.Status, run.DropReasons, run.Warnings)
	}
}

func TestVectorsOfAnyKindOfNumber(t *testing.T) {
	rows := rowsOf([]int{3, 4}, []int{4, 3}, []int{6, 8}, []int{-3, -4})

	for vector, want := range map[string][]any{
		"text":                               {"0", "1", "3"},
		"text -- whole":                      {"0", "1", "3"},
		"text::FLOAT[]":                      {"0", "1", "3"},
		"text::DECIMAL(5, 2)[]":              {"0", "1", "3"},
		"text::FLOAT[2]":                     {"0", "1", "3"},
		"NULL":                               {"0", "1", "2", "3"},
		"list_filter(text, lambda x: false)": {"0", "1", "2", "3"},
	} {
		step := fmt.Sprintf("- {uses: dedup_semantic, with: {vector: %q, threshold: 1}}", vector)
		_, out := milltest.New(t).Through(rows, step)
		expect(t, column(out, "k"), want...)
	}
}

func TestAnEmbeddingThatIsAlwaysNull(t *testing.T) {
	rows := []map[string]any{{"k": "a", "embedding": nil}, {"k": "b", "embedding": nil}}

	_, out := milltest.New(t).Through(rows, "- {uses: dedup_semantic}")
	expect(t, column(out, "k"), "a", "b")
}

func TestPayingForDuplicatesIsWarnedOf(t *testing.T) {
	mill := milltest.New(t)
	mill.Role("judge", gatewaytest.New(t, gatewaytest.Always(gatewaytest.Say("fine"))).URL)

	run, _ := mill.Through(rowsOf([]int{1, 2}), `
- {uses: llm, with: {model: judge, prompt: "{{ k }}", output: verdict}}
- {uses: dedup_semantic, with: {vector: text}}`)

	if !strings.Contains(strings.Join(run.Warnings, ""), "move dedup_semantic above it") {
		t.Errorf("the warnings are %q", run.Warnings)
	}
}

func TestMistakenVectors(t *testing.T) {
	rows := rowsOf([]float64{0.5, 1}, []float64{0.5, 1, 0})

	for options, want := range map[string]string{
		"{}":             "add an `embed` step",
		"{vector: k}":    "must be a list of numbers, not string",
		"{vector: text}": "some vectors have 2 numbers and others 3",
	} {
		mill := milltest.New(t)

		_, err := mill.Try(mill.Around(rows, "- {uses: dedup_semantic, with: "+options+"}"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", options, err, want)
		}
	}
}
