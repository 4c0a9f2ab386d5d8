package arm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/prompt"
	"github.com/rowmill/rowmill/llm"
)

// BadPrompt is the reason for skipping an item of which no prompt can be made.
const BadPrompt = "bad_prompt"

// role is one request to a model. No stored answer stands in for it, as each trial has a time and a cost of its own.
type role struct {
	*Spec

	client  *gateway.Client
	timeout time.Duration

	// system may be nil.
	system, user *prompt.Template
}

func openRole(s *Spec, in Setting, timeout time.Duration) (_ *role, err error) {
	r := &role{Spec: s, client: in.Roles[s.Role], timeout: timeout}

	if r.user, err = parsePrompt("prompt", s.Prompt, s.PromptFile, in); err != nil {
		return nil, err
	}

	if s.System != "" || s.SystemFile != "" {
		if r.system, err = parsePrompt("system", s.System, s.SystemFile, in); err != nil {
			return nil, err
		}
	}

	return r, r.client.Ready()
}

// parsePrompt compiles the text under a key, or else the file under KEY_file.
func parsePrompt(key, text, file string, in Setting) (*prompt.Template, error) {
	if file != "" {
		key += "_file"

		var err error
		if text, err = ReadText(within(in.Dir, file)); err != nil {
			return nil, Mistake{key, err.Error()}
		}
	}

	name := cmp.Or(file, key)

	template, err := prompt.Parse(name, text, in.Items)
	if err != nil {
		return nil, Mistake{key, err.Error()}
	}

	for _, column := range template.Reads() {
		if IsAnswerKey(column) {
			return nil, Mistake{key, name + ": " + withheld(column)}
		}
	}

	return template, nil
}

func (r *role) try(ctx context.Context, request Request) (*Reply, error) {
	messages, err := r.render(request.Item)
	if err != nil {
		return nil, &Skipped{BadPrompt, "in the prompt, " + err.Error()}
	}

	meter := &gateway.Meter{Limit: r.timeout}
	chat := llm.Chat{
		Messages: messages, Temperature: r.Temperature, Seed: &request.Seed, MaxTokens: r.MaxTokens, Args: r.Args.Text,
	}

	answer, err := r.client.TimedChat(ctx, chat, meter)
	reply := &Reply{Model: answer.Model}

	switch failure, isFailure := errors.AsType[*llm.Failure](err); {
	case err == nil:
		messages = append(messages, llm.Message{Role: llm.Assistant, Content: answer.Content})
	case !isFailure:
		return nil, err
	case meter.TimedOut:
		reply = failed(TimedOut, "no reply came within %s", meter.Took.Round(100*time.Millisecond))
	case failure.Reason == llm.Unanswered || failure.Reason == llm.OverBudget:
		return nil, &Skipped{failure.Reason, fmt.Sprintf("%s: %s", r.client, failure.Detail)}
	default:
		reply.Failure = &Failure{failure.Reason, failure.Detail}
	}

	reply.Transcript = recordOf(messages)
	reply.charge(meter)

	return reply, nil
}

func (r *role) render(item Item) ([]llm.Message, error) {
	var system string

	if r.system != nil {
		var err error
		if system, err = r.system.Render(item.Rows, item.Row); err != nil {
			return nil, err
		}
	}

	if r.user.Fences() || r.system != nil && r.system.Fences() {
		system = strings.TrimSpace(system + "\n\n" + prompt.FenceNotice)
	}

	user, err := r.user.Render(item.Rows, item.Row)
	messages := []llm.Message{{Role: llm.System, Content: system}, {Role: llm.User, Content: user}}

	if system == "" {
		return messages[1:], err
	}

	return messages, err
}

// charge takes in what a request has used. Tokens that the gateway did not report stay unknown, and so does their cost.
func (r *Reply) charge(meter *gateway.Meter) {
	used := meter.Usage
	r.Took, r.Retries = meter.Took, new(max(used.Retries, 0))

	if used.EstimatedCalls == 0 {
		r.Cost, r.InputTokens, r.OutputTokens = used.Cost, &used.InputTokens, &used.OutputTokens
	}
}
