package experience

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/curriculum"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// WithdrawSkills returns the module that takes skills out of the contexts of runs.
func WithdrawSkills() dag.Module {
	return dag.Module{
		Name:    "withdraw_skills",
		Summary: "Takes skills out of each trajectory's context, and marks it as edited.",
		Doc: "Removes the skills that a stage of a curriculum does not keep, or without one all of `skills`. Adds " +
			"`withdrawn_skills`, which every export puts into its samples and its card. An edited run loses its " +
			"recorded token ids and log-probs.\n\n" +
			"A run that would keep part of such a skill is dropped as `skill_loaded`, `skill_quoted` or `skill_remains`. " +
			"See [Skill curricula](curriculum.md#withdrawing-skills).",
		Example: "skills: [./skills]\ncurriculum: curriculum\nstage: 2",
		Options: func() dag.Options { return &withdrawOptions{QuoteWords: curriculum.DefaultQuoteWords} },
	}
}

type withdrawOptions struct {
	Skills []string `spec:"skills,required" doc:"Folders with a SKILL.md, folders of those, or single files."`

	Curriculum string `spec:"curriculum" doc:"The dataset of a skill_curriculum step, as NAME or NAME@VERSION."`
	Stage      int    `spec:"stage" min:"0" doc:"The stage of the curriculum, from 1."`

	QuoteWords int `spec:"quote_words" min:"4" max:"64" doc:"How many words of a skill in a row count as part of it."`
}

var withdrawnTable = layout.NewTable(
	layout.Of(trajectory.WithdrawnColumn, layout.List(layout.Text()), func(names *[]string) *[]string { return names }))

const inputColumn = "input"

func (o *withdrawOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	if !trajectory.Is(p.Schema()) {
		p.Errorf("", "withdraw_skills takes trajectories, as assemble and read_chats make them")

		return nil, nil
	}

	skills := readSkills(p, o.Skills)
	w := &withdrawer{stage: o.Stage, names: skillNames(skills), library: curriculum.NewLibrary(skills, o.QuoteWords)}

	if len(o.Skills) == 0 {
		p.Errorf("skills", "`skills` is empty, so nothing could be withdrawn")
	}

	if (o.Curriculum == "") != (o.Stage == 0) {
		p.Errorf("stage", "`curriculum` and `stage`, which counts from 1, go together; without them every skill is withdrawn")
	}

	shape := &dag.Map{Apply: w.apply}
	shape.Schema, shape.Reads = w.planColumns(p)

	if o.Curriculum != "" {
		files := p.Attachments("curriculum", o.Curriculum)
		shape.Prepare = func(ctx context.Context) error { return w.load(ctx, o.Curriculum, files) }
	}

	return shape, nil
}

type withdrawer struct {
	names   []string
	library *curriculum.Library

	// plan is nil where all skills go.
	plan  *curriculum.Plan
	stage int

	// read and edited name columns of trajectories.
	schema       *arrow.Schema
	read, edited []string
}

func (w *withdrawer) planColumns(p dag.Planner) (_ *arrow.Schema, reads []string) {
	present := func(names ...string) []string {
		return slices.DeleteFunc(names, func(name string) bool { return !p.Schema().HasField(name) })
	}

	w.edited = append(present(inputColumn), trajectory.MessagesColumn, trajectory.GapsColumn)
	w.read = present(inputColumn, trajectory.MessagesColumn, trajectory.GapsColumn, trajectory.ToolsColumn,
		trajectory.TenantColumn, trajectory.ContentLevelColumn)

	if err := trajectory.Check(p.Schema(), w.read...); err != nil {
		p.Errorf("", "withdraw_skills cannot read the trajectories: %v", err)
	}

	if err := withdrawnTable.Check(p.Schema(), present(trajectory.WithdrawnColumn)...); err != nil {
		p.Errorf("", "%v; rename it, or remove it with `project`", err)
	}

	for _, field := range messageFields(p.Schema()).Fields() {
		if _, known := messageFields(trajectory.Schema()).FieldIdx(field.Name); !known {
			p.Errorf("", "the messages have a field %q, which would be lost; add it after this step", field.Name)
		}
	}

	_, edited, _ := columns.Pick(trajectory.Schema(), w.edited) // it has them all
	w.schema = columns.Extend(p.Schema(), append(edited.Fields(), withdrawnTable.Schema().Fields()...)...)

	return w.schema, slices.Concat(w.read, present(trajectory.WithdrawnColumn))
}

func messageFields(schema *arrow.Schema) *arrow.StructType {
	return schema.Field(columns.Index(schema, trajectory.MessagesColumn)).Type.(*arrow.ListType).Elem().(*arrow.StructType)
}

// load reads the curriculum, and checks that it has the stage and that no skill that goes lacks its text.
func (w *withdrawer) load(ctx context.Context, ref string, files dag.Attachments) error {
	text, err := files.Read(ctx, curriculum.PlanFile)
	if w.plan = curriculum.NewPlan(0); err == nil {
		err = json.Unmarshal(text, w.plan)
	}

	if err != nil {
		return fmt.Errorf("reading %s as the dataset of a skill_curriculum step: %w", ref, err)
	}

	if w.stage > w.plan.Stages {
		return fmt.Errorf("%s has the stages 1 to %d, and no stage %d", ref, w.plan.Stages, w.stage)
	}

	for _, tenant := range slices.Sorted(maps.Keys(w.plan.Tenants)) {
		last := w.plan.Tenants[tenant]

		for _, name := range slices.Sorted(maps.Keys(last)) {
			if last[name] < w.stage && !slices.Contains(w.names, name) {
				return fmt.Errorf("stage %d of %s withdraws the skill %q, whose text is not in `skills`", w.stage, ref, name)
			}
		}
	}

	return nil
}

func (w *withdrawer) apply(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) {
	finder, runs := w.library.Finder(), trajectory.NewReader(in.Rows(), w.read...)
	readEarlier := withdrawnTable.Reader(in.Rows())

	edited := array.NewRecordBuilder(memory.DefaultAllocator, trajectory.Schema())
	marks := array.NewRecordBuilder(memory.DefaultAllocator, withdrawnTable.Schema())

	for row := range in.Len() {
		t := runs.At(row)

		withdrawn, why := w.withdraw(finder, t)
		if why != nil {
			in.Drop(row, *why)
		}

		var earlier []string

		readEarlier(row, &earlier)
		withdrawn = slices.Compact(slices.Sorted(slices.Values(append(withdrawn, earlier...))))

		trajectory.Append(edited, t)
		withdrawnTable.Append(marks, &withdrawn)
	}

	added, all := columns.ByName(marks.NewRecordBatch()), edited.NewRecordBatch()
	for _, name := range w.edited {
		added[name] = columns.Named(all, name)
	}

	return columns.Assemble(w.schema, in.Rows(), added), nil
}

func (w *withdrawer) withdraw(finder *curriculum.Finder, t *trajectory.Trajectory) ([]string, *dag.Drop) {
	names, known := w.names, true
	if w.plan != nil {
		names, known = w.plan.Withdrawn(t.TenantID, w.stage, w.names)
	}

	switch {
	case !known:
		return nil, &dag.Drop{Reason: "no_curriculum", Detail: "the curriculum was made of no run of its tenant"}
	case len(names) == 0:
		return nil, nil
	case t.Content != "" && t.Content != trajectory.FullContent:
		return nil, &dag.Drop{Reason: "content_withheld", Detail: "its reader's `content` is below full"}
	case trajectory.Misplaced(t.Messages) >= 0:
		return nil, &dag.Drop{Reason: "unreadable", Fault: true, Detail: trajectory.ErrNoTree.Error()}
	}

	withdrawn, obstacle := finder.Withdraw(t, names)
	if obstacle != nil {
		return nil, &dag.Drop{Reason: obstacle.Reason, Detail: obstacle.Detail}
	}

	return withdrawn, nil
}
