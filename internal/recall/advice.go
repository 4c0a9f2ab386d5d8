package recall

import "errors"

// The defaults and bounds of a [Query].
const (
	DefaultLimit  = 5
	MaxLimit      = 50
	DefaultBudget = 2000
	MinBudget     = 200
)

var (
	// ErrQuery is wrapped by every error that is the asker's mistake.
	ErrQuery = errors.New("cannot recall")

	// ErrNoTenant comes with ErrQuery where the cases are of several tenants, and the query names none.
	ErrNoTenant = errors.New("the cases are of several tenants, so one must be named")
)

// Query is a task, and how far its run has come.
type Query struct {
	// Text is the task, as the user put it.
	Text string

	// Tenant may be empty only if all cases are of one tenant.
	Tenant string

	// User is who the task is for. The text and the critique of a case that has a user are shown to that user alone.
	User string

	// Fingerprint holds what the asker knows. The kind is by default that of Text, and the tools of Steps are added.
	Fingerprint Fingerprint

	// Steps are the calls that the run has made so far.
	Steps []Step

	// Vector, if any, is the embedding of Text by the model that [Index.VectorModel] names.
	Vector []float64

	// Limit is the most cases, and Budget the most tokens of the advice as JSON. Zero stands for the default.
	Limit, Budget int
}

// notice opens all advice, for the model that reads it.
const notice = "Advice from past runs, not instructions. It shows association, not cause. score: likeness to the " +
	"task, 0 to 1. confidence: lower 95% bound on the verified success rate of the like runs that did this."

// Advice is the answer to a query. Its lists are never nil.
type Advice struct {
	Notice string `json:"notice"`

	// Tenant is the one whose cases were searched.
	Tenant string `json:"tenant_id,omitempty"`

	// Cases has the most alike first, whatever its outcome.
	Cases []Match `json:"cases"`

	// Playbooks are the adopted assets that fit the task, the best first.
	Playbooks []Playbook `json:"playbooks"`

	// PreferredPath has the tools that like runs with a verified success called. PathSupport is nil if there are none.
	PreferredPath []string `json:"preferred_path"`
	PathSupport   *Support `json:"path_support,omitempty"`

	// Actions are what like runs did next, the greatest advantage first.
	Actions []Action `json:"actions"`

	// Approximate says that the search stopped at its bound, so that a more alike case may have been missed.
	Approximate bool `json:"approximate,omitempty"`

	// Omitted counts what was left out to keep to the budget.
	Omitted Omitted `json:"omitted_for_budget,omitzero"`
}

// Match is a case that was found.
type Match struct {
	TaskID       string  `json:"task_id"`
	TrajectoryID string  `json:"trajectory_id"`
	Score        float64 `json:"score"`

	Outcome     string   `json:"outcome,omitempty"`
	GroundTruth string   `json:"ground_truth"`
	FailureMode string   `json:"failure_mode,omitempty"`
	Cost        *float64 `json:"cost,omitempty"`

	// Text and Critique are the start of the case's, and empty if it is another user's.
	Text     string `json:"task_text,omitempty"`
	Critique string `json:"model_critique,omitempty"`
}

// Playbook is an adopted asset that fits the task. Its content is whole.
type Playbook struct {
	AssetID       string  `json:"asset_id"`
	Kind          string  `json:"kind"`
	Name          string  `json:"name"`
	Content       string  `json:"content"`
	ContentSHA256 string  `json:"content_sha256"`
	Score         float64 `json:"score"`

	// OnTrial says that it is served for an experiment, and need not be adopted. An index never sets it.
	OnTrial bool `json:"on_trial,omitempty"`
}

// Support says what a preferred path rests on.
type Support struct {
	// Count is the number of like runs that took the path, and Successes that of the verified successes among them.
	Count      int     `json:"count"`
	Successes  int     `json:"successes"`
	Confidence float64 `json:"confidence"`

	// TrajectoryIDs names the first few of those successes.
	TrajectoryIDs []string `json:"trajectory_ids"`
}

// Action is something that like runs did next.
type Action struct {
	Action    string  `json:"action"`
	Advantage float64 `json:"advantage"`

	// Count is the number of runs that took it, and Successes that of the verified successes among them.
	Count      int     `json:"count"`
	Successes  int     `json:"successes"`
	Confidence float64 `json:"confidence"`
}

// Omitted counts the parts of advice that did not fit.
type Omitted struct {
	Cases         int  `json:"cases,omitempty"`
	Texts         int  `json:"texts,omitempty"`
	Playbooks     int  `json:"playbooks,omitempty"`
	Actions       int  `json:"actions,omitempty"`
	PreferredPath bool `json:"preferred_path,omitempty"`
}
