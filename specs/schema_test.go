package specs_test

import (
	"bytes"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"github.com/rowmill/rowmill/specs"
)

func schemaText(t *testing.T) []byte {
	t.Helper()

	text, err := specs.JSONSchema([]specs.Module{
		{Name: "m", Summary: "Does everything.", Options: newKitchen()},
		{Name: "rule", Options: &rule{}},
		{Name: "bare", Options: &struct{}{}},
	})
	if err != nil {
		t.Fatal(err)
	}

	return text
}

// validator returns a function that checks YAML as an editor would.
func validator(t *testing.T) func(text string) error {
	t.Helper()

	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schemaText(t)))
	if err != nil {
		t.Fatal(err)
	}

	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("spec.schema.json", document); err != nil {
		t.Fatal(err)
	}

	schema, err := compiler.Compile("spec.schema.json")
	if err != nil {
		t.Fatal(err)
	}

	return func(text string) error {
		var spec any
		if err := yaml.Unmarshal([]byte(text), &spec); err != nil {
			t.Fatal(err)
		}

		return schema.Validate(spec)
	}
}

func TestTheSchemaAcceptsGoodSpecs(t *testing.T) {
	validate := validator(t)
	good := []string{
		stepWith(everyOption),
		stepWith(`{strict: "${n}", drop: "${n}", name: "x${n}", redact: "${n}", seed: "1_000"}`),
		"name: a\nversion: 2\nowner: me\nparams: {a: , b: 1}\nsteps: [{uses: bare, id: x, on_error: fail}]",
		"name: a\nparams:\nsteps: [{uses: bare, from: a}, {uses: rule, from: [a, b], with: {fraction: 1}}]",
	}

	for with := range shortForms {
		good = append(good, stepWith(with))
	}

	for _, text := range good {
		if err := validate(text); err != nil {
			t.Errorf("%s\n%v", text, err)
		}
	}
}

func TestTheSchemaRefusesBadSpecs(t *testing.T) {
	validate := validator(t)

	for _, text := range []string{
		"steps: [{uses: bare}]",
		"name: a",
		"name: a\nsteps: []",
		"name: a\nversion: 0\nsteps: [{uses: bare}]",
		"name: a\nparams: {a: [1]}\nsteps: [{uses: bare}]",
		"name: a\nparams: {a.b: 1}\nsteps: [{uses: bare}]",
		"name: a\nother: 1\nsteps: [{uses: bare}]",
		"name: a\nsteps: [{id: x}]",
		"name: a\nsteps: [{uses: nothing}]",
		"name: a\nsteps: [{uses: bare, id: my-step}]",
		"name: a\nsteps: [{uses: bare, on_error: skip}]",
		"name: a\nsteps: [{uses: m, ngram: 2}]",
		"name: a\nsteps: [{uses: bare, with: {ngram: 2}}]",
		"name: a\nsteps: [{uses: rule}]",
		"name: a\nsteps: [{uses: rule, with: null}]",
		stepWith("{wehre: x}"),
		stepWith("{name: a/b}"),
		stepWith("{drop: some}"),
		stepWith("{strict: maybe}"),
		stepWith("{ngram: 65}"),
		stepWith("{ngram: 1.5}"),
		stepWith("{ngram: many}"),
		stepWith("{limit: -1}"),
		stepWith("{shares: {a: 2}}"),
		stepWith("{where: [x]}"),
		stepWith("{columns: {a: [b]}}"),
		stepWith("{rules: [{step: a}]}"),
		stepWith("{redact: {key: a}}"),
	} {
		if validate(text) == nil {
			t.Errorf("accepted:\n%s", text)
		}
	}
}

func TestTheSchemaHasDescriptionsAndDefaults(t *testing.T) {
	text := schemaText(t)

	for path, want := range map[string]string{
		`properties.steps.items.properties.uses.anyOf.0.description`: "Does everything.",
		`definitions.with\.rule.properties.fraction.description`:     "The share that stays.",
		`definitions.with\.m.properties.ngram.default`:               "5",
	} {
		if got := gjson.GetBytes(text, path).String(); got != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
}
