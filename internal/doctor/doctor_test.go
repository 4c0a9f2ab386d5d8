package doctor

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/gateway"
	fake "github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/s3/s3test"
	"github.com/rowmill/rowmill/llm"
)

const key = "sk-test-Zq81mXw40PbL7ncVd2Ty9Kfa"

// expect examines, and wants a line "VERDICT CHECK: MESSAGE" that starts as each want does and has its parts after "…".
func expect(t *testing.T, lakeURL string, roles []Role, wants ...string) {
	t.Helper()

	report, err := Examine(t.Context(), lakeURL, roles)
	if err != nil {
		t.Fatal(err)
	}

	var lines []string
	for _, check := range report.Checks {
		lines = append(lines, string(check.Verdict)+" "+check.Name+": "+check.Message)
	}

	all := strings.Join(lines, "\n")
	fails := slices.ContainsFunc(wants, func(want string) bool { return strings.HasPrefix(want, "failed") })

	if report.OK == fails || strings.Contains(all, key) {
		t.Errorf("ok is %v after:\n%s", report.OK, all)
	}

	for _, want := range wants {
		parts := strings.Split(want, "…")

		if !slices.ContainsFunc(lines, func(line string) bool {
			lacks := func(part string) bool { return !strings.Contains(line, part) }

			return strings.HasPrefix(line, parts[0]) && !slices.ContainsFunc(parts, lacks)
		}) {
			t.Errorf("no line is like %q in:\n%s", want, all)
		}
	}
}

func healthy(r fake.Request) fake.Reply {
	switch {
	case r.Header.Get("Authorization") != "Bearer "+key:
		return fake.Complain(401, "invalid_api_key", "Wrong key: "+r.Header.Get("Authorization"))
	case r.Model == "small" && r.Input == nil:
		return fake.Say(`{"mill": true}`).From("small-2026-01-01")
	case r.Model == "vectors" && r.Input != nil:
		return fake.Vectors([]float32{1, 2, 3})
	case r.Model == "small" || r.Model == "vectors":
		return fake.Fail(400, "not_for_this_model")
	default:
		return fake.Fail(404, "model_not_found")
	}
}

// refusing is healthy, except with some formats.
func refusing(message string, formats ...string) fake.Handler {
	return func(r fake.Request) fake.Reply {
		if slices.Contains(formats, r.Format) {
			return fake.Complain(400, "invalid", message)
		}

		return healthy(r)
	}
}

func TestRoles(t *testing.T) {
	path := func(path string) func(*Role) {
		return func(r *Role) { r.Config.BaseURL = strings.TrimSuffix(r.Config.BaseURL, "/v1") + path }
	}
	model := func(name string, chats, embeds bool) func(*Role) {
		return func(r *Role) { r.Config.Model, r.Chats, r.Embeds = name, chats, embeds }
	}
	variable := func(name string) func(*Role) { return func(r *Role) { r.Config.KeyVariable = name } }

	t.Setenv("KEY", key)
	t.Setenv("PADDED", `"`+key+"\"\n")
	t.Setenv("WRONG", key+"x")

	for _, c := range []struct {
		change   func(*Role)
		handler  fake.Handler
		want     string
		requests int
	}{
		{want: `ok chat: "small-2026-01-01" answers at http`, requests: 1},
		{want: "ok response_format: json_schema is accepted and followed", requests: 1},
		{change: variable("UNSET"), want: "failed key: the variable UNSET is not set"},
		{change: variable("PADDED"), want: "warning key: the key in PADDED is padded", requests: 1},
		{change: variable("WRONG"), want: "failed chat: …refused the key in WRONG", requests: 1},
		{change: variable(""), want: "failed chat: …wants a key…`api_key_env`", requests: 1},
		{change: path(""), want: "failed chat: `base_url` lacks /v1; make it http…/v1, where", requests: 1},
		{change: path("/v1/v1/"), want: "failed chat: `base_url` has /v1 twice", requests: 1},
		{change: path("/v1/chat/completions"), want: "failed chat: …should not end in /chat/completions", requests: 1},
		{change: path("/api"), want: "failed chat: the gateway serves nothing at …/api/chat/completions"},
		{change: model("smal", true, false), want: `failed chat: …no model "smal"…did you mean "small"?`, requests: 2},
		{change: model("llama", false, true), want: "failed embeddings: …known: meta/llama-3-8b-instruct", requests: 1},
		{change: model("vectors", false, true), want: "ok embeddings: …vectors of 3 numbers", requests: 1},
		{change: model("vectors", false, false), want: "ok embeddings: …vectors of 3 numbers", requests: 4},
		{change: model("vectors", true, false), want: "failed chat: …gives only embeddings", requests: 4},
		{change: model("small", true, true), want: "failed embeddings: …not_for_this_model", requests: 2},
		{handler: fake.Always(fake.Raw(200, `{"choices": []}`)), want: "failed chat: …empty `choices`", requests: 1},
		{handler: fake.Always(fake.Say("{}").From("tiny")), want: `failed chat: …"tiny"…answers_as`, requests: 1},
		{handler: fake.Always(fake.Fail(429, "insufficient_quota")), want: "failed chat: …quota", requests: 1},
		{handler: fake.Always(fake.CutOff("")), want: "ok chat", requests: 1},
		{handler: fake.Always(fake.Say("OK")), want: "warning response_format: …not followed", requests: 1},
		{
			handler: refusing("no json_schema here", "json_schema"), requests: 2,
			want: "warning response_format: …step down to json_object",
		},
		{
			handler: refusing("Bad request", "json_schema", "json_object"), requests: 3,
			want: "failed response_format: …set `response_format: none`",
		},
	} {
		t.Run(c.want, func(t *testing.T) {
			server := fake.New(t, healthy)
			server.List("vectors", "small", "meta/llama-3-8b-instruct")

			role := Role{Config: gateway.Config{Role: "judge", BaseURL: server.URL, Model: "small", KeyVariable: "KEY"}}

			if c.change != nil {
				c.change(&role)
			}

			if c.handler != nil {
				server.Handle(c.handler)
			}

			if expect(t, t.TempDir(), []Role{role}, c.want); server.Count() != c.requests {
				t.Errorf("a model was asked %d times, want %d", server.Count(), c.requests)
			}
		})
	}
}

func TestTheSettingsOfEachStepAreTried(t *testing.T) {
	server := fake.New(t, func(r fake.Request) fake.Reply {
		switch {
		case r.Input != nil:
			return fake.Vectors([]float32{1, 2, 3})
		case r.Get("temperature").Exists():
			return fake.Complain(400, "unsupported_value", "temperature is fixed")
		case r.Get("top_q").Exists() || r.Get("max_tokens").Int() > 4096:
			return fake.Fail(400, "invalid")
		default:
			return fake.Say(`{"mill": true}`)
		}
	})

	expect(t, t.TempDir(), []Role{{
		Config: gateway.Config{Role: "judge", BaseURL: server.URL, Model: "small"}, Chats: true, Embeds: true,
		Settings: []Settings{
			{Step: "cold", Chat: llm.Chat{Temperature: new(0.0)}},
			{Step: "odd", Chat: llm.Chat{Args: `{"top_q": 1}`}},
			{Step: "long", Chat: llm.Chat{MaxTokens: 5000}},
			{Step: "seeded", Chat: llm.Chat{Seed: new(int64(1))}},
			{Step: "narrow", Dimensions: 2},
			{Step: "whole", Dimensions: 3},
		},
	}},
		`failed settings: …"cold"…temperature is fixed`, `failed settings: …"odd"`, `failed settings: …"long"`,
		`ok settings: …"seeded"`, "failed settings: …\"narrow\"…leave `dimensions` out", `ok settings: …"whole"`)
}

func TestADeadServerAndADeadProxy(t *testing.T) {
	dead := fake.New(t, nil)
	dead.Close()

	t.Setenv("HTTPS_PROXY", dead.URL)
	t.Setenv("https_proxy", "")

	expect(t, t.TempDir(), []Role{
		{Config: gateway.Config{Role: "near", BaseURL: dead.URL}},
		{Config: gateway.Config{Role: "far", BaseURL: "https://gateway.test/v1"}},
	}, "failed chat: the gateway could not be reached…start the server", "failed chat: the proxy in HTTPS_PROXY")
}

func write(t *testing.T, root, name, content string) {
	t.Helper()

	path := filepath.Join(root, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func TestALakeIsLeftAsItWas(t *testing.T) {
	root := t.TempDir()
	write(t, root, "lake/lake.json", `{"format": 1}`)

	for _, name := range []string{"lake", "absent/deeper"} {
		expect(t, filepath.Join(root, name), nil, "ok read: …"+name+" has no datasets", "ok write")
	}

	if left, _ := fs.Glob(os.DirFS(root), "*/*"); !slices.Equal(left, []string{"lake/lake.json"}) {
		t.Errorf("it left %v", left)
	}

	if left, _ := os.ReadDir(root); len(left) != 1 {
		t.Errorf("it left %v", left)
	}
}

func TestALakeThatCannotBeUsed(t *testing.T) {
	root := t.TempDir()
	write(t, root, "file", "")
	write(t, root, "newer/lake.json", `{"format": 99}`)

	expect(t, filepath.Join(root, "file"), nil, "failed read: …not a directory")
	expect(t, filepath.Join(root, "newer"), nil, "failed read: …upgrade Rowmill")
	expect(t, "gs://bucket", nil, "failed read: …a folder or s3://")
}

func TestALakeInABucket(t *testing.T) {
	server := s3test.Start(t)
	url := "s3://" + s3test.Bucket + "/lake"

	expect(t, url, nil, "ok read: "+url, "ok write")

	server.Intercept(s3test.Ignoring("If-None-Match"))
	expect(t, url, nil, "ok read", "failed write")

	server.Intercept(s3test.Refusing(http.StatusForbidden, "AccessDenied"))
	expect(t, url, nil, "failed read")
}
