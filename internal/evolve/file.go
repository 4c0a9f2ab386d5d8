// Package evolve runs a search for better prompts or routines against a lake: it tries candidates through the
// experiment runner, keeps to one budget of calls, and publishes the lineage. The method is in the package search.
//
// Every answer and outcome is stored as it comes, so a run resumes by searching again from the start.
package evolve

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/arm"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/evolve/search"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/internal/textfile"
	"github.com/rowmill/rowmill/specs"
)

// The components of a role.
const (
	promptKey = "prompt"
	systemKey = "system"
)

// File is an evolution as its file has it. Its paths start at the working directory.
type File struct {
	Name    string `spec:"name,required" pattern:"[A-Za-z][A-Za-z0-9_-]{0,49}" doc:"What the lake calls it."`
	Items   string `spec:"items,required" doc:"A frozen version of tuning items, as NAME@VERSION."`
	HeldOut string `spec:"held_out" doc:"The items for the winner's plan. No model sees them."`
	Trials  int    `spec:"trials" min:"1" max:"1000" doc:"How often a candidate tries an item."`

	Evaluators []string               `spec:"evaluators,required" doc:"The files of those that give the verdicts."`
	Models     map[string]specs.Model `spec:"models,required" doc:"Roles for the arm, the judges and the rewriter."`
	Arm        arm.Spec               `spec:"arm,required" doc:"The agent, with the texts to start from."`
	Evolve     []string               `spec:"evolve,required" doc:"What is rewritten: prompt, system, or names in texts."`

	Rewriter struct {
		Role        string   `spec:"role,required" doc:"The role in models that rewrites."`
		Temperature *float64 `spec:"temperature" min:"0" doc:"By default, the gateway's."`
		MaxTokens   int      `spec:"max_tokens" min:"1" doc:"The most tokens in an answer."`
	} `spec:"rewriter,required" doc:"The model that reads failures and rewrites a component."`

	MaxCalls  int64  `spec:"max_calls,required" min:"1" doc:"The most requests and trials, over all runs."`
	MaxChars  int    `spec:"max_chars" min:"1" doc:"The longest that a rewritten text may be."`
	Selection string `spec:"selection" enum:"pareto,ucb" doc:"How parents are chosen."`
	Seed      int64  `spec:"seed" doc:"Another seed makes other draws."`

	document   *specs.Document
	evaluators []*evaluator.Evaluator

	// start has the text of each component.
	start search.Texts
}

// Load reads an evolution, with its evaluators and its components. Whatever is wrong comes as [specs.Problems].
func Load(file string) (*File, error) {
	text, err := textfile.Read(file)
	if err != nil {
		return nil, specs.Problems{{Pos: specs.Pos{File: file}, Message: "cannot read the evolution: " + err.Error()}}
	}

	f := &File{Trials: 1, Selection: search.Pareto}

	var problems specs.Problems
	if f.document, problems = specs.ParseDocument(file, text, "an evolution", f); len(problems) > 0 {
		return nil, problems
	}

	if f.checkArm(&problems); len(problems) == 0 {
		f.readComponents(&problems)
	}

	f.checkModels(&problems)
	f.loadEvaluators(&problems)

	if len(problems) > 0 {
		return nil, problems
	}

	return f, nil
}

func (f *File) at(key string) specs.Pos { return f.document.Locate(key) }

func (f *File) problem(key, format string, args ...any) error {
	return specs.Problems{{Pos: f.at(key), Message: fmt.Sprintf(format, args...)}}
}

func (f *File) checkArm(problems *specs.Problems) {
	if !f.Arm.Runnable() {
		problems.Addf(f.at("arm"), "the arm needs a `role`, a `command` or a `url`")
	}

	for _, mistake := range f.Arm.Check(f.Models) {
		problems.Addf(f.at("arm."+mistake.Key), "%s", mistake.Message)
	}
}

func (f *File) checkModels(problems *specs.Problems) {
	roles := slices.Sorted(maps.Keys(f.Models))
	if role := f.Rewriter.Role; !slices.Contains(roles, role) {
		problems.Addf(f.at("rewriter.role"), "`models` has no role %q%s", role, suggest.Hint(role, roles))
	}

	for _, role := range roles {
		if m := f.Models[role]; m.MaxCalls != nil || m.MaxTokens != nil || m.MaxCost != nil {
			problems.Addf(f.at("models."+role), "a role's own budget would start afresh with each batch of trials; "+
				"remove it, as the evolution's `max_calls` covers all roles")
		}
	}
}

func (f *File) loadEvaluators(problems *specs.Problems) {
	if len(f.Evaluators) == 0 {
		problems.Addf(f.at("evaluators"), "name at least one evaluator to give the verdicts")
	}

	for i, file := range f.Evaluators {
		at := f.at(fmt.Sprint("evaluators.", i))

		e, err := evaluator.Load(file)

		switch inside, located := errors.AsType[specs.Problems](err); {
		case located:
			*problems = append(*problems, inside...)
		case err != nil:
			problems.Addf(at, "%v", err)
		case e.Kind == evaluator.Human:
			problems.Addf(at, "an evolution cannot wait for reviews; add %s to the winner's plan instead", e.Name)
		default:
			f.evaluators = append(f.evaluators, e)
		}
	}
}

// source is where a component's text is written: in the evolution's file, or in one of its own.
type source struct{ text, file string }

func (f *File) sources() map[string]source {
	all := map[string]source{}
	for name, file := range f.Arm.Texts {
		all[name] = source{file: file}
	}

	if f.Arm.Role != "" {
		all[promptKey], all[systemKey] = source{f.Arm.Prompt, f.Arm.PromptFile}, source{f.Arm.System, f.Arm.SystemFile}
	}

	return all
}

// A component's name becomes that of a file.
var componentName = regexp.MustCompile(`^[a-z0-9_-]{1,64}$`)

func (f *File) readComponents(problems *specs.Problems) {
	if len(f.Evolve) == 0 {
		problems.Addf(f.at("evolve"), "name at least one component to rewrite")
	}

	sources, longest := f.sources(), 0
	f.start = search.Texts{}

	for i, name := range f.Evolve {
		from, found := sources[name]
		_, twice := f.start[name]

		var err error

		switch {
		case !found:
			err = fmt.Errorf("the arm has no component %q%s; a role has prompt and system, and any other arm those in its "+
				"`texts`", name, suggest.Hint(name, slices.Sorted(maps.Keys(sources))))
		case twice:
			err = fmt.Errorf("%s is named twice", name)
		case !componentName.MatchString(name):
			err = fmt.Errorf("a component's name is up to 64 small letters, digits, _ and -, not %q", name)
		case from.file != "":
			from.text, err = arm.ReadText(from.file)
		}

		if err != nil {
			problems.Addf(f.at(fmt.Sprint("evolve.", i)), "%v", err)
		}

		f.start[name], longest = from.text, max(longest, utf8.RuneCountInString(from.text))
	}

	const usualChars = 4000

	f.MaxChars = cmp.Or(f.MaxChars, max(usualChars, 2*longest))
}

func (f *File) components() (all []search.Component) {
	for _, name := range f.Evolve {
		all = append(all, search.Component{Name: name, Template: f.Arm.Role != ""})
	}

	return all
}

// armWith returns the arm with each component taken from a file.
func (f *File) armWith(fileOf func(component string) string) arm.Spec {
	s := f.Arm
	s.Texts = maps.Clone(s.Texts)

	for _, name := range f.Evolve {
		switch {
		case s.Role == "":
			s.Texts[name] = fileOf(name)
		case name == promptKey:
			s.Prompt, s.PromptFile = "", fileOf(name)
		default:
			s.System, s.SystemFile = "", fileOf(name)
		}
	}

	return s
}

// dataset names that of the lineage.
func (f *File) dataset() string {
	return strings.ToLower(strings.ReplaceAll(f.Name, "-", "_")) + "_lineage"
}

// callsPerTask is what trying a task takes if each judge is asked once and nothing is repeated.
func (f *File) callsPerTask() int64 {
	calls := 1

	for _, e := range f.evaluators {
		if e.AsksModel() {
			calls++
		}
	}

	return int64(calls * f.Trials)
}
