package experience

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/profile"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/llm"
)

// inferenceColumn carries an [inference] from the inferrer to the observer. It is null where no model was asked.
const inferenceColumn = "profile_inference"

type inference struct {
	Findings []profile.Finding
	Model    string
}

func inferences() layout.Table[*inference] {
	finding := layout.Struct(
		layout.Of("key", layout.Text(), func(f *profile.Finding) *string { return &f.Key }),
		layout.Of("value", layout.Text(), func(f *profile.Finding) *string { return &f.Value }),
		layout.Of("quote", layout.Text(), func(f *profile.Finding) *string { return &f.Quote }),
		layout.Of("confidence", layout.Float(), func(f *profile.Finding) *float64 { return &f.Confidence }),
	)
	whole := layout.Struct(
		layout.Of("findings", layout.List(finding), func(i *inference) *[]profile.Finding { return &i.Findings }),
		layout.Of("model", layout.Text(), func(i *inference) *string { return &i.Model }),
	)

	itself := func(i **inference) **inference { return i }

	return layout.NewTable(layout.Of(inferenceColumn, layout.Optional(whole), itself))
}

// inferrer asks a model about each run in which a known user has spoken.
type inferrer struct {
	model    llm.Model
	question profile.Question
	hash     string
	schema   *arrow.Schema
}

func newInferrer(p dag.Planner, role string, preferences map[string]profile.Preference) *inferrer {
	question := profile.NewQuestion(preferences)

	return &inferrer{
		model: p.Model("model", role), question: question, hash: label.Hash(question.Instructions, question.Schema),
		schema: columns.Extend(p.Schema(), inferences().Schema().Fields()...),
	}
}

func (f *inferrer) shape() *dag.Ask {
	return &dag.Ask{
		Schema: f.schema, Reads: append(ownerColumns(), profile.WordsColumns()...), Pose: f.pose, Apply: f.apply,
	}
}

func (f *inferrer) pose(_ context.Context, in dag.Batch, out dag.Questions) error {
	var unasked []int

	runs := trajectory.NewReader(in.Rows(), append(profile.WordsColumns(), trajectory.IDColumn)...)

	for row := range in.Len() {
		t := runs.At(row)
		turns := profile.Conversation(t)

		user, unowned := ownerOf(in.Rows(), row)
		if unowned != "" || t.ID == "" || profile.UsersWords(turns) == nil {
			unasked = append(unasked, row)

			continue
		}

		shown, whole := profile.Show(turns)
		if !whole {
			in.Warn("the model was shown only the start of some long conversations")
		}

		// Under the user's scope, no answer is shared with another who said the same, or outlives an erasure for that.
		chat := llm.Chat{
			Schema: f.question.Schema, Scope: user.Key(), Rows: []string{strings.Clone(in.ID(row))},
			Messages: []llm.Message{{Role: llm.System, Content: f.question.Instructions}, {Role: llm.User, Content: shown}},
		}

		err := out.Ask([]int{row}, func(ctx context.Context) ([]dag.Answer, error) { return f.ask(ctx, chat) })
		if err != nil {
			return err
		}
	}

	if unasked == nil {
		return nil
	}

	return out.Ask(unasked, func(context.Context) ([]dag.Answer, error) { return make([]dag.Answer, len(unasked)), nil })
}

func (f *inferrer) ask(ctx context.Context, chat llm.Chat) ([]dag.Answer, error) {
	reply, err := f.model.Chat(ctx, chat)
	if err != nil {
		return nil, err
	}

	var answer profile.Answer
	if err := json.Unmarshal([]byte(reply.Content), &answer); err != nil {
		return nil, fmt.Errorf("reading an answer that met its schema: %w", err)
	}

	note, err := json.Marshal(inference{Findings: answer.Preferences, Model: reply.Model})

	return []dag.Answer{{Note: note}}, err
}

func (f *inferrer) apply(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
	table := inferences()
	out := array.NewRecordBuilder(memory.DefaultAllocator, table.Schema())

	for row := range in.Len() {
		var heard *inference

		if note := in.Note(row); len(note) > 0 {
			if err := json.Unmarshal(note, &heard); err != nil {
				return nil, err
			}
		}

		table.Append(out, &heard)
	}

	return columns.Assemble(f.schema, in.Rows(), columns.ByName(out.NewRecordBatch())), nil
}
