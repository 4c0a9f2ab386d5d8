package engine_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/specs"
)

// lineOf gives every fifth row to the split "test". Each line comes many times, and one in 5,000 is very long.
func lineOf(n int) (split, line string) {
	split, length := dag.Train, n%700
	if n%5 == 0 {
		split = "test"
	}

	if n%5000 == 4321 {
		length = 3 << 19
	}

	return split, `{"text":"` + strings.Repeat("x", length) + `"}`
}

// lines is a sink of the dataset "out" that writes lineOf each row, and is otherwise as *like is at the time.
func lines(like *dag.Sink) dag.Module {
	return module("lines", dag.Stacked, func(p dag.Planner, _ specs.StepRef) dag.Shape {
		p.DependsOn(fmt.Sprint(like.Packing))

		sink := *like
		sink.Dataset, sink.Format, sink.Schema = "out", dag.JSONL, textSchema
		sink.Write = func(_ context.Context, in dag.Batch, out dag.Shards) (err error) {
			for row := 0; row < in.Len() && err == nil; row++ {
				split, line := lineOf(int(nOf(in.Rows(), row)))
				out.Measure("bytes", int64(len(line)))
				err = out.WriteLine(split, []byte(line))
			}

			return err
		}

		return &sink
	})
}

const toLines = "- uses: numbers\n- uses: lines"

// shuffled orders rows as docs/lake.md says.
func shuffled[T any](rows []T, seed int) []T {
	byTicket := map[string]T{}

	for i, r := range rows {
		sum := sha256.Sum256(fmt.Appendf(nil, "shuffle:%d:%d", seed, i))
		byTicket[string(sum[:])] = r
	}

	var ordered []T
	for _, ticket := range slices.Sorted(maps.Keys(byTicket)) {
		ordered = append(ordered, byTicket[ticket])
	}

	return ordered
}

// packed works out, row by row, the split, rows and hash of each shard that lines must write.
func packed(rows int, packing dag.Packing) (shards []string) {
	bySplit := map[string][]string{}

	for n := range rows {
		split, line := lineOf(n)
		bySplit[split] = append(bySplit[split], line+"\n")
	}

	for _, split := range []string{"test", dag.Train} {
		all, files, offset := bySplit[split], map[int64][]byte{}, int64(0)
		if packing.Shuffle {
			all = shuffled(all, int(packing.Seed))
		}

		for i, line := range all {
			number := offset / max(packing.Bytes, 1)
			if packing.Rows > 0 {
				number = int64(i) / packing.Rows
			}

			files[number], offset = append(files[number], line...), offset+int64(len(line))
		}

		for _, number := range slices.Sorted(maps.Keys(files)) {
			file := files[number]
			shards = append(shards, fmt.Sprintf("%s %d sha256:%x", split, bytes.Count(file, []byte("\n")), sha256.Sum256(file)))
		}
	}

	return shards
}

func latest(mill *milltest.Mill) *lake.Version {
	return mill.Version("out")
}

func TestShardsAreAsAskedWhateverTheThreadsMemoryAndSplits(t *testing.T) {
	const rows = 24_000 // about 14 MB, which is several tasks

	for _, packing := range []dag.Packing{
		{Rows: 1700},
		{Rows: 1 << 62},
		{Bytes: 1 << 20},
		{Rows: 4800, Shuffle: true},
		{Bytes: 5e6, Shuffle: true, Seed: -7},
	} {
		want := packed(rows, packing)

		for _, c := range []struct {
			splits, threads int
			memory          int64
		}{{8, 4, 1 << 30}, {1, 1, 64 << 10}} {
			mill := newMill(t, &numbers{splits: c.splits, perSplit: rows / c.splits}, lines(&dag.Sink{Packing: packing}))
			mill.Run(toLines, milltest.Threads(c.threads), milltest.Memory(c.memory))

			var got []string
			for _, shard := range latest(mill).Shards() {
				got = append(got, fmt.Sprintf("%s %d %s", shard.Split, shard.Rows, shard.Hash))
			}

			check(t, fmt.Sprint(packing, c), got, want)
		}
	}
}

func TestPackedParquetHasTheSameContentAndIsNotPackedTwice(t *testing.T) {
	mill := newMill(t, &numbers{splits: 3, perSplit: 9000})
	steps := `
		- uses: numbers
		- {id: a, uses: dataset, with: {name: plain}}
		- {id: b, uses: dataset, with: {name: out, shard_rows: 10_000}}
		- {id: c, uses: dataset, with: {name: sized, shard_size: 2MiB}}
		- {id: d, uses: dataset, with: {name: mixed, shuffle: true, seed: 3}}`
	run := mill.Run(steps)

	check(t, "by rows", run.Outputs[1].ContentSHA256, run.Outputs[0].ContentSHA256)
	check(t, "by size", run.Outputs[2].ContentSHA256, run.Outputs[0].ContentSHA256)
	check(t, "shards by size", len(mill.Version("sized").Shards()), 3)
	check(t, "shuffled", ids(mill, "mixed"), strings.Join(shuffled(strings.Fields(ids(mill, "plain")), 3), " "))

	var sizes []int64
	for _, shard := range latest(mill).Shards() {
		sizes = append(sizes, shard.Rows)
	}

	check(t, "shards by rows", sizes, []int64{10_000, 10_000, 7000})

	again := mill.Run(steps, milltest.Threads(1))
	check(t, "tasks reused", again.TasksReused, run.Tasks)
	check(t, "versions", len(mill.Versions()), 4)
}

func TestPackingThatMakesNoSenseIsAMistake(t *testing.T) {
	mill := newMill(t, &numbers{})

	for options, want := range map[string]string{
		"shard_rows: 5, shard_size: 1MB": "give either shard_rows or shard_size, not both",
		"shard_size: 256":                "256 bytes are too few for a shard",
		"shard_size: big":                "must be a size such as 256MiB",
		"shard_rows: 0":                  "must be at least 1",
	} {
		_, err := mill.Try("- uses: numbers\n- {uses: dataset, with: {name: out, " + options + "}}")
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", options, err, want)
		}
	}

	run := mill.Run("- uses: numbers\n- {uses: dataset, with: {name: out, seed: 1, shard_rows: 5}}")
	check(t, "warnings", run.Warnings, []string{"dataset: `seed` has no effect without `shuffle: true`"})
	check(t, "shards of no rows", len(latest(mill).Shards()), 0)
}

func TestTheSameRowsPackedOrDescribedOtherwiseReplaceTheOldOnes(t *testing.T) {
	for _, mode := range []dag.Mode{dag.Replace, dag.Append} {
		sink := &dag.Sink{Mode: mode}
		mill := newMill(t, &numbers{splits: 2, perSplit: 10}, lines(sink))

		for i, c := range []struct {
			change          func()
			version, shards int
		}{
			{func() {}, 1, 4},
			{func() { sink.Packing.Seed, sink.Facts = 1, map[string]string{"day": "1"} }, 1, 4},
			{func() { sink.Packing.Rows = 3 }, 2, 8},
			{func() { sink.Packing.Shuffle = true }, 3, 8},
			{func() {}, 3, 8},
			{func() { sink.Packing.Seed = 2 }, 4, 8},
			{func() { sink.Attachments = map[string][]byte{"a/b.txt": []byte("one")} }, 5, 8},
			{func() { sink.Attachments["a/b.txt"] = []byte("two") }, 6, 8},
			{func() { sink.Packing = dag.Packing{} }, 7, 4},
		} {
			c.change()
			mill.Run(toLines)

			got := latest(mill)
			check(t, fmt.Sprint(mode, " ", i),
				[]int{got.Number, len(got.Shards()), int(got.Rows), int(got.Measures["bytes"].Count)},
				[]int{c.version, c.shards, 20, 20})
		}
	}
}

func TestAppendingAddsUpMeasuresAndRefusesAnotherAbout(t *testing.T) {
	var measured dag.Measure

	source := &numbers{splits: 2, perSplit: 3}
	sink := &dag.Sink{
		Mode:  dag.Append,
		About: map[string]string{"tokenizer_sha256": "aa"},
		Finish: func(_ context.Context, export dag.Export) error {
			measured = export.Measured("bytes")

			return nil
		},
	}
	mill := newMill(t, source, lines(sink))
	mill.Run(toLines) // lines of 11 to 16 bytes

	source.perSplit, sink.Facts = 4, map[string]string{"day": "2"}
	run := mill.Run(toLines) // and of 11 to 18

	check(t, "at Finish", measured, dag.Measure{Count: 8, Sum: 116, Max: 18})
	check(t, "in the record", dag.Measure(run.Steps[1].Measures["bytes"]), measured)
	check(t, "in the version", latest(mill).Measures["bytes"],
		lake.Measure{Count: 14, Sum: 197, Max: 18, Histogram: []int64{0, 0, 0, 0, 12, 2}})
	check(t, "in the one before", mill.Version("out@1").Measures["bytes"].Histogram[4:], []int64{6})
	check(t, "facts", latest(mill).Facts, sink.Facts)

	for want, about := range map[string]map[string]string{
		`its tokenizer_sha256 is "aa", not "bb"`:                    {"tokenizer_sha256": "bb"},
		`its tokenizer_sha256 is "aa", and the new rows have none;`: nil,
		`it has no format, and the new rows have "x"`:               {"tokenizer_sha256": "aa", "format": "x"},
	} {
		sink.About = about

		_, err := pipelines.Check(t.Context(), mill.Spec(toLines), mill.Config())
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	sink.Mode = dag.Replace
	mill.Run(toLines)

	sink.About = map[string]string{"tokenizer_sha256": "cc"}
	mill.Run(toLines)
	check(t, "after the same rows with another About", latest(mill).About, sink.About)
}
