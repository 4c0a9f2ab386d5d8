// Package evaluator reads the files that say how a run is judged, and lays out the columns that judging adds.
package evaluator

import (
	"github.com/rowmill/rowmill/specs"
)

// The kinds of evaluators.
const (
	Code  = "code"
	LLM   = "llm"
	Agent = "agent"
	Human = "human"
)

// The layers, in the order in which they are applied.
const (
	// Rules are applied to every row, and a failure among them is final.
	Rules   = "rules"
	Quality = "quality"
	Review  = "review"
)

// Evaluator is a file that [Load] has found sound.
type Evaluator struct {
	Header

	// File is the path that it was loaded from. Paths inside it start at its folder.
	File string

	// SHA256 identifies what it means, with the prompt, schemas and scripts that it refers to.
	SHA256 string

	// Checks are those of a [Code] evaluator.
	Checks []Check

	// Brief is what a model or a person is told, for every kind but [Code].
	Brief

	// Judge is for [LLM] and [Agent], Tools for [Agent] alone, and Draw for [Human].
	Judge
	Tools
	Draw

	document *specs.Document
}

// Header has the keys of every kind.
type Header struct {
	Name        string `spec:"name,required" pattern:"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}" doc:"What results call it."`
	Version     int    `spec:"version,required" min:"1" doc:"A number to raise with every change."`
	Kind        string `spec:"kind,required" enum:"code,llm,agent,human" doc:"Who gives the verdict."`
	Description string `spec:"description" doc:"What it is for. No model reads it."`

	// Layer is never empty once the file is loaded.
	Layer  string `spec:"layer" enum:"rules,quality,review" doc:"When it is applied."`
	Safety bool   `spec:"safety" doc:"Whether a failure is a violation."`

	AllowGaps []string `spec:"allow_gaps" doc:"Kinds of gaps in a trajectory that do not matter to it."`
}

// Brief is what a model or a person judges by.
type Brief struct {
	// Prompt holds the text of PromptFile too, once the file is loaded.
	Prompt     string `spec:"prompt" doc:"What to judge by, as plain text. Without it, the row's rubric."`
	PromptFile string `spec:"prompt_file" doc:"A file that holds the prompt instead."`

	// Columns is nil if the file leaves it out.
	Columns []specs.Column `spec:"columns" doc:"What is shown beside the run. By default, rubric and expected_output."`
}

// Judge says which model is asked, and how.
type Judge struct {
	Role  string `spec:"role,required" doc:"A role in the spec's models."`
	Model string `spec:"model,required" doc:"The model that the role must ask for."`

	Temperature     *float64   `spec:"temperature" min:"0" doc:"By default the gateway's."`
	Seed            *int64     `spec:"seed" doc:"For a gateway that takes one."`
	MaxOutputTokens *int       `spec:"max_output_tokens" min:"1" doc:"The most tokens in a reply, with its reasoning."`
	RequestArgs     specs.JSON `spec:"request_args" doc:"Further fields for each request, such as top_p."`

	MaxInput specs.Size `spec:"max_input" doc:"The longest question that is sent."`

	Calibration Demands `spec:"calibration" doc:"What it must show before its verdicts can be compared."`
}

// Tools is what an agent can do beside reading the run.
type Tools struct {
	MaxTurns int    `spec:"max_turns" min:"2" max:"200" doc:"The most turns for a row."`
	Commands []Tool `spec:"commands" doc:"Programs that it can run."`
}

// Tool is a program that an agent can run.
type Tool struct {
	Name        string     `spec:"name,required" pattern:"[A-Za-z][A-Za-z0-9_-]{0,63}" doc:"What the model calls it."`
	Description string     `spec:"description,required" doc:"What it does, for the model."`
	Schema      specs.JSON `spec:"schema" doc:"The JSON Schema of the model's arguments, which go to standard input."`

	Program
}

// Program is a command, and how it is run.
type Program struct {
	Command []string `spec:"command" doc:"The program and its arguments, as a list. No shell reads them."`
	Files   []string `spec:"files" doc:"Further files that are part of it, for the hash."`
	Env     []string `spec:"env" pattern:"[A-Za-z_][A-Za-z0-9_]*" doc:"The names of further variables to pass on."`

	Timeout     specs.Duration `spec:"timeout" doc:"How long it may run. By default, 30s."`
	Concurrency int            `spec:"concurrency" min:"1" doc:"How many may run at once. By default, 4."`
}

// Draw says which rows a person reviews.
type Draw struct {
	Risk  specs.Expr `spec:"risk" doc:"A row's risk: high, medium or low. By default, the column risk."`
	Rates Rates      `spec:"rates" doc:"The share of the rows of each risk that is reviewed."`
}

// Rates are shares of rows, by their risk.
type Rates struct {
	High    float64 `spec:"high" min:"0" max:"1" doc:"Of high risk."`
	Medium  float64 `spec:"medium" min:"0" max:"1" doc:"Of medium risk."`
	Low     float64 `spec:"low" min:"0" max:"1" doc:"Of low risk."`
	Unknown float64 `spec:"unknown" min:"0" max:"1" doc:"Of any other risk, or none."`
}

// AsksModel reports whether the evaluator is a model judge, and so needs a calibration.
func (e *Evaluator) AsksModel() bool { return AsksModel(e.Kind) }

// AsksModel reports whether evaluators of a kind are model judges.
func AsksModel(kind string) bool { return kind == LLM || kind == Agent }

// Locate returns where a key is written, given its path, such as "checks.0.command".
func (e *Evaluator) Locate(key string) specs.Pos { return e.document.Locate(key) }
