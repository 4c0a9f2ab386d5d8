// Package pipelines checks and runs specs. It is what the rowmill command calls, and what a program that brings
// modules of its own calls too:
//
//	registry, err := dag.NewRegistry(modules.All(), sinks.All(), []dag.Module{mine})
//	…
//	record, err := pipelines.Run(ctx, "spec.yaml", pipelines.Config{Modules: registry, Lake: "lake"})
package pipelines

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"time"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/ask"
	"github.com/rowmill/rowmill/internal/engine"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/specs"
)

// Errors that callers may test for, with errors.Is.
var (
	// ErrRefused marks what a rule of the lake does not allow, such as a partial run of a completed window.
	ErrRefused = lake.ErrRefused

	// ErrUnsettled says that the store was lost in the middle of a commit, which may or may not have happened.
	ErrUnsettled = lake.ErrUnsettled

	// ErrUnknown marks the name of a pipeline or a version that the lake does not have.
	ErrUnknown = lake.ErrUnknown
)

// Config says what a spec runs with. Only Modules is required.
type Config struct {
	Modules *dag.Registry

	// Lake is the lake's URL: the path of a folder, or s3://bucket/prefix. The default is "lake".
	Lake string

	// Params replace the defaults of the spec's params.
	Params map[string]string

	// Window, if set, is the time that the run is for, as FROM..TO: 2026-03-01..2026-03-02 is the first of March.
	// Dates, and times without an offset, are in the zone of the spec's schedule, or else in UTC.
	Window string

	// Threads is the most tasks that run at once; the default is one for each core. Memory is the bytes that they
	// share, past which they spill to disk; the default is [DefaultMemory]. Neither changes the output.
	Threads int
	Memory  int64

	// Offline sends no request to a model. A row whose answer the lake lacks is lost, as not_cached.
	Offline bool

	// NoEstimate keeps a check from reading the input to estimate what the models would cost.
	NoEstimate bool

	// Progress, if set, is called as the run goes on, and Spent each second with what its steps have asked of models so
	// far. The calls of both come from one goroutine at a time.
	Progress func(Progress)
	Spent    func([]Spend)

	// Log, if set, is called in the same way with lines in which a step says how it is doing, such as a training's.
	Log func(step, lines string)

	// Started, if set, is called as a run starts, with what its record has by then.
	Started func(Record)

	// repeated says that the spec runs for one window after another, and runsUntil how far the next ones go.
	repeated  bool
	runsUntil time.Time

	// traceless and estimating are for a trial and a check.
	traceless, estimating bool

	// store, if set, is used in place of Lake. Tests put their faults there.
	store lake.Store
}

// Progress says how far a run is.
type Progress struct {
	// Stage counts from 1 to Stages, and Title names the steps in it. The surveys that come first are stage 0.
	Stage, Stages int
	Title         string

	// Done counts the stage's tasks from 0 to Tasks.
	Done, Tasks int
}

// parse reads a spec. Its problems are an error only if they leave nothing to check further.
func parse(file string, config Config) (*specs.Spec, specs.Problems, error) {
	text, err := readSpec(file)
	if err != nil {
		return nil, nil, err
	}

	return parseText(file, text, config)
}

func readSpec(file string) ([]byte, error) {
	text, err := os.ReadFile(file)
	if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, specs.Problems{{Pos: specs.Pos{File: file}, Message: unreadable.Err.Error()}}
	}

	return text, err
}

// parseText is like parse, and uses the file's name only for positions.
func parseText(file string, text []byte, config Config) (*specs.Spec, specs.Problems, error) {
	spec, problems := specs.Parse(file, text, specs.Values{Params: config.Params, Window: config.Window})
	if spec == nil {
		return nil, nil, problems.Err()
	}

	return spec, problems, nil
}

// open opens the lake, and reads its catalog.
func open(ctx context.Context, config Config) (*lake.Lake, *lake.Catalog, error) {
	opened, err := config.openLake(ctx)
	if err != nil {
		return nil, nil, err
	}

	catalog, err := opened.Catalog(ctx)

	return opened, catalog, err
}

func (c Config) openLake(ctx context.Context) (*lake.Lake, error) {
	if c.store != nil {
		return lake.On(ctx, c.store)
	}

	return lake.Open(ctx, cmp.Or(c.Lake, "lake"))
}

// start opens the lake and returns an engine on it, which the caller must close.
func start(ctx context.Context, spec *specs.Spec, config Config) (*engine.Engine, error) {
	if config.Modules == nil {
		return nil, errors.New("pipelines.Config needs Modules")
	}

	opened, catalog, err := open(ctx, config)
	if err != nil {
		return nil, err
	}

	return engine.New(engine.Config{
		Traceless: config.traceless,
		Asking:    config.asking(),
		Registry:  config.Modules,
		Lake:      opened,
		Catalog:   catalog,
		Threads:   cmp.Or(config.Threads, runtime.GOMAXPROCS(0)),
		Memory:    cmp.Or(config.Memory, DefaultMemory()),
		Pipeline:  spec.Name,
		Repeated:  config.repeated,
		RunsUntil: config.runsUntil,
		Window:    lake.Window(windowOf(spec)),
		Log:       config.Log,
		Progress: func(p engine.Progress) {
			if config.Progress != nil {
				config.Progress(Progress(p))
			}
		},
		Spent: func(spends []engine.Spend) {
			if config.Spent != nil {
				config.Spent(spendsOf(spends))
			}
		},
	})
}

func (c Config) asking() ask.Mode {
	switch {
	case c.estimating:
		return ask.Estimating
	case c.Offline:
		return ask.Offline
	default:
		return ask.Online
	}
}
