package experience

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/curriculum"
	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/skill"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/trials"
)

// skillRuns reads rows as runs that had some skills.
type skillRuns struct {
	tasks trials.Tasks

	// names are those of the option `skills`. Where had is nil, the library finds them in the columns that are searched.
	names     []string
	had, kind dag.Expr
	library   *curriculum.Library
	searched  []string
}

func (o *curriculumOptions) planRuns(p dag.Planner, skills []skill.Skill) *skillRuns {
	r := &skillRuns{
		tasks: trials.PlanTasks(p, o.Group), names: skillNames(skills),
		searched: []string{trajectory.OutcomeColumn, trajectory.OutcomeSourceColumn},
	}

	if o.Kind.Given() {
		r.kind = p.Text(o.Kind)
	}

	switch {
	case o.Had.Given():
		r.had = p.Text(o.Had)
	case len(o.Skills) == 0:
		p.Errorf("", "skill_curriculum needs `skills`, whose texts it then finds in the runs, or `had`")
	case !trajectory.Is(p.Schema()):
		p.Errorf("had", "these rows have no message tree to find the skills in, so `had` must name those of each run")
	default:
		r.library = curriculum.NewLibrary(skills, curriculum.DefaultQuoteWords)
		r.searched = append(r.searched, trajectory.MessagesColumn)

		if p.Schema().HasField(trajectory.ContentLevelColumn) {
			r.searched = append(r.searched, trajectory.ContentLevelColumn)
		}
	}

	return r
}

func (r *skillRuns) reads() []string {
	return slices.Concat(r.searched, r.tasks.Columns(), trials.ColumnsOf(r.had, r.kind), []string{dag.ID})
}

// skillCensus is what has been counted so far.
type skillCensus struct {
	tallies                                 map[string]*curriculum.Tally
	redacted, unverified, untold, strangers int
}

// tally counts the runs of each tenant, and warns of those that it leaves out.
func (r *skillRuns) tally(ctx context.Context, in dag.Rows, warn func(string)) (map[string]*curriculum.Tally, error) {
	c := &skillCensus{tallies: map[string]*curriculum.Tally{}}
	err := in.Scan(ctx, func(rows arrow.RecordBatch) error { return r.count(ctx, rows, c) })

	if c.redacted > 0 {
		warn(fmt.Sprintf("runs whose tenant_id was redacted could be anyone's, and count for none (runs: %d)", c.redacted))
	}

	if c.unverified > 0 {
		warn(fmt.Sprintf("runs without a verified success or failure count for no skill (runs: %d)", c.unverified))
	}

	if c.untold > 0 {
		warn(fmt.Sprintf("runs whose `had` is null count for no skill; give [] for one that had none (runs: %d)", c.untold))
	}

	if c.strangers > 0 {
		warn(fmt.Sprintf("`had` names skills that are not in `skills`, and these get no rows (runs: %d)", c.strangers))
	}

	return c.tallies, err
}

func (r *skillRuns) count(ctx context.Context, rows arrow.RecordBatch, c *skillCensus) error {
	taskAt, taskErr := r.tasks.Eval(ctx, rows)
	kindAt, kindErr := trials.Texts(ctx, r.kind, rows)
	skillsAt, skillsErr := r.open(ctx, rows)

	if err := errors.Join(taskErr, kindErr, skillsErr); err != nil {
		return err
	}

	runs, ids := trajectory.NewReader(rows, r.searched...), columns.Named(rows, dag.ID)

	for row := range int(rows.NumRows()) {
		t, task := runs.At(row), taskAt(row)
		if redact.Marked(task.Tenant) {
			c.redacted++

			continue
		}

		if c.tallies[task.Tenant] == nil {
			c.tallies[strings.Clone(task.Tenant)] = &curriculum.Tally{}
		}

		if !t.Verified() && !t.VerifiedFailure() {
			c.unverified++

			continue
		}

		id := columns.IDText(ids, row)
		run := curriculum.Run{Task: string(task.Key(id)), Kind: strings.Clone(kindAt(row)), Succeeded: t.Verified()}

		switch told, err := skillsAt(row, t, &run); {
		case err != nil:
			return fmt.Errorf("row %q: %w", id, err)
		case !told:
			c.untold++
		default:
			c.tallies[task.Tenant].Add(run)
		}

		if len(r.names) > 0 && slices.ContainsFunc(run.Had, r.lacks) {
			c.strangers++
		}
	}

	return nil
}

func (r *skillRuns) lacks(name string) bool { return !slices.Contains(r.names, name) }

// skillTeller fills in the skills of a row's run, or reports that nothing tells them.
type skillTeller func(row int, t *trajectory.Trajectory, run *curriculum.Run) (bool, error)

func (r *skillRuns) open(ctx context.Context, rows arrow.RecordBatch) (skillTeller, error) {
	if r.had == nil {
		finder := r.library.Finder()

		return func(_ int, t *trajectory.Trajectory, run *curriculum.Run) (bool, error) {
			run.Had, run.Unsure = finder.Had(t)

			return true, nil
		}, nil
	}

	values, err := r.had.Eval(ctx, rows)

	return func(row int, _ *trajectory.Trajectory, run *curriculum.Run) (_ bool, err error) {
		if values.IsNull(row) {
			return false, nil
		}

		run.Had, err = parseSkillNames(strings.Clone(values.(*array.String).Value(row)))

		return true, err
	}, err
}

// parseSkillNames reads a JSON list of names, or names with commas between them.
func parseSkillNames(text string) (names []string, _ error) {
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, "[") && !strings.HasPrefix(text, "{") {
		names = strings.Split(text, ",")
	} else if json.Unmarshal([]byte(text), &names) != nil {
		return nil, errors.New("`had` must be a list of names, the JSON of one, or names with commas between them")
	}

	for i := range names {
		names[i] = strings.TrimSpace(names[i])
	}

	slices.Sort(names)

	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" }), nil
}
