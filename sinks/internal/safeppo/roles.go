package safeppo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/llm"
)

const mostAttempts = 10

// roles are the models that an environment may ask.
type roles map[string]llm.Model

func planRoles(p dag.Planner, names []string) roles {
	r := roles{}
	for i, name := range names {
		r[name] = p.Model(fmt.Sprint("env.roles.", i), name)
	}

	return r
}

// question is an environment's request for a model's answer.
type question struct {
	Role     string `json:"ask"`
	Messages []struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	} `json:"messages"`

	Schema      *json.RawMessage `json:"schema"`
	Temperature *float64         `json:"temperature"`
	Seed        *int64           `json:"seed"`
	MaxTokens   int              `json:"max_output_tokens"`
	Attempts    int              `json:"attempts"`
}

// answer replies to a question. An environment never hears of a failure, and so cannot put a default in its place.
func (r roles) answer(ctx context.Context, line []byte) ([]byte, error) {
	q, err := readQuestion(line)
	if err != nil {
		return nil, fmt.Errorf("its `ask` is wrong: %w", err)
	}

	model, listed := r[q.Role]
	if !listed {
		return nil, fmt.Errorf("it asks %q, which is not in `env.roles`%s",
			q.Role, suggest.Hint(q.Role, slices.Sorted(maps.Keys(r))))
	}

	reply, err := q.put(ctx, model)
	if failure, ok := errors.AsType[*llm.Failure](err); ok {
		return nil, fmt.Errorf("role %q gave it no usable answer (%w). The answers so far are stored for the next run",
			q.Role, failure)
	} else if err != nil {
		return nil, err
	}

	return json.Marshal(reply)
}

func readQuestion(line []byte) (*question, error) {
	q, decoder := &question{Attempts: 1}, json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()

	switch err := decoder.Decode(q); {
	case err != nil:
		return nil, err
	case len(bytes.TrimSpace(line[decoder.InputOffset():])) > 0:
		return nil, errors.New("there is more on its line")
	case len(q.Messages) == 0:
		return nil, errors.New("it has no `messages`")
	case q.MaxTokens < 0:
		return nil, errors.New("`max_output_tokens` is negative")
	case q.Attempts < 1 || q.Attempts > mostAttempts:
		return nil, fmt.Errorf("`attempts` must be from 1 to %d", mostAttempts)
	}

	for i, message := range q.Messages {
		if !slices.Contains([]string{llm.System, llm.User, llm.Assistant}, message.Role) {
			return nil, fmt.Errorf("the `role` of message %d must be system, user or assistant", i)
		}
	}

	return q, nil
}

// put asks with one seed after another, until there is an answer or no attempt is left.
func (q *question) put(ctx context.Context, model llm.Model) (llm.Reply, error) {
	chat := llm.Chat{Temperature: q.Temperature, Seed: q.Seed, MaxTokens: q.MaxTokens}
	if q.Schema != nil {
		chat.Schema = string(*q.Schema)
	}

	for _, message := range q.Messages {
		chat.Messages = append(chat.Messages, llm.Message{Role: message.Role, Content: message.Content})
	}

	for attempt := 1; ; attempt++ {
		reply, err := model.Chat(ctx, chat)
		if attempt == q.Attempts || !mayDiffer(err) {
			return reply, err
		}

		if chat.Seed = new(int64(attempt)); q.Seed != nil {
			*chat.Seed += *q.Seed
		}
	}
}

// mayDiffer reports whether an error is one that another seed might mend. Offline, that seed's answer may be stored.
func mayDiffer(err error) bool {
	failure, ok := errors.AsType[*llm.Failure](err)

	return ok && slices.Contains([]string{llm.BadAnswer, llm.Truncated, llm.Refused, llm.NotCached}, failure.Reason)
}
