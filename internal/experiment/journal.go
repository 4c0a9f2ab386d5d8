package experiment

import (
	"context"
	"fmt"
	"time"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
	"github.com/rowmill/rowmill/internal/compat"
	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/release/lock"
	"github.com/rowmill/rowmill/internal/suggest"
)

// An experiment's journal has its name. It starts with the one registration, and goes on with judgements.
const (
	topic          = "experiment"
	registeredKind = "registered"
	judgedKind     = "judged"
)

// Registration is all that a plan fixes. Judging needs nothing else, so no later change to a file can touch a verdict.
type Registration struct {
	// SHA256 covers what the plan means, and the items and files that it names.
	SHA256 string `json:"plan_sha256"`

	// File and Text are the plan as it was written.
	File string `json:"file"`
	Text string `json:"text"`

	Description string              `json:"description,omitempty"`
	Items       FixedItems          `json:"items"`
	Trials      int                 `json:"trials,omitempty"`
	Arms        map[string]FixedArm `json:"arms"`
	Evaluators  []FixedEvaluator    `json:"evaluators,omitempty"`
	Thresholds  Thresholds          `json:"thresholds"`
}

// FixedItems names a frozen version.
type FixedItems struct {
	Ref           string `json:"ref"`
	Purpose       string `json:"purpose"`
	ContentSHA256 string `json:"content_sha256"`
	Count         int64  `json:"count"`
}

// FixedArm is an arm, with a hash in the place of each file.
type FixedArm struct {
	Model   string `json:"model"`
	Harness string `json:"harness"`

	// PromptSHA256 covers its prompts, if it has any. Files has the hash of each file of a prompt or a command.
	PromptSHA256 string            `json:"prompt_sha256,omitempty"`
	Files        map[string]string `json:"files,omitempty"`

	// Tools are the schemas themselves, if it names any.
	ToolsSHA256 string        `json:"tools_sha256,omitempty"`
	Tools       []compat.Tool `json:"tools,omitempty"`

	Release *FixedRelease `json:"release,omitempty"`

	// Assets are the candidates that it is given, by id.
	Assets []adopted.Fixed `json:"assets,omitempty"`
}

// tools returns nil only if the arm names no file of them.
func (a FixedArm) tools() []compat.Tool {
	if a.ToolsSHA256 == "" {
		return nil
	}

	return append([]compat.Tool{}, a.Tools...)
}

// FixedRelease is the release that an arm stands for.
type FixedRelease struct {
	Agent  string      `json:"agent"`
	Hashes lock.Hashes `json:"hashes"`
}

// FixedEvaluator identifies an evaluator.
type FixedEvaluator struct {
	Name    string `json:"name"`
	Version int    `json:"version"`
	Kind    string `json:"kind"`
	SHA256  string `json:"sha256"`
	Safety  bool   `json:"safety,omitempty"`
}

// Thresholds are a plan's gates, with the defaults filled in.
type Thresholds struct {
	gate.Limits

	// GainWhere and RegressionWhere are conditions on the items, and MetricsOf has each metric's EXPR.
	GainWhere       string            `json:"gain_where,omitempty"`
	RegressionWhere string            `json:"regression_where,omitempty"`
	MetricsOf       map[string]string `json:"metrics_of,omitempty"`
}

// Judgement is what the gates made of one set of results. It names no item.
type Judgement struct {
	Verdict gate.Verdict `json:"verdict"`
	Gates   gate.Gates   `json:"gates"`

	// NotComparable names the model judges that had no valid calibration, if any.
	NotComparable []string `json:"not_comparable,omitempty"`

	// Results is NAME@VERSION. TrialsSHA256 is the same for the same trials in any order and with any other columns.
	Results       string `json:"results"`
	ContentSHA256 string `json:"content_sha256"`
	TrialsSHA256  string `json:"trials_sha256"`

	// Trials is the plan's number, or else the results' own.
	Trials int `json:"trials"`
}

// Judged is a judgement in its journal.
type Judged struct {
	// Number counts the experiment's judgements from 1.
	Number int `json:"judgement"`
	Judgement

	By string    `json:"judged_by"`
	At time.Time `json:"judged_at"`

	// Entry is its place in the lake's log, and so orders it among those of all experiments.
	Entry int `json:"-"`
}

// Experiment is what the lake has under one name.
type Experiment struct {
	Name string `json:"name"`
	Registration

	By string    `json:"registered_by"`
	At time.Time `json:"registered_at"`

	// Judgements has one for each set of results, oldest first.
	Judgements []Judged `json:"judgements"`

	event *lake.Event
}

// Entry returns the place of its registration in the lake's log.
func (e *Experiment) Entry() int { return e.event.Entry }

// Latest returns the judgement that counts, or nil if there is none yet.
func (e *Experiment) Latest() *Judged {
	if len(e.Judgements) == 0 {
		return nil
	}

	return &e.Judgements[len(e.Judgements)-1]
}

// ArmNames is [Plan.ArmNames].
func (r *Registration) ArmNames() []string { return armOrder(r.Arms) }

// Registered returns the experiment with a name, or [lake.ErrUnknown].
func Registered(ctx context.Context, catalog *lake.Catalog, name string) (*Experiment, error) {
	if found, err := find(ctx, catalog, name); found != nil || err != nil {
		return found, err
	}

	all, err := All(ctx, catalog)
	if err != nil {
		return nil, err
	}

	names := make([]string, len(all))
	for i, e := range all {
		names[i] = e.Name
	}

	return nil, fmt.Errorf("%w registered experiment %q%s", lake.ErrUnknown, name, suggest.Hint(name, names))
}

// find is [Registered], but returns nil for a name that is not.
func find(ctx context.Context, catalog *lake.Catalog, name string) (*Experiment, error) {
	found, err := replay(ctx, catalog, name)
	if err != nil || len(found) == 0 || found[0].Name != name {
		return nil, err
	}

	return found[0], nil
}

// All returns every experiment, by name.
func All(ctx context.Context, catalog *lake.Catalog) ([]*Experiment, error) {
	return replay(ctx, catalog, "")
}

func replay(ctx context.Context, catalog *lake.Catalog, name string) ([]*Experiment, error) {
	events, err := catalog.Events(ctx, lake.Journal{Topic: topic, Name: name})
	if err != nil {
		return nil, err
	}

	all := []*Experiment{}

	for _, event := range events {
		switch begun := len(all) > 0 && all[len(all)-1].Name == event.Name; {
		case event.Kind == registeredKind && !begun:
			e := &Experiment{Name: event.Name, By: event.By, At: event.At, Judgements: []Judged{}, event: event}
			all, err = append(all, e), event.Decode(&e.Registration)
		case event.Kind == judgedKind && begun:
			e := all[len(all)-1]
			e.Judgements = append(e.Judgements,
				Judged{Number: len(e.Judgements) + 1, By: event.By, At: event.At, Entry: event.Entry})
			err = event.Decode(&e.Latest().Judgement)
		default:
			err = event.Unknown()
		}

		if err != nil {
			return nil, err
		}
	}

	return all, nil
}

func newEvent(name, kind string, body any) lake.NewEvent {
	return lake.NewEvent{Journal: lake.Journal{Topic: topic, Name: name}, Kind: kind, Body: body}
}
