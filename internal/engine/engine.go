// Package engine plans a spec's steps as stages, and runs the stages as keyed tasks. It knows no module by name.
//
// Compile turns each step into operators, one for each shape that its module plans, and fuses the operators into
// stages. Execute cuts each stage into tasks and runs those that the lake has no result for. docs/architecture.md
// explains the design.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/ask"
	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/piped"
	"github.com/rowmill/rowmill/internal/shuffle"
	"github.com/rowmill/rowmill/specs"
)

// Config is what the engine works with. No result depends on Threads or Memory.
type Config struct {
	Registry *dag.Registry
	Lake     *lake.Lake
	Catalog  *lake.Catalog
	Threads  int
	Memory   int64

	// Pipeline and Window say whose rows the outputs are. The window may be zero.
	Pipeline string
	Window   lake.Window

	// Repeated says that the spec runs for one window after another, which a pipe could feed only once.
	Repeated bool

	// RunsUntil, if set, says that the windows from this one's end up to then are about to run too.
	RunsUntil time.Time

	// Traceless sends all that would be written to the lake to a temporary folder, but for the answers of models.
	// Nothing can then be published.
	Traceless bool

	// Asking says whether requests go out to models.
	Asking ask.Mode

	// Progress, Spent and Log, if set, are called from one goroutine at a time.
	Progress func(Progress)
	Spent    func([]Spend)
	Log      func(step, lines string)
}

// Engine compiles and executes specs.
type Engine struct {
	Config

	scratch string
	pipes   piped.Set

	// sql evaluates expressions. Each query has a DuckDB of its own, with its own memory limit.
	sql     *duck.DB
	queries []io.Closer

	answers  *ask.Memory
	roles    map[string]*role
	accounts accounts
	parking  *semaphore.Weighted

	// storing counts the tasks that have given up their threads while their files reach the disk.
	storing *semaphore.Weighted

	reporting sync.Mutex
}

// leastTaskMemory is about what a task needs for its batches and a Parquet row group. A memory limit that cannot
// give each thread this much runs fewer at once.
const leastTaskMemory = 96 << 20

// New returns an engine, which the caller must Close.
func New(config Config) (*Engine, error) {
	scratch, err := os.MkdirTemp("", "rowmill-")
	if err != nil {
		return nil, fmt.Errorf("making a temporary folder: %w", err)
	}

	config.Threads = max(1, min(config.Threads, int(config.Memory/leastTaskMemory)))
	sql := duck.New(duck.Config{Scratch: scratch, Memory: config.Memory / 2})

	e := &Engine{Config: config, scratch: scratch, sql: sql, roles: map[string]*role{}, parking: newParking(config.Memory)}

	// On one thread, each task ends before the next begins, so that a run can be repeated step for step.
	if e.storing = semaphore.NewWeighted(0); e.Threads > 1 {
		e.storing = semaphore.NewWeighted(int64(e.Threads))
	}

	if e.answers = ask.NewMemory(answers.Open(e.Lake)); e.Traceless {
		e.Lake = e.Lake.Overlaid(filepath.Join(scratch, "lake"))
	}

	return e, nil
}

// Close removes the engine's temporary files, and merges the answers that it has stored.
func (e *Engine) Close(ctx context.Context) error {
	err := errors.Join(e.closeRoles(ctx), e.sql.Close())
	for _, db := range e.queries {
		err = errors.Join(err, db.Close())
	}

	return errors.Join(err, e.pipes.Close(), os.RemoveAll(e.scratch))
}

// taskMemory is one task's share of the limit.
func (e *Engine) taskMemory() int64 {
	return e.Memory / int64(e.Threads)
}

// newSorter returns a sorter for a task, which the caller must Close.
func (e *Engine) newSorter() *shuffle.Sorter {
	return shuffle.NewSorter(e.scratch, e.taskMemory()/4)
}

// Plan is a spec that is ready to execute.
type Plan struct {
	// Warnings are about things that are allowed, but are probably not meant.
	Warnings []string

	// Reads lists the versions of datasets that it reads.
	Reads []*lake.Version

	// Guards are the conditions under which its outputs may be published.
	Guards []lake.Guard

	// Lineage says where its rows get their ids, and Erasure is the last that it heeds. A check has neither.
	Lineage *lake.Lineage
	Erasure lake.Erasure

	// Input is as in [lake.Segment].
	Input string

	// consults lists the versions that it only looks rows up in. Nothing is made of them, so they make nothing partial.
	consults []*lake.Version

	steps  []*step  // in the spec's order
	stages []*stage // each after those that it reads from
}

// Compile plans a spec. Mistakes in it come back as specs.Problems, together with those that parsing found.
func (e *Engine) Compile(ctx context.Context, spec *specs.Spec, found specs.Problems) (*Plan, error) {
	c := &compiler{engine: e, surveys: newSurveys(everything), problems: slices.Clone(found)}

	return c.compile(ctx, spec)
}

// Check is like Compile, but surveys only as much of the input as it takes to find every column that the spec
// names. Its plan can be described, not executed.
func (e *Engine) Check(ctx context.Context, spec *specs.Spec, found specs.Problems) (*Plan, error) {
	for surveys := newSurveys(e.Threads); ; surveys.widen() {
		c := &compiler{engine: e, surveys: surveys, problems: slices.Clone(found), checking: true}

		plan, err := c.compile(ctx, spec)
		if !surveys.worthWidening() || ctx.Err() != nil {
			return plan, err
		}
	}
}

func (c *compiler) compile(ctx context.Context, spec *specs.Spec) (*Plan, error) {
	c.window, c.models = spec.Window, spec.Models
	steps := c.resolve(spec)
	ordered := c.order(steps)

	for _, s := range ordered {
		if err := c.plan(ctx, s); err != nil {
			return nil, err
		}

		s.derive()
	}

	c.checkWindow(spec, steps)
	c.checkPurposes(ordered)

	if err := cmp.Or(c.checkSinks(ctx, ordered), c.settleIndexes(ctx, ordered), c.problems.Err()); err != nil {
		return nil, err
	}

	c.warnOfWaste(ordered)
	c.warnOfOlderFiles(ordered)

	if c.rewrite != nil {
		if ordered = c.rewrite(ordered); len(c.problems) > 0 {
			return nil, c.problems.Err()
		}
	}

	markNeeds(ordered)
	c.checkRoles(ordered)

	stages := fuse(ordered)
	markKept(ordered)

	c.warnings = append(c.warnings, unusedSteps(steps)...)

	plan := &Plan{
		Warnings: c.warnings, Reads: c.reads, Guards: c.guards, consults: c.consults, steps: steps, stages: stages,
		Input: inputOf(spec, steps),
	}

	return plan, c.heedErasures(ctx, plan, ordered)
}

// compiler holds the state of one attempt at planning.
type compiler struct {
	engine   *Engine
	checking bool
	window   specs.Window
	models   map[string]specs.Model
	surveys  *surveys
	problems specs.Problems
	warnings []string
	reads    []*lake.Version
	consults []*lake.Version
	guards   []lake.Guard

	// planned has the steps that have had their turn, with or without success.
	planned []*step

	// rewrite, if set, changes the planned steps, and returns those that are to run.
	rewrite func(ordered []*step) []*step

	// absent has those of the problems which say that an input cannot be had.
	absent specs.Problems
}
