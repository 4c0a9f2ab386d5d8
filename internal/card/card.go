// Package card writes a pulled dataset's README.md, which tells loaders where its rows are and people where they
// came from.
package card

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/trainers"
	"github.com/rowmill/rowmill/internal/visible"
	"github.com/rowmill/rowmill/pipelines"
)

// Files returns a version's card and its trainers' settings, by their paths in the pulled folder. The run is the one
// that made the version, and arrow says that the folder has an arrow/.
func Files(version *lake.Version, run *pipelines.Record, arrow bool) map[string][]byte {
	c := &card{version: version, run: run, rows: version.SplitRows(), censor: newCensor()}
	c.splits = slices.Sorted(maps.Keys(c.rows))

	settings, howTo := trainers.Settings(trainers.Dataset{
		Name: version.Name, About: version.About, Splits: c.splits, Arrow: arrow,
		Longest: version.Most(about.Tokens), LongestBytes: version.Most(about.Bytes),
	})

	files := map[string][]byte{}
	maps.Copy(files, settings)

	if len(settings) > 0 {
		files[trainers.Loader+"/README.md"] = c.loader()
	}

	c.header("data")
	c.summary()

	if howTo != "" {
		c.printf("\n%s\n", strings.TrimSpace(howTo))
	}

	c.measures()
	c.origin()

	files["README.md"] = c.text.Bytes()

	return files
}

type card struct {
	version *lake.Version
	run     *pipelines.Record
	rows    map[string]int64 // by split
	splits  []string
	censor  censor

	text bytes.Buffer
}

func (c *card) printf(format string, args ...any) {
	fmt.Fprintf(&c.text, format, args...)
}

func (c *card) summary() {
	c.printf("# %s\n\n", c.version.Ref())

	if c.version.Partial {
		c.printf("**Partial:** rows were lost to faults while it was made. The drops in the lake say which.\n\n")
	}

	c.withdrawn()

	if c.version.Succeeds != 0 {
		c.printf("It succeeds version %d. Rows may have been erased or expired since the run that is described below.\n\n",
			c.version.Succeeds)
	}

	if c.version.Purpose != "" {
		c.printf("- Purpose: %s\n", visible.Code(c.version.Purpose))
	}

	c.status()
	c.printf("- Rows: %s\n", humanize.Comma(c.version.Rows))

	for _, split := range c.splits {
		c.printf("  - %s: %s\n", visible.Code(split), humanize.Comma(c.rows[split]))
	}

	c.printf("- Content SHA-256: `%s`\n", c.version.ContentSHA256)
	c.labels()
	c.entries("", c.version.About)

	for _, name := range slices.Sorted(maps.Keys(c.version.Attachments)) {
		c.printf("- Attached: %s\n", visible.Code(name))
	}
}

// withdrawn names the skills that were taken out of samples. After an erasure, only the bounds have their measures.
func (c *card) withdrawn() {
	var skills []string

	for _, measure := range slices.AppendSeq(slices.Collect(maps.Keys(c.version.Measures)), maps.Keys(c.version.Bounds)) {
		if name, found := strings.CutPrefix(measure, about.Withdrawn); found {
			skills = append(skills, visible.Code(name))
		}
	}

	if slices.Sort(skills); len(skills) > 0 {
		c.printf("**Edited contexts:** the model wrote some replies with skills in its context that were then taken out: "+
			"%s. Each sample's `withdrawn_skills` names those of its run.\n\n", strings.Join(slices.Compact(skills), ", "))
	}
}

// status leaves out who changed it, and the note, as a card may be published.
func (c *card) status() {
	if mark := c.version.Marked(c.version.Status); mark != nil {
		c.printf("- Status: %s, since %s\n", visible.Code(string(mark.Status)), mark.At.Format(time.DateOnly))
	} else {
		c.printf("- Status: %s\n", visible.Code(string(c.version.Status)))
	}
}

// labels names the columns that a model wrote.
func (c *card) labels() {
	schema, err := columns.Restore(c.version.Columns)
	if err != nil {
		return // a later release wrote them, in types that this one does not know
	}

	for _, name := range label.Columns(schema) {
		c.printf("- Model-labelled: %s, with the model and the prompt's hash in %s\n",
			visible.Code(name), visible.Code(label.By(name)))
	}
}

// entries lists names and values that came from a spec.
func (c *card) entries(indent string, values map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		c.printf("%s- %s: %s\n", indent, visible.Code(name), visible.Code(c.censor.value(name, values[name])))
	}
}

func (c *card) measures() {
	measures := c.version.Measures
	if len(measures) == 0 {
		return
	}

	c.printf("\n## Measures\n\n| Measure | Count | Sum | Mean | Most |\n|---|--:|--:|--:|--:|\n")

	for _, name := range slices.Sorted(maps.Keys(measures)) {
		m := measures[name]
		c.printf("| %s | %s | %s | %s | %s |\n", cell(name),
			humanize.Comma(m.Count), humanize.Comma(m.Sum), humanize.Comma(m.Mean()), humanize.Comma(m.Max))
	}

	if tokens, measured := measures[about.Tokens]; measured {
		c.histogram("Tokens", tokens.Histogram)
	} else if size, measured := measures[about.Bytes]; measured {
		c.histogram("Bytes", size.Histogram)
	}
}

func (c *card) histogram(unit string, counts []int64) {
	const longestBar = 30

	c.printf("\n| %s | Samples | Histogram |\n|--:|--:|---|\n", unit)

	most := slices.Max(counts)

	for power := slices.IndexFunc(counts, func(n int64) bool { return n > 0 }); power < len(counts); power++ {
		bar := strings.Repeat("█", int((counts[power]*longestBar+most-1)/most))
		c.printf("| up to %s | %s | %s |\n", humanize.Comma(1<<power), humanize.Comma(counts[power]), bar)
	}
}
