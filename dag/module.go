package dag

import (
	"context"
	"fmt"
	"slices"
)

// ID is the text column that identifies a row. Every schema has it, and it is never null.
const ID = "_id"

// Module is one kind of step: what a spec names under `uses`.
type Module struct {
	// Name is lower case, with underscores between words.
	Name string

	// Summary is one sentence for lists. Doc is Markdown for the reference page, and need not repeat the options.
	Summary string
	Doc     string

	// Example is the YAML of a `with` block that shows ordinary use.
	Example string

	// Inputs says what the steps in `from` mean to the module.
	Inputs Inputs

	// SourceOption makes the input optional. A step that gives the option of this name, such as "path", is a source,
	// as if Inputs were [None].
	SourceOption string

	// Filters says that the module is there to leave rows out. A step that pays a model for rows which it then drops,
	// without reading the answers, gets a warning.
	Filters bool

	// Options returns a pointer to a new struct that holds the defaults. Its tags declare the options: see
	// package specs.
	Options func() Options
}

// Options is a step's `with` block, decoded.
type Options interface {
	// Plan says how the step will run. It reports mistakes in the spec through p and carries on where it can,
	// so that all are found at once; after one, it may return a nil Shape. The error is for everything else, such
	// as a file that cannot be read. Plan calls no model, and writes nothing but a cache of what it fetches.
	Plan(ctx context.Context, p Planner) (Shape, error)
}

// Inputs says how a module takes rows from other steps.
type Inputs int

const (
	// Stacked is one stream of rows: the steps in `from`, one after another, their columns matched by name.
	Stacked Inputs = iota

	// None is for sources.
	None

	// Separate is one table for each step in `from`. The module's shape is a [Whole].
	Separate
)

// Registry is the set of modules that specs may use.
type Registry struct {
	modules []Module
}

// NewRegistry returns a registry of the given modules, in that order. Two of one name are an error.
func NewRegistry(lists ...[]Module) (*Registry, error) {
	r := &Registry{}

	for _, module := range slices.Concat(lists...) {
		if module.Name == "" || module.Options == nil {
			return nil, fmt.Errorf("module %q needs both a Name and Options", module.Name)
		}

		if _, taken := r.Lookup(module.Name); taken {
			return nil, fmt.Errorf("two modules are named %q", module.Name)
		}

		r.modules = append(r.modules, module)
	}

	return r, nil
}

// Lookup returns the module of that name.
func (r *Registry) Lookup(name string) (Module, bool) {
	at := slices.IndexFunc(r.modules, func(m Module) bool { return m.Name == name })
	if at < 0 {
		return Module{}, false
	}

	return r.modules[at], true
}

// Modules returns every module, in the order given.
func (r *Registry) Modules() []Module {
	return slices.Clone(r.modules)
}

// Names returns every module's name, in the order given.
func (r *Registry) Names() []string {
	names := make([]string, len(r.modules))
	for i, module := range r.modules {
		names[i] = module.Name
	}

	return names
}
