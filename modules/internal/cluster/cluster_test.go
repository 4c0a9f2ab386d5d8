package cluster_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/vectors/vectortest"
)

type row struct {
	K         string    `json:"k"`
	Topic     int       `json:"topic"`
	Embedding []float64 `json:"embedding"`
}

// placed is an output row. What is null there is zero here.
type placed struct {
	row

	Cluster    int     `json:"cluster"`
	Similarity float64 `json:"cluster_similarity"`
	Rank       int     `json:"cluster_rank"`
	Name       string  `json:"cluster_name"`
}

// topics returns rows in random order, of topics that are numbered from 1 and have the given sizes.
func topics(sizes ...int) (rows []row) {
	random := rand.New(rand.NewPCG(1, 1))
	draw := vectortest.Isotropic(random, 15)

	for topic, centre := range draw.Take(len(sizes)) {
		for range sizes[topic] {
			rows = append(rows, row{fmt.Sprint(len(rows)), topic + 1, vectortest.Turn(centre, draw(), 0.98+random.Float64()/50)})
		}
	}

	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })

	return rows
}

func TestTopicsAreFoundAndSampledEvenly(t *testing.T) {
	mill, rows := milltest.New(t), topics(400, 150, 40, 20)
	_, drawn := mill.Through(rows, `
- {uses: cluster, with: {k: 4}}
- {uses: dataset, with: {name: placed}}
- {uses: sample, with: {n: 40, by: [cluster], allocation: equal}}`)

	counts := map[any]int{}
	for _, r := range drawn {
		counts[fmt.Sprint(r["topic"])]++
	}

	if want := (map[any]int{"1": 10, "2": 10, "3": 10, "4": 10}); !reflect.DeepEqual(counts, want) {
		t.Errorf("drew %v", counts)
	}

	means := make([][15]float64, 5)
	for _, r := range rows {
		floats.Add(means[r.Topic][:], r.Embedding)
	}

	out := milltest.RowsAs[placed](mill, "placed")
	for i, r := range out {
		if want := vectortest.Cosine(r.Embedding, means[r.Topic][:]); r.K != rows[i].K || r.Cluster != r.Topic ||
			math.Abs(r.Similarity-want) > 2e-4 {
			t.Fatalf("got %+v, want the similarity %v", r, want)
		}
	}

	slices.SortFunc(out, func(a, b placed) int { return 1000*(a.Cluster-b.Cluster) + a.Rank - b.Rank })

	for i, r := range out {
		if i == 0 || out[i-1].Cluster != r.Cluster {
			if r.Rank != 1 {
				t.Fatalf("a cluster starts with %+v", r)
			}
		} else if r.Rank != out[i-1].Rank+1 || r.Similarity > out[i-1].Similarity {
			t.Fatalf("%+v follows %+v", r, out[i-1])
		}
	}
}

// These rows are more than the sample, and fill several parts.
func TestOnlyTheSeedChangesTheClusters(t *testing.T) {
	rows := make([]row, 17_000)
	for i, v := range vectortest.Isotropic(rand.New(rand.NewPCG(2, 2)), 3).Take(len(rows)) {
		rows[i] = row{K: fmt.Sprint(i), Embedding: v}
	}

	outcome := func(seed int, options ...milltest.Option) []map[string]any {
		mill := milltest.New(t)
		mill.Run(mill.Around(rows, fmt.Sprintf("- {uses: cluster, with: {k: 9, seed: %d, output: c}}", seed)), options...)

		return mill.SQL("SELECT c, count(*), md5(string_agg(concat_ws(' ', k, c_rank, c_similarity) ORDER BY k)) " +
			"FROM out GROUP BY c ORDER BY c")
	}

	want := outcome(1, milltest.Threads(5))
	slices.Reverse(rows)

	if got := outcome(1, milltest.Memory(1<<20)); len(got) != 9 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}

	if reflect.DeepEqual(outcome(2), want) {
		t.Error("another seed gave the same clusters")
	}
}

func TestHowManyClusters(t *testing.T) {
	twoKinds := slices.Repeat([]row{{Embedding: []float64{1, 0}}, {Embedding: []float64{0, 2}}}, 10)
	for i := range twoKinds {
		twoKinds[i].K = fmt.Sprint(i)
	}

	for _, c := range []struct {
		rows    []row
		options string
		want    int
		warns   bool
	}{
		{topics(200), "{}", 10, false},
		{topics(1), "{}", 1, false},
		{topics(3), "{k: 5}", 3, true},
		{twoKinds, "{k: 5}", 2, true},
	} {
		mill := milltest.New(t)
		run, _ := mill.Through(c.rows, "- {uses: cluster, with: "+c.options+"}")

		got := fmt.Sprint(mill.SQL("SELECT count(DISTINCT cluster) AS a, max(cluster) AS b FROM out"))
		if want := fmt.Sprintf("[map[a:%d b:%[1]d]]", c.want); got != want || c.warns != (len(run.Warnings) > 0) {
			t.Errorf("%d rows, %s: got %s with the warnings %q, want %s", len(c.rows), c.options, got, run.Warnings, want)
		}
	}
}

func TestRowsWithoutAVector(t *testing.T) {
	mill := milltest.New(t)
	rows := []map[string]any{
		{"k": "a", "embedding": []any{1, 2}},
		{"k": "null"},
		{"k": "zeros", "embedding": []any{0, 0}},
		{"k": "damaged", "embedding": []any{1, nil}},
	}

	run, out := mill.Through(rows, "- {uses: cluster}")
	if len(out) != 3 || out[0]["cluster"] == nil || out[1]["cluster"] != nil || out[2]["cluster_rank"] != nil {
		t.Errorf("got %v", out)
	}

	if run.DropReasons["bad_vector"] != 1 || !strings.Contains(strings.Join(run.Warnings, ""), "in no cluster") {
		t.Errorf("dropped %v, with the warnings %q", run.DropReasons, run.Warnings)
	}

	if _, out = mill.Through(rows[1:3], "- {uses: cluster}"); len(out) != 2 {
		t.Errorf("of rows that all lack a vector, got %v", out)
	}
}
