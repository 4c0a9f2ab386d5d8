package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/items"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// armColumn says which arm of an experiment a row is of.
const armColumn = "arm"

// dossier is all that a model or a person judges a row by.
type dossier struct {
	// The messages of a plain row are its input and output.
	run

	exhibits []exhibit
}

// exhibit is a column that is shown beside the run. Its text is blank where the row has none.
type exhibit struct {
	name, text string
	optional   bool
}

// clerk makes the dossiers of an evaluator.
type clerk struct {
	// record has the columns that are read as a run, and plain those of input and output that the rows have.
	record, plain []string

	// exhibits have no text.
	exhibits []exhibit
}

func bindClerk(p dag.Planner, e *evaluator.Evaluator, more ...string) clerk {
	schema, c := p.Schema(), clerk{exhibits: exhibitsOf(p, e)}

	if trajectory.Is(schema) {
		c.record = runColumns(schema, append(more, trajectory.MessagesColumn, trajectory.StepsColumn)...)
	} else if c.record = runColumns(schema); !schema.HasField(outputColumn) {
		p.ErrorAt(e.Locate("kind"), "the rows are no trajectories and have no column \"output\", so there is nothing to "+
			"judge; make that column with `extend`, or read the rows with `read_chats`")
	}

	c.plain = slices.DeleteFunc([]string{inputColumn, outputColumn}, func(name string) bool {
		return !schema.HasField(name)
	})

	return c
}

func exhibitsOf(p dag.Planner, e *evaluator.Evaluator) (exhibits []exhibit) {
	if e.Columns == nil {
		usual := []exhibit{{name: items.Rubric}, {name: items.ExpectedOutput, optional: true}}

		return slices.DeleteFunc(usual, func(x exhibit) bool { return !p.Schema().HasField(x.name) })
	}

	for _, column := range e.Columns {
		tells := label.Reserved(column.Name) || column.Name == trajectory.RewardColumn

		switch {
		case p.Column(column) < 0:
			continue
		case column.Name == armColumn:
			p.ErrorAt(column.At, "whoever judges a run must not know its arm")
		case tells && e.AsksModel():
			p.Warn(fmt.Sprintf("%s is shown %s, so its agreement with how runs really ended means nothing", e.Name,
				column.Name))
		}

		exhibits = append(exhibits, exhibit{name: column.Name})
	}

	return exhibits
}

func (c clerk) shows(column string) bool {
	return slices.ContainsFunc(c.exhibits, func(x exhibit) bool { return x.name == column })
}

func (c clerk) reads() []string {
	reads := slices.Concat(c.record, c.plain)
	for _, x := range c.exhibits {
		reads = append(reads, x.name)
	}

	return reads
}

// open returns the dossiers of a batch. They share its memory.
func (c clerk) open(rows arrow.RecordBatch) func(row int) dossier {
	runAt, named := runsOf(rows, c.record), columns.ByName(rows)

	return func(row int) dossier {
		d := dossier{run: runAt(row), exhibits: slices.Clone(c.exhibits)}

		for i, x := range d.exhibits {
			d.exhibits[i].text = columns.Spelled(named[x.name], row)
		}

		if input := columns.Spelled(named[inputColumn], row); len(d.Messages) == 0 && !isBlank(input) {
			d.add(trajectory.Message{Role: trajectory.User, Content: input})
		}

		if output := columns.Spelled(named[outputColumn], row); !isBlank(output) && !d.hasWritten(output) {
			d.add(trajectory.Message{Role: trajectory.Assistant, Content: output, Generated: true})
		}

		return d
	}
}

func (d dossier) add(m trajectory.Message) {
	if len(d.Messages) > 0 {
		m.Parent = new(len(d.Messages) - 1)
	}

	d.Messages = append(d.Messages, m)
}

// hasWritten reports whether a message of the model's holds a text. Any of its messages holds the empty one.
func (d dossier) hasWritten(text string) bool {
	return slices.ContainsFunc(d.Messages, func(m trajectory.Message) bool {
		return m.Generated && strings.Contains(m.Content, text)
	})
}

// missing says what a judge would lack, and is empty if that is nothing.
func (d dossier) missing(allowed []string) string {
	if !d.hasWritten("") {
		return "the row has no output"
	}

	for _, x := range d.exhibits {
		if isBlank(x.text) && !x.optional {
			return "the row has no " + x.name
		}
	}

	return d.lack(needsAll&^needsArguments, allowed)
}

// hash covers the dossier and an evaluator. Decisions are stored with it, so what it is made of can never change.
func (d dossier) hash(evaluatorHash string) string {
	parts := []string{evaluatorHash}

	for _, m := range d.Messages {
		parts = append(parts, label.Hash(append(textsOf(&m), m.Role)...))
	}

	for _, x := range d.exhibits {
		if !isBlank(x.text) {
			parts = append(parts, x.name, x.text)
		}
	}

	return label.Hash(parts...)
}
