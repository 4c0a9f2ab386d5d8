package specs_test

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/specs"
)

func TestMistakesInARoleNeverQuoteAKey(t *testing.T) {
	const key = "gsk_4fJ9aQ2mZx81LrT0pWv7NcYb3"

	for settings, want := range map[string]string{
		`base_url: "http://localhost/v1?api-version=2", api_key_env: GROQ_API_KEY_2`: "",
		`base_url: "localhost:8000/v1"`:                                              `4:17: "models.judge.base_url"`,
		`base_url: "https://me:` + key + `@host/v1"`:                                 "must hold no credentials",
		`base_url: "https://host/v1?api-key=` + key + `"`:                            "must hold no credentials",
		`base_url: "https://host/v1", api_key_env: ` + key:                           "and not the key",
		`base_url: "https://host/v1", api_key_env: sk-` + key:                        "and not the key",
		`base_url: "https://host/v1", api_key: ` + key:                               `has no key "api_key"`,
		`base_url: "https://host/v1", max_cost: 5`:                                   "needs the role's `prices`",
		`base_url: "https://host/v1", concurrency: 0`:                                `"models.judge.concurrency" must be`,
		`api_key_env: KEY`: `needs the key "base_url"`,
	} {
		text := "name: a\nsteps: [{uses: x}]\nmodels: {judge: {model: m,\n      " + settings + "}}"

		var got string
		if _, problems := specs.Parse("spec.yaml", []byte(text), specs.Values{}); len(problems) > 0 {
			got = problems.Error()
		}

		if !strings.Contains(got, want) || want == "" && got != "" || strings.Contains(got, key) {
			t.Errorf("%s gave %q, want %q", settings, got, want)
		}
	}
}

func TestASchemaMeansItsValuesAndTheOrderOfItsProperties(t *testing.T) {
	read := func(schema string) (hash, text string) {
		spec, problems := specs.Parse("spec.yaml", []byte("name: a\nsteps: [{uses: x, with: {schema: "+schema+"}}]"),
			specs.Values{})

		var options struct {
			Schema specs.JSON `spec:"schema"`
		}

		if _, found := spec.Steps[0].Decode(&options); len(problems)+len(found) > 0 {
			t.Fatal(problems, found)
		}

		return spec.SHA256, options.Schema.Text
	}

	hash, text := read(`{type: object, properties: {why: {type: string}, n: {enum: [1], default: null}}}`)
	if want := `{"properties":{"why":{"type":"string"},"n":{"default":null,"enum":[1]}},"type":"object"}`; text != want {
		t.Errorf("the schema is %s, want %s", text, want)
	}

	for schema, same := range map[string]bool{
		`{properties: {why: {"type": 'string'}, n: {default: null, enum: [1]}}, type: object}`: true,
		`{type: object, properties: {n: {enum: [1], default: null}, why: {type: string}}}`:     false,
		`{type: object, properties: {why: {type: string}, n: {enum: ["1"], default: null}}}`:   false,
		`{type: object, properties: {why: {type: string}, n: {enum: [1]}}}`:                    false,
	} {
		if otherHash, otherText := read(schema); (otherHash == hash) != same || (otherText == text) != same {
			t.Errorf("%s has the hash %s and the text %s; want them the same: %t", schema, otherHash, otherText, same)
		}
	}
}
