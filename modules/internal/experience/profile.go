package experience

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/profile"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/specs"
)

// Profile returns the module that distils users' preferences.
func Profile() dag.Module {
	return dag.Module{
		Name:    "profile",
		Summary: "Distils each user's preferences from what they said, what a model infers, and what they keep doing.",
		Doc: "It takes trajectories, the rows of `read_profiles` and any table of settings, all in `from`, and makes " +
			"one row for each piece of evidence, with its `status`. Explicit statements outrank inferences, which " +
			"outrank habits. Values of equal rank are a conflict, which waits for `rowmill profile confirm` and " +
			"overwrites nothing. See [Profiles](profiles.md).",
		Example: "preferences:\n  seat:\n    values: [window, aisle]\n" +
			"    said: {pattern: '(?i)I prefer (?:an? |the )?(window|aisle)'}\n" +
			"    habit: \"[json_extract_string(c.arguments, 'seat') for c in tool_calls]\"",
		Options: func() dag.Options { return &profileOptions{MinRuns: 3, MinShare: 0.6, MinConfidence: 0.7} },
	}
}

type profileOptions struct {
	Preferences map[string]preferenceOptions `spec:"preferences,required" doc:"What is to be learnt, by key."`
	Settings    *settingsOptions             `spec:"settings" doc:"How to read the rows that are no trajectories."`

	MinRuns  int     `spec:"min_runs" min:"2" doc:"In how many runs a value must occur to be a habit."`
	MinShare float64 `spec:"min_share" min:"0" max:"1" doc:"And in what share of the user's runs that have any value."`

	Model         string  `spec:"model" doc:"A role in models, which is asked what it infers from each run."`
	MinConfidence float64 `spec:"min_confidence" min:"0" max:"1" doc:"What the model is less sure of is dropped."`
	TrustQuotes   bool    `spec:"trust_quotes" doc:"Count what the model finds as explicit, if it quotes the user."`
}

type preferenceOptions struct {
	Description string        `spec:"description" doc:"What it means, for the model."`
	Values      []string      `spec:"values" doc:"All that it can be. By default, any short text."`
	Said        []saidOptions `spec:"said" doc:"How to find it in the user's own messages."`
	Habit       specs.Expr    `spec:"habit" doc:"Its value in a run, a list of values, or null."`
}

type saidOptions struct {
	Pattern string     `spec:"pattern" doc:"A regular expression. Of two that overlap, the earlier in the list counts."`
	Value   string     `spec:"value" doc:"What a match means. By default, its first group."`
	Expr    specs.Expr `spec:"expr" doc:"Instead of a pattern: the value or null, from a message as the column text."`
}

type settingsOptions struct {
	Key   specs.Expr `spec:"key,required" doc:"Which preference the user has set."`
	Value specs.Expr `spec:"value,required" doc:"What to."`
	At    specs.Expr `spec:"at" doc:"When, as a timestamp."`
}

func (o *profileOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	if !o.takes(p) {
		return nil, nil
	}

	w := &observer{preferences: map[string]profile.Preference{}, trustQuotes: o.TrustQuotes, least: o.MinConfidence}
	thresholds := map[string]profile.Threshold{}

	for _, key := range slices.Sorted(maps.Keys(o.Preferences)) {
		given := o.Preferences[key]
		if len(given.Said) == 0 && !given.Habit.Given() && o.Model == "" && o.Settings == nil {
			p.Errorf("preferences."+key, "nothing can find %s; give it said or habit, or the step a model or settings", key)
		}

		given.bind(p, key, w)
		thresholds[key] = profile.Threshold{Runs: o.MinRuns, Share: o.MinShare}
	}

	if o.Settings != nil {
		w.settings = o.Settings.bind(p)
	}

	var chain dag.Chain

	if o.Model != "" {
		w.inferrer = newInferrer(p, o.Model, w.preferences)
		chain = append(chain, w.inferrer.shape())
	} else if o.TrustQuotes {
		p.Errorf("trust_quotes", "there are no quotes to trust without a model")
	}

	return append(chain,
		&dag.Expand{Schema: profile.Records().Schema(), Reads: w.reads(), Apply: w.apply},
		&dag.Group{Schema: profile.Observations().Schema(), Keys: usersOfRecords, Reduce: profiler(thresholds).reduce},
	), nil
}

// takes reports whether the rows have the columns that are needed, and records it if not.
func (o *profileOptions) takes(p dag.Planner) bool {
	if !p.Schema().HasField(profile.ObservationColumn) {
		p.Warn("no read_profiles is in `from`, so the profiles start empty at each run, and no decision counts")
	}

	// Its rows would be of no user, or of the user with the same id and no tenant.
	for _, name := range columns.Names(p.Schema()) {
		if lower := strings.ToLower(name); name != lower && slices.Contains(ownerColumns(), lower) {
			p.Errorf("", "rename the column %q to %s, which says whose a row is", name, lower)
		}
	}

	needed := []string{trajectory.IDColumn}

	switch {
	case !p.Schema().HasField(profile.UserColumn):
		p.Errorf("", "the rows have no %s; give them one with `extend`", profile.UserColumn)

		return false
	case !p.Schema().HasField(trajectory.IDColumn) && o.Settings != nil:
		return true
	case o.Model != "" || slices.ContainsFunc(slices.Collect(maps.Values(o.Preferences)), preferenceOptions.isSaid):
		needed = append(needed, profile.WordsColumns()...)
	}

	err := trajectory.Check(p.Schema(), needed...)
	if err != nil {
		p.Errorf("", "profile takes trajectories, as assemble and read_chats make them: %v", err)
	}

	return err == nil
}

func (o preferenceOptions) isSaid() bool { return len(o.Said) > 0 }

// bind adds a preference to those that the observer looks for.
func (o preferenceOptions) bind(p dag.Planner, key string, w *observer) {
	option, preference := "preferences."+key, profile.Preference{Description: o.Description, Values: o.Values}

	if key == "" {
		p.Errorf("preferences", "a preference needs a name")
	}

	for i, value := range o.Values {
		if first, _ := preference.Accept(value); first != value || profile.Alike(value, "") {
			p.Errorf(fmt.Sprint(option, ".values.", i), "%q is empty, or cannot be told from an earlier value", value)
		}
	}

	for i, said := range o.Said {
		switch option := fmt.Sprint(option, ".said.", i); {
		case said.Expr.Given() == (said.Pattern != "") || said.Expr.Given() && said.Value != "":
			p.Errorf(option, "give either a pattern, with or without a value, or an expr")
		case said.Expr.Given():
			w.stated = append(w.stated, keyedExpr{key, p.ScopeOf(messageSchema()).Text(said.Expr)})
		default:
			preference.Patterns = append(preference.Patterns, said.compile(p, option, preference))
		}
	}

	if o.Habit.Given() {
		habit := p.Expr(o.Habit)
		if list, is := habit.Type().(*arrow.ListType); arrow.IsNested(habit.Type().ID()) &&
			(!is || arrow.IsNested(list.Elem().ID())) {
			p.Errorf(option+".habit", "a habit is a plain value or a list of such, not %s", columns.TypeName(habit.Type()))
		}

		w.habits = append(w.habits, keyedExpr{key, habit})
	}

	w.preferences[key] = preference
}

func (o saidOptions) compile(p dag.Planner, option string, preference profile.Preference) profile.Pattern {
	pattern, err := regexp.Compile(o.Pattern)

	switch _, fits := preference.Accept(o.Value); {
	case err != nil:
		p.Errorf(option+".pattern", "%v", err)
	case pattern.MatchString(""):
		p.Errorf(option+".pattern", "the pattern %q matches an empty text, and so any message", o.Pattern)
	case o.Value == "" && pattern.NumSubexp() == 0:
		p.Errorf(option+".pattern", "the pattern needs a group in brackets, or a value beside it")
	case o.Value != "" && !fits:
		p.Errorf(option+".value", "%q is not a value that this preference can have", o.Value)
	}

	return profile.Pattern{Regexp: pattern, Value: o.Value}
}

func (o *settingsOptions) bind(p dag.Planner) *settings {
	s := &settings{key: p.Text(o.Key), value: p.Text(o.Value)}

	if o.At.Given() {
		if s.at = p.Expr(o.At); s.at.Type().ID() != arrow.TIMESTAMP && s.at.Type().ID() != arrow.NULL {
			p.Errorf("settings.at", "it is %s, and must be a timestamp; add ::TIMESTAMPTZ", columns.TypeName(s.at.Type()))
		}
	}

	return s
}

func usersOfRecords(_ context.Context, in dag.Batch) ([][]byte, error) {
	keys, read := make([][]byte, in.Len()), profile.Records().Reader(in.Rows())

	for row := range keys {
		var record profile.Record

		read(row, &record)
		keys[row] = []byte(record.User().Key())
	}

	return keys, nil
}

// profiler brings a user's records together, under the thresholds of the habits.
type profiler map[string]profile.Threshold

func (thresholds profiler) reduce(_ context.Context, group dag.Members, out *array.RecordBuilder) error {
	var (
		observations []*profile.Observation
		decisions    []*profile.Decision
	)

	records, read := make([]profile.Record, group.Len()), profile.Records().Reader(group.Rows())

	for row := range records {
		if read(row, &records[row]); records[row].Decision != nil {
			decisions = append(decisions, records[row].Decision)
			group.Drop(row, dag.Drop{Reason: "decision_applied"})
		} else {
			observations = append(observations, records[row].Observation)
		}
	}

	ledger, err := profile.NewLedger(records[0].User(), observations, decisions)
	if err != nil {
		return err
	}

	ledger.TakeIn(thresholds)

	table, kept := profile.Observations(), map[*profile.Observation]bool{}

	for _, o := range ledger.Observations {
		if kept[o] = true; o.Status == profile.InConflict {
			group.Warn("some preferences wait for confirmation; `rowmill profile conflicts` lists them")
		}

		table.Append(out, o)
	}

	for row, record := range records {
		if record.Observation != nil && !kept[record.Observation] {
			group.Drop(row, dag.Drop{Reason: "known_evidence"})
		}
	}

	return nil
}
