package runner

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/engine"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/specs"
)

// judges returns the roles that evaluators ask, as a spec writes them.
func (r *run) judges() object {
	roles := object{}

	for _, e := range r.evaluators {
		if model, found := r.Models[e.Role]; found {
			roles[e.Role] = written(reflect.ValueOf(model))
		}
	}

	return roles
}

// written returns the value of a role, or of one of its keys, as a spec has it.
func written(value reflect.Value) any {
	value = reflect.Indirect(value)

	if duration, is := reflect.TypeAssert[specs.Duration](value); is {
		return duration.String()
	}

	if value.Kind() != reflect.Struct {
		return value.Interface()
	}

	keys := object{}

	for field, member := range value.Fields() {
		if name, required := strings.CutSuffix(field.Tag.Get("spec"), ",required"); required || !member.IsZero() {
			keys[name] = written(member)
		}
	}

	return keys
}

// readyJudges finds a key that is missing before the trials, and not after them.
func (r *run) readyJudges() (err error) {
	for role := range r.judges() {
		err = errors.Join(err, gateway.New(engine.GatewayConfig(role, r.Models[role])).Ready())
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
