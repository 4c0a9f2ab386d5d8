package specs_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/specs"
)

func TestDescribe(t *testing.T) {
	want := []specs.Option{
		{Name: "seed", Type: "whole number", Default: int64(0)},
		{Name: "name", Type: "text", Pattern: "[a-z]+|_"},
		{Name: "drop", Type: "text", Default: "all", Enum: []string{"all", "none"}},
		{Name: "strict", Type: "true or false", Default: false},
		{Name: "ngram", Type: "whole number", Default: int64(5), Min: new(1.0), Max: new(64.0)},
		{Name: "limit", Type: "whole number", Min: new(0.0)},
		{Name: "paths", Type: "list of text", Default: []any{"x", "y"}},
		{Name: "shares", Type: "map from name to number", Default: map[string]any{"all": 1.0}, Max: new(1.0)},
		{Name: "where", Type: "SQL"},
		{Name: "by", Type: "list of column names"},
		{Name: "columns", Type: "list of column names, or a map from name to SQL"},
		{Name: "rules", Type: "list of maps of options", Options: []specs.Option{
			{Name: "step", Type: "step id"},
			{Name: "fraction", Type: "number", Required: true, Min: new(0.0), Max: new(1.0), Doc: "The share that stays."},
		}},
		{Name: "redact", Type: "true, false or a map of options", Default: true, Options: []specs.Option{
			{Name: "keys", Type: "list of text"},
			{Name: "depth", Type: "whole number", Default: int64(3)},
		}},
		{Name: "ledger", Type: "step id"},
	}

	if diff := cmp.Diff(want, specs.Describe(newKitchen())); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestDefaultsAreDescribedAsASpecWouldHaveThem(t *testing.T) {
	a := specs.Column{Name: "a"}
	options := &kitchen{
		Limit:   new(0),
		Paths:   []string{},
		Where:   specs.Expr{SQL: "n > 1"},
		By:      []specs.Column{a},
		Columns: specs.Columns{{Column: a, Expr: specs.Expr{SQL: "b"}}},
		Rules:   []rule{{Fraction: 0.5}},
		Ledger:  &specs.StepRef{ID: "s"},
	}

	got := map[string]any{}
	for _, option := range specs.Describe(options) {
		got[option.Name] = option.Default
	}

	for name, want := range map[string]any{
		"ngram":   nil, // zero is below its min
		"limit":   int64(0),
		"paths":   nil,
		"where":   "n > 1",
		"by":      []any{"a"},
		"columns": map[string]any{"a": "b"},
		"rules":   []any{map[string]any{"fraction": 0.5}},
		"ledger":  "s",
	} {
		if diff := cmp.Diff(want, got[name]); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

type recursive struct {
	Next *recursive `spec:"next"`
}

func TestWrongDeclarationsAreNamed(t *testing.T) {
	step := parse(t, stepWith("")).Steps[0]

	for want, options := range map[string]any{
		"pointer to a struct, not <nil>":           nil,
		"pointer to a struct, not specs_test.rule": rule{},
		"cannot be of type specs_test.recursive":   &recursive{},
		"*specs_test.rule is not a struct":         &struct{ *rule }{},
		"field A: an option cannot be of type uint8": &struct {
			A []byte `spec:"a"`
		}{},
		"must be exported": &struct {
			a int `spec:"a"`
		}{a: 1},
		`not "a,requird"`: &struct {
			A int `spec:"a,requird"`
		}{},
		`two options are named "seed"`: &struct {
			shared
			A int `spec:"seed"`
		}{},
		"min and max are for numbers": &struct {
			A []string `spec:"a" min:"1"`
		}{},
		"enum and pattern are for text": &struct {
			A int `spec:"a" enum:"1,2"`
		}{},
		"missing closing ]": &struct {
			A string `spec:"a" pattern:"[a"`
		}{},
	} {
		_, problems := step.Decode(options)
		wantProblems(t, problems, "4:3: "+want)

		_, err := specs.JSONSchema([]specs.Module{{Name: "m", Options: options}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("JSONSchema gave %v, want %q", err, want)
		}

		if got := specs.Describe(options); got != nil {
			t.Errorf("%s: described as %v", want, got)
		}
	}
}
