package enrich

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/counted"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/prompt"
	"github.com/rowmill/rowmill/internal/typed"
	"github.com/rowmill/rowmill/llm"
)

// The reasons for which a row is dropped before any request.
const (
	missingInput = "missing_input"
	badPrompt    = "bad_prompt"
)

// question is what a step asks about each row, and where the answer goes.
type question struct {
	model    llm.Model
	template *prompt.Template

	// shared is a request without the row's own message.
	shared llm.Chat

	// schema is nil where answers are text.
	schema *typed.Schema

	output, hash string
	result       *arrow.Schema
}

// shape returns an Ask of the question, given a way to pose it that answers with [answerOf].
func (q *question) shape(pose func(context.Context, dag.Batch, dag.Questions) error) *dag.Ask {
	return &dag.Ask{Schema: q.result, Reads: q.template.Reads(), Replaces: marked(q.output), Pose: pose, Apply: q.apply}
}

// warnIfConstant is for a step that tells the model nothing of a row but the prompt.
func (q *question) warnIfConstant(p dag.Planner) {
	if len(q.template.Reads()) == 0 {
		p.Warn("the prompt uses no column, so every row gets the same answer; write {{ NAME }} to put one in")
	}
}

// render returns a row's prompt, which shares no memory with the batch, or else drops the row.
func (q *question) render(in dag.Batch, row int) (llm.Text, bool) {
	text, err := q.template.Render(in.Rows(), row)
	why := dag.Drop{Reason: missingInput, Fault: true}

	switch missing, isMissing := errors.AsType[*prompt.MissingError](err); {
	case isMissing:
		why.Detail = "in the prompt, " + missing.Error() + "; filter such rows out, or allow for it with `if` or `default`"
	case err != nil:
		why.Reason, why.Detail = badPrompt, err.Error()
	case strings.TrimSpace(text) == "":
		why.Detail = "the prompt is blank"
	default:
		return llm.Text{Row: strings.Clone(in.ID(row)), Text: text}, true
	}

	in.Drop(row, why)

	return llm.Text{}, false
}

// chat returns the request about one row.
func (q *question) chat(text llm.Text) llm.Chat {
	chat := q.shared
	chat.Messages = slices.Concat(chat.Messages, []llm.Message{{Role: llm.User, Content: text.Text}})
	chat.Rows = []string{text.Row}

	return chat
}

// answerOf returns a usable reply as apply reads it.
func answerOf(reply llm.Reply) dag.Answer {
	return dag.Answer{Note: append(counted.Append(nil, reply.Model), reply.Content...)}
}

// lostTo returns the answer of a row whose request failed.
func lostTo(failure *llm.Failure) dag.Answer {
	return dag.Answer{Drop: &dag.Drop{Reason: failure.Reason, Fault: true, Detail: failure.Detail}}
}

func (q *question) apply(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
	answers := array.NewBuilder(memory.DefaultAllocator, q.result.Field(columns.Index(q.result, q.output)).Type)
	marks := label.NewBuilder(q.hash)

	for row := range in.Len() {
		model, content := counted.Cut(in.Note(row))
		marks.Append(model)

		if q.schema == nil {
			answers.(*array.StringBuilder).Append(string(content))
		} else if err := q.schema.Append(answers, string(content)); err != nil {
			return nil, fmt.Errorf("row %s: %w", in.ID(row), err)
		}
	}

	added := map[string]arrow.Array{q.output: answers.NewArray(), label.By(q.output): marks.NewArray()}

	return columns.Assemble(q.result, in.Rows(), added), nil
}
