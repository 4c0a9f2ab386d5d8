// Package experiment fixes the plan of an experiment before it has results, and then judges results by that plan.
// Both go into the experiment's journal. Running the arms is left to the package runner.
package experiment

import (
	"errors"
	"io/fs"
	"maps"
	"regexp"
	"slices"

	"github.com/rowmill/rowmill/internal/arm"
	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/textfile"
	"github.com/rowmill/rowmill/specs"
)

// The arms that every plan has, and that the gates compare.
const (
	Baseline  = "baseline"
	Candidate = "candidate"
)

// Plan is an experiment as its file has it. Its paths start at the working directory.
type Plan struct {
	Name        string `spec:"name,required" pattern:"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}" doc:"What the lake calls it."`
	Description string `spec:"description" doc:"What was changed, and why."`
	Items       string `spec:"items,required" doc:"A frozen version with item_id, as NAME@VERSION."`

	// Trials is 0 if the plan leaves it open.
	Trials int `spec:"trials" min:"1" max:"1000" doc:"How often each arm tries each item."`

	Arms       map[string]Arm         `spec:"arms,required" doc:"baseline and candidate, and optionally the two between."`
	Evaluators []string               `spec:"evaluators" doc:"The files of those that give the verdicts."`
	Models     map[string]specs.Model `spec:"models" doc:"Roles for the arms and the judges, as in a spec."`
	Gates      Gates                  `spec:"gates" doc:"The thresholds."`
	MaxUses    int                    `spec:"max_uses" min:"1" max:"10" doc:"A lower limit on uses of validation items."`

	// File is what the plan was read from.
	File string

	text     []byte
	document *specs.Document
}

// Arm is one version of an agent.
type Arm struct {
	Model   string   `spec:"model,required" doc:"A label for its model."`
	Harness string   `spec:"harness,required" doc:"A label for everything else."`
	Tools   []string `spec:"tools" doc:"Files with the schemas of its tools and actions."`
	Release string   `spec:"release" doc:"The release that it is: a file, or AGENT@NUMBER."`
	Assets  []string `spec:"assets" doc:"Candidates that it is given, each as DATASET@VERSION:ASSET."`

	arm.Spec
}

// Gates are the thresholds as a plan has them.
type Gates struct {
	Gain struct {
		Min   float64    `spec:"min" min:"-1" max:"1" doc:"What the change in the pass rate must be above."`
		Where specs.Expr `spec:"where" doc:"The items that should gain. By default, all."`
	} `spec:"gain" doc:"The candidate must pass more often."`

	Regression struct {
		Margin float64    `spec:"margin" min:"0" max:"1" doc:"What a fall in the pass rate must be below."`
		Where  specs.Expr `spec:"where" doc:"The items that must not get worse. By default, all."`
	} `spec:"regression" doc:"The candidate must not pass much less often."`

	Budget struct {
		MaxCostPerSuccess *float64 `spec:"max_cost_per_success" min:"0" doc:"All cost over all successes."`
		MaxP95MS          *float64 `spec:"max_p95_ms" min:"0" doc:"The time within which 95% of trials end."`
		MaxTimeoutRate    *float64 `spec:"max_timeout_rate" min:"0" max:"1" doc:"The share of trials that time out."`
		MaxRetryRate      *float64 `spec:"max_retry_rate" min:"0" max:"1" doc:"The share of trials with a retry."`

		Metrics map[string]Metric `spec:"metrics" doc:"Further limits, by name."`
	} `spec:"budget" doc:"What the candidate may cost."`
}

// Metric is a limit on a statistic of the candidate's results.
type Metric struct {
	Of        specs.Expr `spec:"of,required" doc:"A trial's value: a number, or for share a condition."`
	Statistic string     `spec:"statistic,required" enum:"share,mean,p50,p95,p99,max" doc:"What is taken of those."`
	Min       *float64   `spec:"min" doc:"The least that it may be."`
	Max       *float64   `spec:"max" doc:"The most that it may be."`
}

// Load reads a plan. Whatever is wrong with the file comes as [specs.Problems].
func Load(file string) (*Plan, error) {
	text, err := textfile.Read(file)
	if err != nil {
		return nil, specs.Problems{{Pos: specs.Pos{File: file}, Message: "cannot read the plan: " + causeOf(err)}}
	}

	return Parse(file, text)
}

// Parse is [Load] for a text in UTF-8 that is at hand. It opens none of the files that the plan names.
func Parse(file string, text []byte) (*Plan, error) {
	p := &Plan{File: file, text: text}
	p.Gates.Regression.Margin = gate.DefaultMargin

	var problems specs.Problems
	if p.document, problems = specs.ParseDocument(file, text, "a plan", p); len(problems) > 0 {
		return nil, problems
	}

	p.checkArms(&problems)
	p.checkMetrics(&problems)

	if len(problems) > 0 {
		return nil, problems
	}

	return p, nil
}

// Locate returns where a key is written, given its path, such as "arms.candidate.tools".
func (p *Plan) Locate(key string) specs.Pos { return p.document.Locate(key) }

// ArmNames returns the baseline, then any other arms by name, and last the candidate.
func (p *Plan) ArmNames() []string { return armOrder(p.Arms) }

func armOrder[T any](arms map[string]T) []string {
	between := slices.DeleteFunc(slices.Sorted(maps.Keys(arms)), func(name string) bool {
		return name == Baseline || name == Candidate
	})

	return slices.Concat([]string{Baseline}, between, []string{Candidate})
}

var plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

const plainNameRule = "up to 64 letters, digits, _, . and -"

func (p *Plan) checkArms(problems *specs.Problems) {
	for _, name := range slices.Sorted(maps.Keys(p.Arms)) {
		if !plainName.MatchString(name) {
			problems.Addf(p.Locate("arms."+name), "an arm's name is %s, not %q", plainNameRule, name)
		}

		written := p.Arms[name]
		for _, mistake := range written.Check(p.Models) {
			problems.Addf(p.Locate("arms."+name+"."+mistake.Key), "%s", mistake.Message)
		}

		if written.Role != "" && len(written.Assets) > 0 {
			problems.Addf(p.Locate("arms."+name+".assets"), "an arm with a `role` calls no tools, so nothing could show "+
				"that it used `assets`; give it a `command` or a `url`")
		}
	}

	old, hasOld := p.Arms[Baseline]
	changed, hasChanged := p.Arms[Candidate]

	switch {
	case !hasOld || !hasChanged:
		problems.Addf(p.Locate("arms"), "the gates compare two arms, which must be named %s and %s", Baseline, Candidate)
	case len(p.Arms) == 2:
	case len(p.Arms) != 4 || old.Model == changed.Model || old.Harness == changed.Harness:
		problems.Addf(p.Locate("arms"), "a plan has two arms, or four: a baseline and a candidate that differ in both "+
			"model and harness, and an arm for each change alone")
	default:
		for _, wanted := range []Arm{
			{Model: changed.Model, Harness: old.Harness}, {Model: old.Model, Harness: changed.Harness},
		} {
			if !slices.ContainsFunc(slices.Collect(maps.Values(p.Arms)), wanted.labelledAs) {
				problems.Addf(p.Locate("arms"), "of four arms, one must have the model %q and the harness %q",
					wanted.Model, wanted.Harness)
			}
		}
	}
}

func (a *Arm) labelledAs(other Arm) bool { return a.Model == other.Model && a.Harness == other.Harness }

func (p *Plan) checkMetrics(problems *specs.Problems) {
	for _, name := range slices.Sorted(maps.Keys(p.Gates.Budget.Metrics)) {
		switch m, at := p.Gates.Budget.Metrics[name], p.Locate("gates.budget.metrics."+name); {
		case !plainName.MatchString(name):
			problems.Addf(at, "a metric's name is %s, not %q", plainNameRule, name)
		case gate.IsBuiltIn(name):
			problems.Addf(at, "the budget has a limit named %s of its own; set max_%[1]s, or choose another name", name)
		case m.Min == nil && m.Max == nil:
			problems.Addf(at, "the metric %s needs a min or a max", name)
		case m.Min != nil && m.Max != nil && *m.Min > *m.Max:
			problems.Addf(at, "the metric %s has a min above its max", name)
		}
	}
}

// causeOf returns what went wrong with a file, without its name.
func causeOf(err error) string {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}

	return err.Error()
}
