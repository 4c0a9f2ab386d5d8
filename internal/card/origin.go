package card

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/visible"
	"github.com/rowmill/rowmill/pipelines"
)

// origin describes the run that made the version, and only lists those before it.
func (c *card) origin() {
	c.printf("\n## Origin\n\nMade by Rowmill.")

	segments := c.version.Segments
	if len(segments) > 1 {
		c.printf(" Its rows were appended by %d runs, and this section describes the latest.", len(segments))
	}

	c.printf("\n\n- Pipeline: %s, version %d\n", visible.Code(c.run.Pipeline), c.run.Version)
	c.printf("- Run: %s, %s\n", visible.Code(c.run.RunID), c.version.CreatedAt.UTC().Format("2006-01-02 15:04 UTC"))
	c.printf("- Spec SHA-256: %s\n", visible.Code(c.run.SpecSHA256))

	if len(c.run.Params) > 0 {
		c.printf("- Params:\n")
		c.entries("  ", c.run.Params)
	}

	for _, ref := range slices.Compact(slices.Sorted(slices.Values(c.run.DatasetsRead))) {
		c.printf("- Read from the lake: %s\n", visible.Code(ref))
	}

	if at := slices.IndexFunc(segments, c.ofThisRun); at >= 0 && segments[at].Packing.Shuffle {
		c.printf("- Shuffled with the seed %d\n", segments[at].Packing.Seed)
	}

	c.entries("", c.version.Facts)

	for _, output := range c.run.Outputs {
		if output.Dataset == c.version.Name {
			c.funnel(output.Step)
			c.warnings(output.Step)
		}
	}

	c.earlierRuns()
}

func (c *card) ofThisRun(segment lake.Segment) bool {
	return segment.RunID == c.run.RunID
}

func (c *card) funnel(sink string) {
	c.printf("\n### Funnel\n\n| Step | Module | In | Out | Why |\n|---|---|--:|--:|---|\n")

	leads := map[string]bool{}
	c.markAbove(sink, leads)

	// What another sink drops still flows on.
	for _, output := range c.run.Outputs {
		leads[output.Step] = output.Step == sink
	}

	for _, step := range c.run.Steps {
		if leads[step.ID] {
			c.printf("| %s | %s | %s | %s | %s |\n",
				cell(step.ID), cell(step.Uses), humanize.Comma(step.RowsIn), humanize.Comma(step.RowsOut), why(step))
		}
	}
}

// markAbove marks a step, and all that lead to it.
func (c *card) markAbove(id string, marked map[string]bool) {
	at := slices.IndexFunc(c.run.Steps, func(s pipelines.Step) bool { return s.ID == id })
	if at < 0 || marked[id] {
		return
	}

	marked[id] = true

	for _, from := range c.run.Steps[at].From {
		c.markAbove(from, marked)
	}
}

// why explains the difference between a step's rows in and its rows out, the commonest reason first.
func why(step pipelines.Step) string {
	var causes []string

	reasons := slices.SortedFunc(maps.Keys(step.DropReasons), func(a, b string) int {
		return cmp.Or(cmp.Compare(step.DropReasons[b], step.DropReasons[a]), cmp.Compare(a, b))
	})
	for _, reason := range reasons {
		causes = append(causes, humanize.Comma(step.DropReasons[reason])+" "+cell(reason))
	}

	if step.Merged > 0 {
		causes = append(causes, humanize.Comma(step.Merged)+" merged")
	}

	if step.Made > 0 {
		causes = append(causes, humanize.Comma(step.Made)+" made")
	}

	return strings.Join(causes, ", ")
}

func (c *card) warnings(sink string) {
	title := "\n### Warnings\n\n"

	for _, warning := range c.run.Warnings {
		if message, own := strings.CutPrefix(warning, sink+": "); own {
			c.printf("%s- %s\n", title, visible.Code(c.censor.text(message)))
			title = ""
		}
	}
}

func (c *card) earlierRuns() {
	const most = 10

	earlier := slices.DeleteFunc(slices.Clone(c.version.Segments), c.ofThisRun)
	if len(earlier) == 0 {
		return
	}

	c.printf("\n### Earlier runs\n\n| Run | Rows |\n|---|--:|\n")

	var unlisted int64

	for i, segment := range slices.Backward(earlier) {
		if i >= len(earlier)-most {
			c.printf("| %s | %s |\n", cell(segment.RunID), humanize.Comma(segment.Rows))
		} else {
			unlisted += segment.Rows
		}
	}

	if len(earlier) > most {
		c.printf("| %d more | %s |\n", len(earlier)-most, humanize.Comma(unlisted))
	}
}
