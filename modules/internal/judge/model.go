package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/items"
	"github.com/rowmill/rowmill/internal/prompt"
	"github.com/rowmill/rowmill/internal/toolloop"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/llm"
)

// The words below are part of every judge. To change them is to change what users have calibrated.
const (
	instructions = "You judge one run of an AI agent by the criteria below. Answer with:\n" +
		"- reason: why you judge as you do, in a few sentences.\n" +
		"- evidence: the short passages of the run that this rests on, each with the number of its message. Copy each " +
		"exactly, in one piece. Quote only the run's messages, and nothing else that you are shown. At least one must be " +
		"something that the agent wrote or that one of its tools returned.\n" +
		"- verdict: pass if the run meets all of the criteria, partial if it meets the main ones but not all, fail if it " +
		"does not, and undeterminable if the run does not show enough to tell. That the agent says it did something does " +
		"not show that it did.\n" +
		"- score: from 0 for the worst to 1 for the best."

	byRubric = "Judge the run by the rubric that comes with it."

	answerSchema = `{"type":"object","properties":{"reason":{"type":"string"},` +
		`"evidence":{"type":"array","maxItems":8,"items":{"type":"object","properties":` +
		`{"message":{"type":"integer"},"quote":{"type":"string"}},` +
		`"required":["message","quote"],"additionalProperties":false}},` +
		`"verdict":{"type":"string","enum":["pass","partial","fail","undeterminable"]},` +
		`"score":{"type":"number","minimum":0,"maximum":1}},` +
		`"required":["reason","evidence","verdict","score"],"additionalProperties":false}`
)

// An agent's limits, beside its turns.
const (
	callsPerTurn = 8
	pageBytes    = 16 << 10
)

// modelJudge is an llm or agent evaluator.
type modelJudge struct {
	*evaluator.Evaluator
	clerk

	model llm.Model

	// shared is a request without the row's own message.
	shared llm.Chat

	// loop is nil unless it is an agent.
	loop *toolloop.Loop
}

// bindModel is given the expiry of the judge's calibration, or zero.
func bindModel(p dag.Planner, option string, e *evaluator.Evaluator, until time.Time) grader {
	j := &modelJudge{Evaluator: e, model: p.Model(option, e.Role)}
	notice := prompt.FenceNotice

	if asked := j.model.Name(); asked != "" && asked != e.Model {
		p.ErrorAt(e.Locate("model"), "the role %s asks for the model %q, not %q; a changed model is a new version of the "+
			"evaluator, so change either the role, or both `model` and `version` here", e.Role, asked, e.Model)
	}

	if e.Kind == evaluator.LLM {
		j.clerk = bindClerk(p, e)
	} else if j.clerk = bindClerk(p, e, toolloop.TrajectoryColumns()...); j.bindLoop(p) {
		notice = j.loop.Instructions()
	}

	switch {
	case j.shows(items.Rubric):
	case e.Prompt == "":
		p.ErrorAt(e.Locate("prompt"), "there is nothing to judge by; give a `prompt`, or show the judge a column \"rubric\"")
	case strings.Contains(strings.ToLower(e.Prompt), items.Rubric):
		p.Warn("the prompt of " + e.Name + " speaks of a rubric, but the judge is shown no such column")
	}

	if strings.Contains(e.Prompt, "{{") {
		p.Warn("the prompt of " + e.Name + " is no template, and is sent as it is; list what to show under `columns`")
	}

	system := instructions + "\n\n" + notice + "\n\nThe criteria:\n" + cmp.Or(e.Prompt, byRubric)
	j.shared = llm.Chat{
		Messages: []llm.Message{{Role: llm.System, Content: system}}, Schema: answerSchema,
		Temperature: e.Temperature, Seed: e.Seed, MaxTokens: *cmp.Or(e.MaxOutputTokens, new(0)), Args: e.RequestArgs.Text,
	}

	// A calibration says nothing of what the model behind that name answered before it.
	if !until.IsZero() {
		j.shared.Scope = "calibrated until " + until.UTC().Format(time.RFC3339)
	}

	return j
}

// bindLoop gives an agent its tools, and reports whether it could.
func (j *modelJudge) bindLoop(p dag.Planner) bool {
	tools := toolloop.Trajectory()

	for i, given := range j.Commands {
		key := fmt.Sprint("commands.", i)
		command := bindProgram(p, j.Evaluator, &given.Program, key)

		tool, err := toolloop.Command{
			Name: given.Name, Description: given.Description, Schema: given.Schema.Text, Concurrency: given.Concurrency,
			Argv: command.Argv, Dir: command.Dir, Env: command.Env, Timeout: command.Timeout,
		}.Tool()
		if err != nil {
			p.ErrorAt(j.Locate(key+".schema"), "cannot use the schema: %v", err)

			return false
		}

		tools = append(tools, tool)
	}

	var err error

	j.loop, err = toolloop.New(toolloop.Limits{Turns: j.MaxTurns, Calls: callsPerTurn, PageBytes: pageBytes}, tools...)
	if err != nil {
		p.ErrorAt(j.Locate("commands"), "%v; give the command another name", err)
	}

	return err == nil
}

func (j *modelJudge) grade(_ context.Context, in dag.Batch, rows []int) ([]finding, error) {
	dossierAt, findings := j.open(in.Rows()), make([]finding, len(rows))

	for at, row := range rows {
		findings[at] = j.prepare(strings.Clone(in.ID(row)), dossierAt(row))
	}

	return findings, nil
}

// prepare returns the question about a row, which shares no memory with the batch, or else why none can be asked.
func (j *modelJudge) prepare(id string, d dossier) finding {
	if missing := d.missing(j.AllowGaps); missing != "" {
		return finding{Result: unknown("%s", missing)}
	}

	question := j.question(d)
	if len(question) > int(j.MaxInput) {
		return finding{Result: unknown("the question has %d bytes, and is not cut to fit a `max_input` of %s",
			len(question), j.MaxInput)}
	}

	chat := j.shared
	chat.Messages = slices.Concat(chat.Messages, []llm.Message{{Role: llm.User, Content: question}})
	chat.Rows = []string{id}

	send, passages := j.sender(id, d), passagesOf(d.run)

	return finding{ask: func(ctx context.Context) (evaluator.Result, error) {
		reply, err := send(ctx, chat)

		// Any other failure says nothing of the row, so it is dropped and a later run asks again.
		if failure, failed := errors.AsType[*llm.Failure](err); failed && failure.Reason == llm.TooLong {
			return unknown("the run does not fit the judge's context, and is not cut"), nil
		} else if err != nil {
			return evaluator.Result{}, err
		}

		return passages.verify(reply)
	}}
}

func (j *modelJudge) question(d dossier) string {
	var parts []string

	for _, x := range d.exhibits {
		if !isBlank(x.text) {
			parts = append(parts, "The run's "+x.name+":\n"+prompt.Fence(x.text))
		}
	}

	if j.loop != nil {
		return strings.Join(append(parts, "Read the run with your tools, and judge it."), "\n\n")
	}

	return strings.Join(append(parts, "The run:\n"+prompt.Fence(prompt.Transcript(d.Messages, prompt.View{}))), "\n\n")
}

// sender returns the way in which the model is asked about a row. An agent's tools get a copy of the dossier's run, and
// so can tell nothing else of the row.
func (j *modelJudge) sender(id string, d dossier) func(context.Context, llm.Chat) (llm.Reply, error) {
	if j.loop == nil {
		return j.model.Chat
	}

	copied := array.NewRecordBuilder(memory.DefaultAllocator, trajectory.Schema())
	trajectory.Append(copied, d.Trajectory)

	row := &toolloop.Row{ID: id, Values: copied.NewRecordBatch()}

	return func(ctx context.Context, chat llm.Chat) (llm.Reply, error) {
		outcome, err := j.loop.Run(ctx, j.model, chat, row)

		return outcome.Reply, err
	}
}
