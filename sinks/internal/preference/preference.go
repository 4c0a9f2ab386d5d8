// Package preference is the sink that exports better and worse replies, as pairs for DPO or with labels for KTO.
package preference

import (
	"cmp"
	"context"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/trials"
	"github.com/rowmill/rowmill/sinks/internal/intake"
	"github.com/rowmill/rowmill/sinks/internal/output"
	"github.com/rowmill/rowmill/specs"
)

// Module returns the sink.
func Module() dag.Module {
	return dag.Module{
		Name:    "preference",
		Summary: "Exports better and worse replies of a task's trials, for DPO or KTO.",
		Doc: "`dpo` pairs two trials of one task that share their messages and tools up to a reply, and part there. " +
			"Trials that part elsewhere are dropped as `no_shared_prefix`, and those that make equal calls as " +
			"`same_action`. `kto` needs no pairs: it labels each reply by its own trial's score.\n\n" +
			"By default a trial's score is its `reward`, else 1 or 0 for a verified success or failure. One without " +
			"is dropped as `no_score`. A reply that its step verdicts do not pass is never chosen or labelled good. " +
			"Besides trajectories, the rows may be plain chats, whose `messages` have just " +
			"`role` and `content`. [Preferences and RL](preferences.md) has the rules and the formats.",
		Example: "name: support_pairs\nformat: dpo\nmargin: 0.5",
		Options: func() dag.Options { return new(defaults()) },
	}
}

type options struct {
	output.Options

	Format string     `spec:"format" enum:"dpo,kto" doc:"Pairs of replies, or replies with labels."`
	Group  specs.Expr `spec:"group" doc:"What the trials of a task have in common within a tenant, instead of task_id."`
	Score  specs.Expr `spec:"score" doc:"How well a trial went: a number, or true or false. Higher is better."`

	Margin   float64 `spec:"margin" min:"0" doc:"For dpo: the least difference of scores in a pair."`
	MaxPairs int     `spec:"max_pairs" min:"1" doc:"For dpo: the most pairs of one task."`

	Threshold float64 `spec:"threshold" doc:"For kto: the least score of a good trial."`
	Turns     string  `spec:"turns" enum:"all,last" doc:"For kto: which replies of a trial are labelled."`

	intake.Judging
	intake.Reading
}

func defaults() options {
	return options{Options: output.For("training"), Format: "dpo", MaxPairs: 16, Threshold: 0.5, Turns: "all"}
}

func (o *options) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	e := &exporter{verdicts: o.PlanVerdicts(p)}
	if e.intake = o.PlanChats(p, "preference", e.verdicts.Needs(p.Schema())...); e.intake == nil {
		return nil, nil
	}

	e.tasks, e.scores = trials.PlanTasks(p, o.Group), trials.PlanScores(p, "score", o.Score)

	if o.Format == "kto" {
		e.format = &kto{threshold: o.Threshold, lastOnly: o.Turns == "last"}
	} else {
		e.format, e.needsTask = &dpo{margin: o.Margin, maxPairs: o.MaxPairs}, true
	}

	if e.needsTask && !e.tasks.Known() {
		p.Errorf("", "pairs are made within a task, and these rows have no task_id; name the task with `group`")
	}

	if option := o.misplaced(); option != "" {
		p.Errorf(option, "%s does nothing in the format %s", option, o.Format)
	}

	sink := o.Sink(dag.JSONL, e.format.schema(e.intake.ProvenanceFields()))
	sink.Keys, sink.WriteGroups, sink.Finish = e.keys, e.write, e.advise
	sink.About = map[string]string{about.Format: "preference/" + o.Format}

	return sink, nil
}

// misplaced names an option of the other format that the spec has changed, if there is one.
func (o *options) misplaced() string {
	usual := defaults()
	name := func(option string, changed bool) string {
		if changed {
			return option
		}

		return ""
	}

	if o.Format == "kto" {
		return cmp.Or(name("margin", o.Margin != usual.Margin), name("max_pairs", o.MaxPairs != usual.MaxPairs))
	}

	return cmp.Or(name("threshold", o.Threshold != usual.Threshold), name("turns", o.Turns != usual.Turns))
}
