// Package adhoc runs a pipeline that a command has put together, whose steps may be functions of the command's own.
package adhoc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/specs"
)

// Spec has the keys of a spec's file. No text in it refers to a param.
type Spec struct {
	Name   string
	Models map[string]specs.Model
	Steps  []Step

	// Blame is the file that a mistake is said to be in, where it has no place in a file of the user's.
	Blame string
}

// Step uses a registered module, or else Plan as a module of that name.
type Step struct {
	ID   string         `json:"id,omitempty"`
	Uses string         `json:"uses"`
	From []string       `json:"from,omitempty"`
	With map[string]any `json:"with,omitempty"`

	// Plan is as in [dag.Options]. It must tell the planner of all that its result depends on. It is a source in the
	// first step, and can ask for the table of the step that With names as "side".
	Plan func(dag.Planner) (dag.Shape, error) `json:"-"`
}

type options struct {
	Side specs.StepRef `spec:"side" doc:"A side input."`

	plan func(dag.Planner) (dag.Shape, error)
}

func (o *options) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) { return o.plan(p) }

// Run is as [pipelines.Run].
func Run(ctx context.Context, config pipelines.Config, spec Spec) (*pipelines.Record, error) {
	return apply(ctx, pipelines.Run, config, spec)
}

// Check is as [pipelines.Check].
func Check(ctx context.Context, config pipelines.Config, spec Spec) (*pipelines.Plan, error) {
	return apply(ctx, pipelines.Check, config, spec)
}

// Try is as [pipelines.Try].
func Try(ctx context.Context, config pipelines.Config, spec Spec, limit int64) (*pipelines.Trial, error) {
	return apply(ctx, func(ctx context.Context, file string, config pipelines.Config) (*pipelines.Trial, error) {
		return pipelines.Try(ctx, file, config, limit)
	}, config, spec)
}

func apply[T any](
	ctx context.Context, do func(context.Context, string, pipelines.Config) (*T, error),
	config pipelines.Config, spec Spec,
) (*T, error) {
	folder, err := os.MkdirTemp("", "rowmill-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)

	file := filepath.Join(folder, spec.Name+".json")
	if err := spec.write(file); err != nil {
		return nil, err
	}

	if config.Modules, err = dag.NewRegistry(config.Modules.Modules(), spec.modules()); err != nil {
		return nil, err
	}

	result, err := do(ctx, file, config)

	problems, _ := errors.AsType[specs.Problems](err)
	for i := range problems {
		if problems[i].File == file {
			problems[i].Pos = specs.Pos{File: spec.Blame}
		}
	}

	return result, err
}

func (s Spec) modules() (own []dag.Module) {
	for i, step := range s.Steps {
		if step.Plan == nil {
			continue
		}

		module := dag.Module{Name: step.Uses, Options: func() dag.Options { return &options{plan: step.Plan} }}
		if i == 0 {
			module.Inputs = dag.None
		}

		own = append(own, module)
	}

	return own
}

func (s Spec) write(file string) error {
	models := map[string]any{}
	for name, model := range s.Models {
		models[name] = Keys(model)
	}

	text, err := json.Marshal(map[string]any{"name": s.Name, "models": models, "steps": s.Steps})
	if err != nil {
		return err
	}

	return os.WriteFile(file, bytes.ReplaceAll(text, []byte("${"), []byte("$${")), 0o600)
}

// Keys returns a struct with `spec` tags, such as a role, as a file would have it.
func Keys(of any) map[string]any {
	keys, _ := written(reflect.ValueOf(of)).(map[string]any)

	return keys
}

// written returns a role, or a value in one, as a spec would have it.
func written(v reflect.Value) any {
	if duration, is := reflect.TypeAssert[specs.Duration](v); is {
		return duration.String()
	}

	if value, is := reflect.TypeAssert[specs.JSON](v); is {
		return json.RawMessage(value.Text)
	}

	if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
		return v.Interface()
	}

	keys := map[string]any{}

	for i := range v.NumField() {
		name, _, required := strings.Cut(v.Type().Field(i).Tag.Get("spec"), ",")
		if required || !v.Field(i).IsZero() {
			keys[name] = written(v.Field(i))
		}
	}

	return keys
}
