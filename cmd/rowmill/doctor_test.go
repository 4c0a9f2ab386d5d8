package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/doctor"
	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
)

func TestDoctorTriesEachRoleAsItsStepsUseIt(t *testing.T) {
	t.Parallel()

	server := gatewaytest.New(t, func(r gatewaytest.Request) gatewaytest.Reply {
		if r.Input != nil {
			return gatewaytest.Vectors([]float32{1, 2})
		}

		if r.Get("temperature").Raw == "0" {
			return gatewaytest.Fail(400, "unsupported_value")
		}

		return gatewaytest.Say(`{"mill": true}`)
	})

	spec, lake := filepath.Join(t.TempDir(), "spec.yaml"), filepath.Join(t.TempDir(), "lake")

	err := os.WriteFile(spec, []byte(`
name: labels
version: 1
params: {url: "`+server.URL+`", heat: 1, length: 2}
models:
  judge: {base_url: "${url}", model: small}
  near: {base_url: "${url}", model: vectors}
steps:
  - {uses: read, with: {path: not-there-yet}}
  - {uses: llm, with: {model: judge, prompt: "{{ text }}", output: label, temperature: "${heat}"}}
  - {uses: embed, with: {text: text, model: near, dimensions: "${length}"}}
  - {uses: embed, with: {text: text, model: near, output: plain}}
`), 0o666)
	if err != nil {
		t.Fatal(err)
	}

	const works = "read:ok write:ok judge.chat:ok judge.response_format:ok "

	for args, want := range map[string]string{
		"":                       "0 read:ok write:ok",
		spec:                     "0 " + works + "judge.settings:ok near.embeddings:ok near.settings:ok",
		spec + " --set heat=0":   "4 " + works + "judge.settings:failed near.embeddings:ok near.settings:ok",
		spec + " --set length=5": "4 " + works + "judge.settings:ok near.embeddings:ok near.settings:failed",
		spec + " --set url=" + server.URL + "/v1": "4 read:ok write:ok judge.chat:failed near.embeddings:failed",
		spec + " --set uri=x":                     "2",
		spec + ".missing":                         "2",
	} {
		var (
			stdout, stderr strings.Builder
			report         doctor.Report
		)

		code := execute(t.Context(), strings.Fields("doctor --json --lake "+lake+" "+args), &stdout, &stderr)
		err := json.Unmarshal([]byte(stdout.String()), &report)

		found := []string{strconv.Itoa(code)}
		for _, check := range report.Checks {
			found = append(found, strings.TrimPrefix(check.Role+"."+check.Name, ".")+":"+string(check.Verdict))
		}

		if got := strings.Join(found, " "); got != want || err != nil {
			t.Errorf("doctor %s gave %q, want %q: %v\n%s", args, got, want, err, &stderr)
		}
	}
}
