package experience

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/curriculum"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/skill"
	"github.com/rowmill/rowmill/internal/stats"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/specs"
)

// SkillCurriculum returns the module that says which skills each stage of a training keeps.
func SkillCurriculum() dag.Module {
	return dag.Module{
		Name:    "skill_curriculum",
		Summary: "Measures how much each skill helps, and keeps the best within a budget that falls to zero.",
		Doc: "Publishes a dataset with a row for each tenant, stage and skill, and passes its input on. A skill's " +
			"`helpfulness` is the share of verified successes with it less that without, on its own kinds of task. A " +
			"skill below 0 is in no stage. `withdraw_skills` takes the skills that a stage does not keep out of runs. " +
			"See [Skill curricula](curriculum.md).",
		Example: "name: curriculum\nskills: [./skills]\nstages: 3",
		Options: func() dag.Options { return &curriculumOptions{Stages: 3} },
	}
}

type curriculumOptions struct {
	Name   string   `spec:"name,required" pattern:"[a-z][a-z0-9_]*" doc:"The dataset to publish."`
	Skills []string `spec:"skills" doc:"Folders with a SKILL.md, folders of those, or single files."`

	Had    specs.Expr `spec:"had" doc:"The names of the skills that a run had. By default, those whose text it has."`
	Random bool       `spec:"random" doc:"Whether chance alone decided which runs had which skills."`

	Group specs.Expr          `spec:"group" doc:"What the trials of a task have in common, instead of task_id."`
	Kind  specs.Expr          `spec:"kind" doc:"The kind of a run's task, within which tasks are compared."`
	Kinds map[string][]string `spec:"kinds" doc:"Each skill's own kinds. By default, those on which a run had it."`

	Stages int `spec:"stages" min:"2" max:"1000" doc:"The number of stages, of which the last keeps no skill."`
	Budget int `spec:"budget" min:"0" max:"1000000" doc:"The most skills in the first stage. By default, all."`
}

func (o *curriculumOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	if err := trajectory.Check(p.Schema(), trajectory.OutcomeColumn, trajectory.OutcomeSourceColumn); err != nil {
		p.Errorf("", "skill_curriculum needs to know how each run ended, and by whose word, but %v", err)
	}

	if len(o.Kinds) > 0 && !o.Kind.Given() {
		p.Errorf("kinds", "`kinds` needs `kind`, which tells the kind of each run's task")
	}

	runs := o.planRuns(p, readSkills(p, o.Skills))

	for _, name := range slices.Sorted(maps.Keys(o.Kinds)) {
		if len(runs.names) > 0 && !slices.Contains(runs.names, name) {
			p.Errorf("kinds."+name, "no skill %q%s", name, suggest.Hint(name, runs.names))
		}
	}

	return &dag.Fit{
		Reads:   runs.reads(),
		Outputs: []dag.FitOutput{{Dataset: o.Name, Purpose: "candidate", Schema: placingTable.Schema()}},
		Run: func(ctx context.Context, in dag.Rows, out dag.Fitted) error {
			tallies, err := runs.tally(ctx, in, out.Warn)
			if err != nil {
				return err
			}

			return o.publish(tallies, runs.names, out)
		},
	}, nil
}

// readSkills reads the option `skills`, on whose texts the step then depends.
func readSkills(p dag.Planner, paths []string) (all []skill.Skill) {
	for i, path := range paths {
		option := fmt.Sprintf("skills.%d", i)

		found, warnings, err := skill.Read(path)
		if err != nil {
			p.Errorf(option, "%v", err)
		}

		for _, warning := range warnings {
			p.Warn(warning)
		}

		for _, s := range found {
			if slices.Contains(skillNames(all), s.Name) {
				p.Errorf(option, "two skills are named %q; leave one out, or change its `name`", s.Name)
			}

			all = append(all, s)
		}
	}

	p.DependsOn(fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", all))))

	return all
}

func skillNames(skills []skill.Skill) (names []string) {
	for _, s := range skills {
		names = append(names, s.Name)
	}

	return names
}

// publish writes each tenant's schedule. Without names, a tenant's skills are those that its own runs had.
func (o *curriculumOptions) publish(tallies map[string]*curriculum.Tally, names []string, out dag.Fitted) error {
	plan := curriculum.NewPlan(o.Stages)
	rows := array.NewRecordBuilder(memory.DefaultAllocator, placingTable.Schema())

	for _, tenant := range slices.Sorted(maps.Keys(tallies)) {
		skills := names
		if len(skills) == 0 {
			skills = tallies[tenant].Skills()
		}

		measured := make([]curriculum.Helpfulness, len(skills))

		for i, name := range skills {
			if measured[i] = tallies[tenant].Measure(name, o.Kinds[name]); measured[i].Comparison == "" {
				out.Warn("`helpfulness` is null for a skill that no task, and no `kind` of task, ran both with and without")
			}
		}

		placings := curriculum.Schedule(measured, cmp.Or(o.Budget, len(skills)), o.Stages)
		plan.Add(tenant, placings)

		for _, placing := range placings {
			placingTable.Append(rows, &placingRow{Placing: placing, tenant: tenant, random: o.Random})
		}
	}

	if !o.Random {
		out.Fact(o.Name, dag.Verdict, "Helpfulness is an association: the skills were not given out at random.")
	}

	text, err := json.Marshal(plan)
	if err != nil {
		return err
	}

	if err := out.Attach(o.Name, curriculum.PlanFile, text); err != nil {
		return err
	}

	return out.WriteRows(o.Name, rows.NewRecordBatch())
}

// placingRow is a row of a curriculum.
type placingRow struct {
	curriculum.Placing

	tenant string
	random bool
}

func (r *placingRow) evidence() string {
	switch {
	case r.Comparison == "":
		return ""
	case r.random:
		return "randomized"
	default:
		return "association"
	}
}

func placingText(name string, of func(*placingRow) string) layout.Field[placingRow] {
	return layout.Derived(name, layout.NullIfZero(layout.Text()), of)
}

func placingCount(name string, of func(*placingRow) int) layout.Field[placingRow] {
	return layout.Derived(name, layout.Int[int](), of)
}

func placingFigure(name string, of func(*placingRow) stats.Number) layout.Field[placingRow] {
	return layout.Derived(name, layout.Optional(layout.Float()), func(r *placingRow) *float64 {
		if !of(r).Finite() {
			return nil
		}

		return new(float64(of(r)))
	})
}

var placingTable = layout.NewTable(
	placingText(trajectory.TenantColumn, func(r *placingRow) string { return r.tenant }),
	placingCount("stage", func(r *placingRow) int { return r.Stage }),
	placingCount("budget", func(r *placingRow) int { return r.Budget }),
	placingCount("rank", func(r *placingRow) int { return r.Rank }),
	placingText("skill", func(r *placingRow) string { return r.Skill }),
	placingText("status", func(r *placingRow) string { return r.Status }),
	placingFigure("helpfulness", func(r *placingRow) stats.Number { return r.Estimate }),
	placingFigure("low", func(r *placingRow) stats.Number { return r.Low }),
	placingFigure("high", func(r *placingRow) stats.Number { return r.High }),
	placingText("evidence", (*placingRow).evidence),
	placingText("comparison", func(r *placingRow) string { return r.Comparison }),
	placingCount("tasks", func(r *placingRow) int { return r.Tasks }),
	placingCount("runs_with", func(r *placingRow) int { return r.RunsWith }),
	placingCount("runs_without", func(r *placingRow) int { return r.RunsWithout }),
	placingCount("runs_unsure", func(r *placingRow) int { return r.RunsUnsure }),
)
