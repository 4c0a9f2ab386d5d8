package specs_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/specs"
)

// kitchen has an option of every type.
type kitchen struct {
	shared

	Name    string                  `spec:"name" pattern:"[a-z]+|_"`
	Drop    string                  `spec:"drop" enum:"all,none"`
	Strict  bool                    `spec:"strict"`
	Ngram   int                     `spec:"ngram" min:"1" max:"64"`
	Limit   *int                    `spec:"limit" min:"0"`
	Paths   []string                `spec:"paths"`
	Shares  map[string]float64      `spec:"shares" max:"1"`
	Where   specs.Expr              `spec:"where"`
	By      []specs.Column          `spec:"by"`
	Columns specs.Columns           `spec:"columns"`
	Rules   []rule                  `spec:"rules"`
	Redact  specs.Switch[redaction] `spec:"redact"`
	Ledger  *specs.StepRef          `spec:"ledger"`

	NoOption string
}

type shared struct {
	Seed int64 `spec:"seed"`
}

type rule struct {
	Step     specs.StepRef `spec:"step"`
	Fraction float64       `spec:"fraction,required" min:"0" max:"1" doc:"The share that stays."`
}

type redaction struct {
	Keys  []string `spec:"keys"`
	Depth int      `spec:"depth"`
}

func newKitchen() *kitchen {
	return &kitchen{
		Drop:   "all",
		Ngram:  5,
		Paths:  []string{"x", "y"},
		Shares: map[string]float64{"all": 1},
		Redact: specs.Switch[redaction]{On: true, Options: redaction{Depth: 3}},
	}
}

// stepWith returns a spec of one step, whose with block starts at 5:9.
func stepWith(options string) string {
	return "name: a\nparams: {n: 8}\nsteps:\n- uses: m\n  with: " + options
}

const everyOption = `
    seed: 9007199254740993
    name: no
    drop: none
    strict: true
    ngram: "${n}"
    limit: 0
    paths: 007
    shares: {train: 0.9, a.b: 1e-1}
    where: true
    by: [topic, 1]
    columns: {z: n * 2, a: "null"}
    rules:
      - {step: early, fraction: 1}
      - fraction: .5
    redact: {keys: pin}
    ledger: late
`

func decode(t *testing.T, with string) (*kitchen, specs.Problems) {
	t.Helper()

	options := newKitchen()
	_, problems := parse(t, stepWith(with)).Steps[0].Decode(options)

	return options, problems
}

func TestDecode(t *testing.T) {
	early, late := specs.StepRef{ID: "early", At: at(18, 16)}, specs.StepRef{ID: "late", At: at(21, 13)}
	want := &kitchen{
		shared: shared{Seed: 9007199254740993},
		Name:   "no",
		Drop:   "none",
		Strict: true,
		Ngram:  8,
		Limit:  new(0),
		Paths:  []string{"007"},
		Shares: map[string]float64{"train": 0.9, "a.b": 0.1},
		Where:  specs.Expr{SQL: "true", At: at(14, 12)},
		By:     []specs.Column{{Name: "topic", At: at(15, 10)}, {Name: "1", At: at(15, 17)}},
		Columns: specs.Columns{
			{Column: specs.Column{Name: "z", At: at(16, 15)}, Expr: specs.Expr{SQL: "n * 2", At: at(16, 18)}},
			{Column: specs.Column{Name: "a", At: at(16, 25)}, Expr: specs.Expr{SQL: "null", At: at(16, 28)}},
		},
		Rules:  []rule{{Step: early, Fraction: 1}, {Fraction: 0.5}},
		Redact: specs.Switch[redaction]{On: true, Options: redaction{Keys: []string{"pin"}, Depth: 3}},
		Ledger: &late,
	}

	got := newKitchen()
	refs, problems := parse(t, stepWith(everyOption)).Steps[0].Decode(got)
	wantProblems(t, problems)

	if diff := cmp.Diff(want, got, cmp.AllowUnexported(kitchen{})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	if diff := cmp.Diff([]specs.StepRef{early, late}, refs); diff != "" {
		t.Errorf("refs (-want +got):\n%s", diff)
	}
}

var shortForms = map[string]func(*kitchen){
	"":                                 func(*kitchen) {},
	"{}":                               func(*kitchen) {},
	"{ngram: null, limit: ~, drop: ~}": func(*kitchen) {},
	"\n    ngram:\n    paths:\n":       func(*kitchen) {},
	"{redact: false}":                  func(k *kitchen) { k.Redact.On = false },
	"{redact: True}":                   func(*kitchen) {},
	"{paths: []}":                      func(k *kitchen) { k.Paths = []string{} },
	"{ngram: 010}":                     func(k *kitchen) { k.Ngram = 10 },
	"{seed: 10_000}":                   func(k *kitchen) { k.Seed = 10000 },
	"{seed: -2.5e3}":                   func(k *kitchen) { k.Seed = -2500 },
	"{rules: {fraction: 0}}":           func(k *kitchen) { k.Rules = []rule{{}} },
	`{shares: {"$${a}": "0.${n}"}}`:    func(k *kitchen) { k.Shares = map[string]float64{"${a}": 0.8} },
	"{columns: a}":                     func(k *kitchen) { k.Columns = specs.Columns{named("a", 19)} },
	"{columns: [b, a]}":                func(k *kitchen) { k.Columns = specs.Columns{named("b", 20), named("a", 23)} },
}

func named(name string, column int) specs.NamedExpr {
	return specs.NamedExpr{Column: specs.Column{Name: name, At: at(5, column)}}
}

func TestShortFormsAndDefaults(t *testing.T) {
	for with, change := range shortForms {
		want := newKitchen()
		change(want)

		got, problems := decode(t, with)
		wantProblems(t, problems)

		if diff := cmp.Diff(want, got, cmp.AllowUnexported(kitchen{})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", with, diff)
		}
	}
}

func TestDecodeDoesNotWriteThroughADefault(t *testing.T) {
	limit, paths, shares := 1, []string{"x"}, map[string]float64{}
	options := &kitchen{Limit: &limit, Paths: paths, Shares: shares}

	_, problems := parse(t, stepWith("{limit: 2, paths: y, shares: {a: 1}}")).Steps[0].Decode(options)
	wantProblems(t, problems)

	if limit != 1 || paths[0] != "x" || len(shares) != 0 {
		t.Errorf("the defaults became %v, %v, %v", limit, paths, shares)
	}
}

func TestMistakesInOptions(t *testing.T) {
	for with, want := range map[string][]string{
		"{wehre: x}":                               {`5:10: m has no option "wehre"; did you mean "where"?`},
		"{NoOption: x}":                            {`5:10: m has no option "NoOption"; known: seed, name,`},
		"{wehre: null}":                            {`5:10: did you mean "where"?`},
		"{name: a/b}":                              {`5:16: "name" must match [a-z]+|_, and "a/b" does not`},
		`{name: "a\n"}`:                            {`5:16: must match`},
		"{drop: non}":                              {`5:16: "drop" cannot be "non"; did you mean "none"?`},
		"{strict: yes}":                            {`5:18: "strict" must be true or false, not "yes"`},
		"{ngram: 65, limit: -1}":                   {`5:17: must be from 1 to 64, not "65"`, `5:28: must be at least 0`},
		"{ngram: 1.5}":                             {`5:17: must be a whole number, not "1.5"`},
		"{ngram: 0x10}":                            {`5:17: must be a whole number`},
		"{ngram: [1]}":                             {`5:17: must be a whole number, not a list`},
		"{seed: 9223372036854775808}":              {`5:16: "seed" is too large`},
		"{shares: {a: 2, b: NaN}}":                 {`5:22: "shares.a" must be at most 1`, `5:28: must be a number`},
		"{shares: {a: -1e999}}":                    {`5:22: too large`},
		"{shares: {a: null}}":                      {`5:19: "a" in "shares" has no value`},
		"{shares: 1}":                              {`5:18: must be a map from name to number, not "1"`},
		`{where: " "}`:                             {`5:17: "where" is empty`},
		"{where: f(a, b)}":                         {`5:22: a comma ends a value`},
		"{by: topic, seed}":                        {`5:21: "seed" has no value; inside {…} a comma ends a value`},
		"{rules: {fraction:1}}":                    {`5:18: a colon needs a space after it`},
		"{paths: [a, null]}":                       {`5:21: "paths.1" must be text, not null`},
		"{columns: {a: f(x, y)}}":                  {`5:28: a comma ends a value`},
		`{columns: {"": x}}`:                       {`5:20: has no name`},
		"{columns: [a, {b: c}]}":                   {`5:23: "columns.1" must be a column name, not a map`},
		"{rules: [{fraction: 1}, {}]}":             {`5:33: "rules.1" needs the option "fraction"`},
		"{rules: [{fractoin: 1}]}":                 {`5:19: "rules.0" has no option "fractoin"; did you mean "fraction"?`},
		"{rules: [x]}":                             {`5:18: "rules.0" must be a map of options`},
		"{redact: off}":                            {`5:18: must be true, false or a map of options, not "off"`},
		"{redact: {depth: deep}}":                  {`5:26: "redact.depth" must be a whole number`},
		"{ngram: " + strings.Repeat("x", 50) + "}": {`5:17: not "` + strings.Repeat("x", 40) + `…"`},
	} {
		t.Run(with, func(t *testing.T) {
			_, problems := decode(t, with)
			wantProblems(t, problems, want...)
		})
	}
}

func TestRequiredOptions(t *testing.T) {
	for with, want := range map[string]string{
		"":                         `4:3: m needs the option "paths"`,
		"{paths: null}":            `5:3: m needs the option "paths"`,
		"{paths: []}":              `5:17: "paths" is empty`,
		`{paths: ""}`:              `5:17: "paths" is empty`,
		"{paths: a, sample: true}": `5:28: "sample" needs the option "fraction"`,
	} {
		var options struct {
			Paths  []string           `spec:"paths,required"`
			Sample specs.Switch[rule] `spec:"sample"`
		}

		_, problems := parse(t, stepWith(with)).Steps[0].Decode(&options)
		wantProblems(t, problems, want)
	}
}

func TestLocate(t *testing.T) {
	step := parse(t, stepWith(everyOption)).Steps[0]

	for option, want := range map[string]specs.Pos{
		"":                 at(4, 3),
		"absent":           at(4, 3),
		"ngram":            at(10, 12),
		"rules":            at(17, 5),
		"rules.0.fraction": at(18, 33),
		"rules.1.step":     at(19, 9),
		"rules.2.step":     at(17, 5),
		"paths.0":          at(12, 12),
		"shares.a.b":       at(13, 31),
		"redact.keys":      at(20, 20),
	} {
		if got := step.Locate(option); got != want {
			t.Errorf("%q is at %v, want %v", option, got, want)
		}
	}
}
