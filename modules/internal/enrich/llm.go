package enrich

import (
	"context"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/llm"
)

// LLM returns the module that asks a model one question about each row.
func LLM() dag.Module {
	return dag.Module{
		Name:    "llm",
		Summary: "Asks a model about each row, and adds its answer as a column.",
		Doc: "The prompt is a Jinja template over the columns. `{{ messages | transcript }}` writes a trajectory out, and " +
			"`{{ text | fence }}` marks text as data. With a `schema` the answer is checked, may be repaired once, and " +
			"becomes a typed column. Beside it, `OUTPUT_by` names the model and the prompt's hash.\n\n" +
			"A row without a usable answer is dropped with the reason, and never given a default. So is one whose " +
			"prompt would show a null. A model may not write `outcome` or `outcome_source`.",
		Example: "model: judge\nprompt: |\n  Did the agent do what the user asked?\n  {{ messages | transcript | fence }}\n" +
			"schema:\n  type: object\n  properties:\n    reason: {type: string}\n    done: {type: boolean}\n" +
			"  required: [reason, done]\noutput: review",
		Options: func() dag.Options {
			return &llmOptions{questionOptions: questionOptions{Output: defaultOutput}, Batch: 1}
		},
	}
}

type llmOptions struct {
	questionOptions

	Batch int `spec:"batch" min:"1" max:"100" doc:"The most rows in one request. Answers are matched back by id."`
}

func (o *llmOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	q := o.plan(p)
	if q == nil {
		return nil, nil
	}

	q.warnIfConstant(p)

	answer := q.askAlone
	if o.Batch > 1 {
		answer = q.askTogether
	}

	return q.shape(func(_ context.Context, in dag.Batch, out dag.Questions) error {
		requests := gatherer{out: out, most: o.Batch, answer: answer}

		for row := range in.Len() {
			if text, ok := q.render(in, row); ok {
				if err := requests.add(row, text); err != nil {
					return err
				}
			}
		}

		return requests.flush()
	}), nil
}

func (q *question) askAlone(ctx context.Context, texts []llm.Text) ([]dag.Answer, error) {
	reply, err := q.model.Chat(ctx, q.chat(texts[0]))
	if err != nil {
		return nil, err
	}

	return []dag.Answer{answerOf(reply)}, nil
}

func (q *question) askTogether(ctx context.Context, texts []llm.Text) ([]dag.Answer, error) {
	results, err := q.model.ChatEach(ctx, q.shared, texts)
	if err != nil {
		return nil, err
	}

	answers := make([]dag.Answer, len(results))

	for i, result := range results {
		if result.Failure != nil {
			answers[i] = lostTo(result.Failure)
		} else {
			answers[i] = answerOf(result.Value)
		}
	}

	return answers, nil
}
