package safeppo

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/ppo"
	"github.com/rowmill/rowmill/internal/program"
	"github.com/rowmill/rowmill/specs"
)

type environment struct {
	Command   []string `spec:"command,required" doc:"The program and its arguments, as a list. No shell reads them."`
	Variables []string `spec:"variables" pattern:"[A-Za-z_][A-Za-z0-9_]*" doc:"The names of further variables to pass on."`
	Roles     []string `spec:"roles" doc:"The roles of the spec's models that it may ask."`

	Timeout       specs.Duration `spec:"timeout" doc:"How long one answer may take. By default, 1m."`
	RewardVersion string         `spec:"reward_version" doc:"What the rollouts have as that. By default, env."`
	Discard       bool           `spec:"discard_rollouts" doc:"Whether to do without NAME_rollouts."`
}

func (e *environment) plan(p dag.Planner) {
	switch _, err := exec.LookPath(e.Command[0]); {
	case err != nil && strings.ContainsRune(e.Command[0], ' '):
		p.Errorf("env.command", "no program %q; write the program and each argument as an item of a list", e.Command[0])
	case err != nil:
		p.Errorf("env.command", "%v", program.AbsentError("cannot run the environment: "+err.Error()))
	}

	for _, err := range program.Unset(e.Variables) {
		p.Errorf("env.variables", "%v", err)
	}

	// Nothing tells all that a program reads, so its work is never used again.
	p.DependsOn(rand.Text())
}

func (e *environment) command(space ppo.Space, costs int) ppo.Command {
	return ppo.Command{
		Argv: e.Command, Variables: program.Environment(e.Variables),
		Timeout: cmp.Or(time.Duration(e.Timeout), time.Minute), Space: space, Costs: costs,
	}
}

func (t *trainer) fromEnv(ctx context.Context, c ppo.Config, start *policy.Policy, out dag.Fitted) (*training, error) {
	space := ppo.Space{Actions: t.actions(), Continuous: t.continuous}
	if space.Actions == 0 {
		space.Actions = start.Actions
	}

	record, err := t.record(start, space.Actions, nil, nil)
	if err != nil {
		return nil, err
	}

	record.RewardVersion = cmp.Or(t.Env.RewardVersion, "env")

	command := t.Env.command(space, len(c.Limits))
	command.Ask = func(line []byte) ([]byte, error) { return t.roles.answer(ctx, line) }

	process, err := command.Start(ctx)
	if err != nil {
		return nil, err
	}
	defer process.Close()

	done := &training{Record: record, basis: measured}
	rows := array.NewRecordBuilder(memory.DefaultAllocator, rolloutSchema(t.continuous))
	keep := &keeper{trainer: t, training: done, out: out, rows: rows}
	defer keep.settle()

	if report := t.reporter(out, record.CostNames); report != nil {
		c.Report = func(point ppo.Point) {
			keep.settle()
			report(point)
		}
	}

	if done.Result, err = ppo.Online(ctx, c, process, space, *t.TotalSteps, keep.add); err != nil || t.Env.Discard {
		return done, err
	}

	keep.settle()
	out.Fact(t.Name, about.BuiltOn, t.rollouts())

	if err := keep.flush(); err != nil {
		return nil, err
	}

	return done, keep.writing.Wait()
}

// The positions of the columns of collected rollouts.
const (
	idAt = iota
	episodeAt
	stepAt
	obsAt
	maskAt
	actionAt
	actionNameAt
	logprobAt
	rewardAt
	costsAt
	costNamesAt
	terminatedAt
	truncatedAt
	nextObsAt
	versionAt
)

func rolloutSchema(continuous bool) *arrow.Schema {
	t, floats := columnTypes(), columns.ListOf(arrow.PrimitiveTypes.Float32)

	action := t.count
	if continuous {
		action = floats
	}

	return arrow.NewSchema([]arrow.Field{
		idAt:         columns.Field(dag.ID, t.text),
		episodeAt:    columns.Field(policy.EpisodeColumn, t.text),
		stepAt:       columns.Field(policy.StepColumn, t.count),
		obsAt:        columns.Field(policy.ObsColumn, floats),
		maskAt:       columns.Field(policy.MaskColumn, columns.ListOf(t.flag)),
		actionAt:     columns.Field(policy.ActionColumn, action),
		actionNameAt: columns.Field(policy.ActionNameColumn, t.text),
		logprobAt:    columns.Field(policy.LogprobColumn, t.number),
		rewardAt:     columns.Field(policy.RewardColumn, t.number),
		costsAt:      columns.Field(policy.CostsColumn, columns.ListOf(t.number)),
		costNamesAt:  columns.Field(policy.CostNamesColumn, columns.ListOf(t.text)),
		terminatedAt: columns.Field(policy.TerminatedColumn, t.flag),
		truncatedAt:  columns.Field(policy.TruncatedColumn, t.flag),
		nextObsAt:    columns.Field(policy.NextObsColumn, floats),
		versionAt:    columns.Field(policy.VersionColumn, t.text),
	}, nil)
}

// keeper counts the episodes that are collected, and publishes their steps.
type keeper struct {
	trainer  *trainer
	training *training
	out      dag.Fitted

	episode string
	step    int

	rows  *array.RecordBuilder
	bytes int

	// writing has one batch at most. It goes on beside the collection, which leaves a core idle.
	writing errgroup.Group
}

func (k *keeper) add(s ppo.Step) error {
	const floatBytes, otherBytes = 4, 100

	if k.step == 0 {
		k.episode = fmt.Sprintf("%s-%d-%d", k.trainer.Name, k.trainer.Seed, k.training.episodes)
		k.training.Trained = append(k.training.Trained, policy.HashOf("", k.episode))
		k.training.episodes++
	}

	if !k.trainer.Env.Discard {
		k.append(s)
		k.bytes += otherBytes + floatBytes*(len(s.Obs)+len(s.Action))
	}

	if k.step++; s.Terminated || s.Truncated {
		k.step = 0
	}

	if k.bytes < dag.BatchBytes {
		return nil
	}

	return k.flush()
}

func (k *keeper) append(s ppo.Step) {
	column, name := k.rows.Field, ""

	if k.trainer.continuous {
		policy.AppendList(column(actionAt), s.Action)
	} else {
		column(actionAt).(*array.Int64Builder).Append(int64(s.Action[0]))
		name = k.training.ActionName(int(s.Action[0]))
	}

	if !s.Truncated {
		s.Next = nil
	}

	policy.AppendName(column(idAt), fmt.Sprint(k.episode, ":", k.step))
	policy.AppendName(column(episodeAt), k.episode)
	column(stepAt).(*array.Int64Builder).Append(int64(k.step))
	policy.AppendList(column(obsAt), s.Obs)
	policy.AppendList(column(maskAt), s.Mask)
	policy.AppendName(column(actionNameAt), name)
	column(logprobAt).(*array.Float64Builder).Append(s.LogProb)
	column(rewardAt).(*array.Float64Builder).Append(s.Reward)
	policy.AppendList(column(costsAt), append([]float64{}, s.Costs...))
	policy.AppendList(column(costNamesAt), k.training.CostNames)
	column(terminatedAt).(*array.BooleanBuilder).Append(s.Terminated)
	column(truncatedAt).(*array.BooleanBuilder).Append(s.Truncated)
	policy.AppendList(column(nextObsAt), s.Next)
	policy.AppendName(column(versionAt), k.training.RewardVersion)
}

func (k *keeper) flush() error {
	if err := k.writing.Wait(); err != nil {
		return err
	}

	rows := k.rows.NewRecordBatch()
	k.bytes = 0
	k.writing.Go(func() error { return k.out.WriteRows(k.trainer.rollouts(), rows) })

	return nil
}

// settle must come before any other call of out. An error is kept for the next flush.
func (k *keeper) settle() { _ = k.writing.Wait() }
