package arm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/internal/toll"
	"github.com/rowmill/rowmill/llm"
)

// What holds where a [Spec] does not say.
const (
	defaultTimeout     = 10 * time.Minute
	defaultConcurrency = 4
)

// Setting is what an arm is opened in.
type Setting struct {
	// Dir is where relative paths start, and where a command runs.
	Dir string

	// Items are the columns of the items.
	Items *arrow.Schema

	// Roles are shared by the arms, and so are their limits and budgets.
	Roles map[string]*gateway.Client
}

// Arm is an agent that is ready for trials. It is safe for many goroutines.
type Arm struct {
	agent       agent
	secrets     *secrets
	concurrency int
	texts       map[string]string
}

// agent is one kind of arm. Its errors are those of [Arm.Try].
type agent interface {
	try(ctx context.Context, request Request) (*Reply, error)
}

// Open readies a [Spec.Runnable] arm that has passed [Spec.Check]. It sends nothing and starts nothing. An error that
// is a [Mistake] is in the spec; any other says what this machine lacks.
func Open(s *Spec, in Setting) (*Arm, error) {
	for _, name := range s.Columns {
		if columns.Index(in.Items, name) < 0 {
			return nil, Mistake{"columns", fmt.Sprintf("the items have no column %q%s", name,
				suggest.Hint(name, columns.Names(in.Items)))}
		}
	}

	a := &Arm{secrets: newSecrets(s), concurrency: cmp.Or(s.Concurrency, defaultConcurrency)}
	timeout := cmp.Or(time.Duration(s.Timeout), defaultTimeout)

	var err error
	if a.texts, err = s.readTexts(in.Dir); err != nil {
		return nil, err
	}

	switch {
	case s.Role != "":
		a.agent, err = openRole(s, in, timeout)
	case s.URL != "":
		a.agent, err = openEndpoint(s, timeout, a.secrets)
	case len(s.Command) > 0:
		a.agent, err = openCommand(s, in.Dir, timeout, a.secrets)
	default:
		err = Mistake{roleKey, "it has no `role`, `command` or `url`, so it cannot be run"}
	}

	return a, err
}

// Concurrency is how many trials the arm may be given at once. Its caller keeps to that.
func (a *Arm) Concurrency() int { return a.concurrency }

// Try runs one trial, and returns its reply without credentials. What the agent does wrong is in the reply.
//
// An error means that there is no result. A [*Skipped] costs this trial alone. Any other would meet every trial, and
// must stop the run: to count it against the arm would make its rival look good.
func (a *Arm) Try(ctx context.Context, request Request) (*Reply, error) {
	if err := a.pay(ctx); err != nil {
		return nil, err
	}

	request.texts = a.texts
	reply, err := a.agent.try(ctx, request)

	// A trial that was cut short from outside has not failed.
	if ctx.Err() != nil && (err != nil || reply.Failure != nil) {
		return nil, context.Cause(ctx)
	}

	if err != nil {
		return nil, err
	}

	a.secrets.removeFrom(reply)

	return reply, nil
}

// pay counts a trial as one call, unless it is a role's, whose gateway counts each request.
func (a *Arm) pay(ctx context.Context) error {
	if _, isRole := a.agent.(*role); isRole {
		return nil
	}

	err := toll.Of(ctx).Pay(ctx)
	if refused, is := errors.AsType[*llm.Failure](err); is {
		return &Skipped{refused.Reason, refused.Detail}
	}

	return err
}

// Redact returns a text without credentials, the arm's own among them.
func (a *Arm) Redact(text string) string { return a.secrets.without(text) }

// Skipped says that a trial could not be had, through no fault of the agent. It may be tried again.
type Skipped struct { //nolint:errname // It is the reason of a drop.
	// Reason is a word for counting. Detail is a sentence that quotes no item.
	Reason, Detail string
}

func (s *Skipped) Error() string { return s.Detail }
