package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/rowmill/rowmill/internal/engine"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/specs"
)

// judges returns the roles that evaluators ask.
func (r *run) judges() map[string]specs.Model {
	roles := map[string]specs.Model{}

	for _, e := range r.evaluators {
		if model, found := r.Models[e.Role]; found {
			roles[e.Role] = model
		}
	}

	return roles
}

// readyJudges finds a key that is missing before the trials, and not after them.
func (r *run) readyJudges() (err error) {
	for role, model := range r.judges() {
		err = errors.Join(err, gateway.New(engine.GatewayConfig(role, model)).Ready())
	}

	return err
}

// reviews returns the version that holds reviewers' decisions, or nothing if none can count.
func (r *run) reviews(ctx context.Context) (string, error) {
	isHuman := func(e *evaluator.Evaluator) bool { return e.Kind == evaluator.Human }
	if r.Reviews == "" || !slices.ContainsFunc(r.evaluators, isHuman) {
		return "", nil
	}

	switch version, err := r.catalog.Find(ctx, r.Reviews); {
	case errors.Is(err, lake.ErrUnknown):
		return "", nil
	case err != nil:
		return "", err
	default:
		return version.Ref(), nil
	}
}
