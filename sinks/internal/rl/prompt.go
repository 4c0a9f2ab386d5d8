package rl

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/counted"
	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/trials"
	"github.com/rowmill/rowmill/sinks/internal/intake"
)

// prompt is what a trial's model read before it first wrote.
type prompt struct {
	intake.Row

	// at is the row's position in its batch.
	at   int
	task trials.Task

	messages []*trajectory.Message
	tools    string

	// size is about the bytes of both.
	size int64

	// hash covers the messages and the tools, and truth is the encoding of the ground truth.
	hash, truth string
}

func (p *prompt) key() []byte { return p.task.Key(p.hash) }

// find fills in the messages, the tools and the hash, or says why the trial has no prompt.
func (p *prompt) find() *dag.Drop {
	end, why := p.end()
	if why != nil {
		return why
	}

	for at := &end; at != nil; at = p.Messages[*at].Parent {
		m := &p.Messages[*at]
		if m.Parent != nil && (*m.Parent < 0 || *m.Parent >= *at) {
			return intake.Fault(trajectory.ErrNoTree.Error())
		}

		if why := unfit(m, *at); why != nil {
			return why
		}

		p.messages = append(p.messages, m)
	}

	slices.Reverse(p.messages)

	text := counted.Append(nil, p.tools)
	for _, m := range p.messages {
		text = counted.Append(counted.Append(text, message.TemplateRole(m)), m.Content)
	}

	sum := sha256.Sum256(text)
	p.hash, p.size = string(sum[:]), int64(len(text))

	return nil
}

// end sets the tools, and returns the position of the prompt's last message. A chat with no reply is all prompt.
func (p *prompt) end() (int, *dag.Drop) {
	none := func(detail string) (int, *dag.Drop) { return 0, &dag.Drop{Reason: noPrompt, Detail: detail} }

	at := slices.IndexFunc(p.Messages, func(m trajectory.Message) bool { return m.Generated })
	if at < 0 {
		if p.setTools(p.Tools); len(p.Messages) == 0 || p.Messages[len(p.Messages)-1].Role == trajectory.Assistant {
			return none("it has no generated message, and does not end on a request")
		}

		return len(p.Messages) - 1, nil
	}

	reply := &p.Messages[at]
	p.setTools(cmp.Or(reply.Tools, p.Tools))

	switch {
	case reply.Parent == nil:
		return none("nothing stands before its first generated message")
	case *reply.Parent < 0 || *reply.Parent >= at:
		return 0, intake.Fault(trajectory.ErrNoTree.Error())
	case reply.Incomplete:
		return none("its first generated message was not recorded whole with its context")
	default:
		return *reply.Parent, nil
	}
}

func (p *prompt) setTools(tools string) { p.tools = jsontext.Compact(cmp.Or(tools, "[]")) }

// unfit says why a message cannot be part of a prompt. verl reads a shard without its card, so the messages must be
// structs, and a key that only some of them had would be null in the rest. Stock templates fail on that.
func unfit(m *trajectory.Message, at int) *dag.Drop {
	drop := func(reason, cause string) *dag.Drop {
		return &dag.Drop{Reason: reason, Detail: fmt.Sprintf("message %d %s", at, cause)}
	}

	switch {
	case m.Incomplete:
		return drop(noPrompt, "was not recorded whole")
	case !message.HasKnownRole(m):
		return drop(intake.UnsupportedTurns, "has a role other than system, user and assistant")
	case m.Role == trajectory.Tool || len(m.Calls) > 0:
		return drop(intake.UnsupportedTurns, "is a call or a result")
	case m.Reasoning != "" || m.Name != "":
		return drop(intake.UnsupportedTurns, "has reasoning or a name")
	default:
		return nil
	}
}
