package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/rowmill/rowmill/internal/ask"
	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/prices"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/llm"
	"github.com/rowmill/rowmill/specs"
)

// role is one of a spec's models. It lasts as long as the engine, so its budgets hold for a run that starts over.
type role struct {
	*ask.Role

	name   string
	config ask.Config

	// room bounds the questions that are out, over all tasks.
	room *semaphore.Weighted
}

// GatewayConfig returns the settings of a role's gateway.
func GatewayConfig(name string, m specs.Model) gateway.Config {
	config := gateway.Config{
		Role: name, BaseURL: m.BaseURL, Model: m.Model, KeyVariable: m.APIKeyEnv, AnswersAs: m.AnswersAs,
		Concurrency: m.Concurrency, RequestsPerMinute: m.RequestsPerMinute, TokensPerMinute: m.TokensPerMinute,
		MaxCalls: m.MaxCalls, MaxTokens: m.MaxTokens, MaxCost: m.MaxCost,
		Timeout: time.Duration(m.Timeout), Retries: m.Retries, Format: m.ResponseFormat,
	}

	if p := m.Prices; p != nil {
		config.Price = &prices.Price{Input: p.Input, Output: p.Output, Cached: p.Cached}
	}

	return config
}

func (e *Engine) role(name string, m specs.Model) *role {
	if e.roles[name] == nil {
		config := ask.Config{Config: GatewayConfig(name, m), Scope: m.CacheScope}
		asked := ask.NewRole(config, e.answers, e.Asking)

		e.roles[name] = &role{Role: asked, name: name, config: config, room: semaphore.NewWeighted(int64(asked.Room()))}
	}

	return e.roles[name]
}

func (p *planner) Model(option, name string) llm.Model {
	c := p.compiler

	// After a mistake the role has no address, and is never asked.
	settings, known := c.models[name]

	switch {
	case len(c.models) == 0:
		p.Errorf(option, "no role %q; give its base_url and model under `models` at the top of the spec", name)
	case !known:
		p.Errorf(option, "`models` has no role %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(c.models))))
	}

	r := c.engine.role(name, settings)
	if !slices.Contains(p.step.roles, r) {
		p.step.roles = append(p.step.roles, r)
		p.DependsOn(hashOf(r.config.Identity()))
	}

	return r.For(c.engine.accounts.of(p.step.ID, r))
}

// asks reports whether the step uses a model.
func (s *step) asks() bool {
	return len(s.roles) > 0
}

// rolesOf returns those that the steps use, each once.
func rolesOf(steps []*step) (used []*role) {
	for _, s := range steps {
		for _, r := range s.roles {
			if !slices.Contains(used, r) {
				used = append(used, r)
			}
		}
	}

	return used
}

// ready finds a missing key before any work is done.
func (p *Plan) ready() (err error) {
	for _, r := range rolesOf(p.steps) {
		err = errors.Join(err, r.Ready())
	}

	return err
}

// checkRoles warns of a missing key, and of rows that reach a model with their secrets.
func (c *compiler) checkRoles(steps []*step) {
	for _, r := range rolesOf(steps) {
		if err := r.Ready(); err != nil && c.checking {
			c.warnings = append(c.warnings, fmt.Sprintf("a run would stop: %v", err))
		}
	}

	for _, s := range steps {
		if s.asks() && s.output().private && s.above(holdsSecrets) == nil {
			c.warnings = append(c.warnings, s.ID+": its rows are sent to the model before they are redacted")
		}
	}
}

func holdsSecrets(s *step) bool { return s.holdsSecrets }

// closeRoles ends the connections, and tidies the answers that they brought.
func (e *Engine) closeRoles(ctx context.Context) error {
	for _, r := range e.roles {
		r.Close()
	}

	return e.answers.Close(ctx)
}
