package specs_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/specs"
)

type planKeys struct {
	Name   string                 `spec:"name,required"`
	Trials int                    `spec:"trials" min:"1"`
	Files  []string               `spec:"files"`
	Models map[string]specs.Model `spec:"models"`
}

func TestADocumentIsReadAndHashedByItsMeaning(t *testing.T) {
	var keys planKeys

	plain, problems := specs.ParseDocument("p.yaml", []byte("name: ${a}\ntrials: 3\nfiles: [x, y]\n"), "a plan", &keys)
	want := planKeys{Name: "${a}", Trials: 3, Files: []string{"x", "y"}}

	if diff := cmp.Diff(want, keys); diff != "" || problems != nil {
		t.Fatal(diff, problems)
	}

	if at := plain.Locate("files.1").String(); at != "p.yaml:3:12" {
		t.Errorf("the second file is at %s", at)
	}

	for text, same := range map[string]bool{
		"\ufeff# a comment\r\nfiles:\r\n  - x\r\n  - 'y'\r\ntrials: 3\r\nname: \"${a}\"\r\n": true,
		`{"name": "${a}", "trials": 3, "files": ["x", "y"]}`:                                 true,
		"name: ${a}\ntrials: 4\nfiles: [x, y]\n":                                             false,
	} {
		other, problems := specs.ParseDocument("q.yaml", []byte(text), "a plan", new(planKeys))
		if problems != nil || (other.SHA256 == plain.SHA256) != same {
			t.Errorf("%q: want the same hash: %t; problems: %v", text, same, problems)
		}
	}
}

func TestADocumentsMistakesNameTheirPlaces(t *testing.T) {
	for text, want := range map[string]string{
		"- a\n":                "p.yaml:1:1: a plan is a map, not a list",
		"name: a\ntrails: 3\n": `p.yaml:2:1: a plan has no key "trails"; did you mean "trials"?`,
		"name: a\nmodels:\n  m: {base_url: 'http://u:p@h/v1', model: m}\n": `p.yaml:3:17: "models.m.base_url" must ` +
			"hold no credentials; put the key into a variable, and name that in `api_key_env`",
	} {
		if _, problems := specs.ParseDocument("p.yaml", []byte(text), "a plan", new(planKeys)); problems.Error() != want {
			t.Errorf("%q:\n got %v\nwant %s", text, problems, want)
		}
	}
}

func TestTheModelsOfAFileAreReadWithoutTheRestOfIt(t *testing.T) {
	const text = "arms: {a: 1}\nparams: {url: , other: }\nmodels:\n  judge: {base_url: '${url}', model: m}\n"

	set := map[string]string{"url": "http://localhost/v1"}

	models, problems := specs.ParseModels("f.yaml", []byte(text), set)
	if len(problems) > 0 || models["judge"].BaseURL != set["url"] {
		t.Errorf("got %v and %v", models, problems)
	}

	for want, text := range map[string]string{
		`param "other" has no default`: strings.Replace(text, "model: m", "model: '${other}'", 1),
		`"max_cals"`:                   strings.Replace(text, "model: m", "model: m, max_cals: 1", 1),
		`cannot set "url"`:             "models: {judge: {base_url: 'http://localhost', model: m}}",
		"has no `models`":              "[models]",
	} {
		if _, problems := specs.ParseModels("f.yaml", []byte(text), set); !strings.Contains(problems.Error(), want) {
			t.Errorf("got %q, want %s", problems, want)
		}
	}
}
