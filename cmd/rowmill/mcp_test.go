package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/lake"
)

const refundTask = "Refund the broken kettle"

// withCases returns a folder whose lake has the cases of two tenants, and a candidate of each.
func withCases(t *testing.T) folder {
	t.Helper()

	f := newFolder(t)
	f.write("runs.jsonl", pastRun("acme", "ann", refundTask+" for Ann")+pastRun("acme", "bob", refundTask)+
		pastRun("globex", "eve", refundTask))

	const note = `{"asset_id": "note-%s", "kind": "note", "tenant_id": %[1]q, "name": "refund-kettle", ` +
		`"description": "Refund the broken kettle", "content": "To refund the broken kettle, ask %[1]s."}` + "\n"

	f.write("notes.jsonl", fmt.Sprintf(note, "acme")+fmt.Sprintf(note, "globex"))
	f.write("spec.yaml", `
name: memory
steps:
  - {uses: read_chats, with: {path: runs.jsonl}}
  - {uses: cases}
  - {id: cases_out, uses: dataset, with: {name: memory}}
  - {uses: read, with: {path: notes.jsonl}}
  - {id: notes_out, uses: dataset, with: {name: notes}}
`)
	f.run("rowmill", "run", "spec.yaml")

	return f
}

func pastRun(tenant, user, task string) string {
	return fmt.Sprintf(`{"id": "run-of-%[2]s", "tenant_id": %[1]q, "user_id": %[2]q, "task_id": "task-of-%[2]s", `+
		`"outcome": "accepted", "outcome_source": "verifier", "messages": [{"role": "user", "content": %[3]q}, `+
		`{"role": "assistant", "content": "Done."}]}`+"\n", tenant, user, task)
}

// journal writes an event about a candidate, without the proofs that `asset adopt` demands.
func (f folder) journal(kind, ref string) {
	f.t.Helper()

	ctx := f.t.Context()

	l, err := lake.Open(ctx, filepath.Join(f.path, "lake"))
	f.must(err)

	catalog, err := l.Catalog(ctx)
	f.must(err)

	candidate, err := adopted.Find(ctx, l, catalog, ref)
	f.must(err)

	f.must(l.Record(ctx, catalog, func() ([]lake.NewEvent, error) {
		return []lake.NewEvent{adopted.NewEvent(kind, adopted.Body{Fixed: candidate.Fix()})}, nil
	}))
}

func (f folder) query(sql string) string {
	f.t.Helper()

	return strings.TrimSpace(f.run("rowmill", "sql", sql, "--format", "jsonl"))
}

// agent is the client of a server.
type agent struct {
	folder
	*mcp.ClientSession

	complaints *bytes.Buffer
}

func (f folder) connect(transport mcp.Transport) agent {
	f.t.Helper()

	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(f.t.Context(), transport, nil)
	f.must(err)
	f.t.Cleanup(func() { _ = session.Close() })

	return agent{folder: f, ClientSession: session}
}

func (f folder) serve(flags ...string) agent {
	f.t.Helper()

	var complaints bytes.Buffer

	command := f.command("rowmill", append([]string{"mcp", "--cases", "memory", "--tenant", "acme"}, flags...)...)
	command.Stderr = &complaints

	a := f.connect(&mcp.CommandTransport{Command: command})
	a.complaints = &complaints

	return a
}

// call returns the text of a result, which must be an error just if it is no JSON.
func (a agent) call(arguments string, meta mcp.Meta) string {
	a.t.Helper()

	result, err := a.CallTool(a.t.Context(),
		&mcp.CallToolParams{Name: "recall", Arguments: json.RawMessage(arguments), Meta: meta})
	a.must(err)

	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError == gjson.Valid(text) {
		a.t.Errorf("isError is %v for %s", result.IsError, text)
	}

	return text
}

// expect asks for the refund, and compares the source, the tasks and the assets of the reply.
func (a agent) expect(want string) {
	a.t.Helper()

	reply := a.call(`{"task": "`+refundTask+`"}`, nil)
	if got := gjson.Get(reply, "[source,cases.#.task_id,playbooks.#.asset_id]").Raw; got != want {
		a.t.Errorf("got %s, want %s in %s", got, want, reply)
	}
}

func (f folder) contains(text, part string) {
	f.t.Helper()

	if !strings.Contains(text, part) {
		f.t.Errorf("%q is not in %s", part, text)
	}
}

func TestARunningServerFollowsAdoptionsAndErasuresButNoNewCases(t *testing.T) {
	t.Parallel()

	f := withCases(t)
	a := f.serve()
	a.expect(`["memory@1",["task-of-bob","task-of-ann"],[]]`)

	f.journal(adopted.AdoptedKind, "note-acme")
	f.journal(adopted.AdoptedKind, "note-globex")
	a.expect(`["memory@1",["task-of-bob","task-of-ann"],["note-acme"]]`)

	runs, err := os.ReadFile(filepath.Join(f.path, "runs.jsonl"))
	f.must(err)
	f.write("runs.jsonl", string(runs)+pastRun("acme", "new", refundTask))
	f.run("rowmill", "run", "spec.yaml")
	f.run("rowmill", "gc", "--keep-drafts", "1")
	a.expect(`["memory@1",["task-of-bob","task-of-ann"],["note-acme"]]`)

	a.call(`{"task": "I am Ann, and my kettle is broken"}`, mcp.Meta{"rowmill/task_run_id": "run-of-ann"})
	f.run("rowmill", "erase", "--where", "user_id = 'ann'")
	a.expect(`["memory@3",["task-of-bob"],["note-acme"]]`)

	f.journal(adopted.WithdrawnKind, "note-acme")
	a.expect(`["memory@3",["task-of-bob"],[]]`)
	f.must(a.Close())

	for _, text := range []string{"Ann", "of-ann"} {
		if f.holds(text) {
			t.Errorf("the lake still holds %q", text)
		}
	}

	f.contains(f.query(`SELECT count(*) AS n, sum(len(case_sha256s)) AS cases, count(assets[1]) AS playbooks,
		count(*) FILTER (task_run_sha256 = sha256('run-of-ann')) AS own, max(tenant_id) AS tenant,
		max(assets[1].content_sha256) = sha256('To refund the broken kettle, ask acme.') AS hashed FROM "recall_log@1"`),
		`{"n":6,"cases":10,"playbooks":4,"own":1,"tenant":"acme","hashed":true}`)
}

func TestAServerServesNothingThatItCannotVouchFor(t *testing.T) {
	t.Parallel()

	f := withCases(t)
	a := f.serve("--no-log")

	f.journal(adopted.AdoptedKind, "note-acme")
	a.expect(`["memory@1",["task-of-bob","task-of-ann"],["note-acme"]]`)

	entries := f.files("lake/log")
	last := entries[len(entries)-1]
	next := strings.Replace(last, fmt.Sprint(len(entries), ".json"), fmt.Sprint(len(entries)+1, ".json"), 1)

	f.must(os.WriteFile(next, []byte("not an entry"), 0o666))
	f.contains(a.call(`{"task": "kettle"}`, nil), "unavailable: recall is not available now")
	f.must(os.Remove(next))

	// A log that has lost its end reads like an earlier one, and the end may have been a withdrawal.
	f.must(os.Rename(last, last+"-away"))
	f.contains(a.call(`{"task": "kettle"}`, nil), "unavailable")
	f.must(os.Rename(last+"-away", last))

	f.journal("suspended", "note-acme")
	a.expect(`["memory@1",["task-of-bob","task-of-ann"],[]]`)
	f.must(a.Close())

	f.contains(a.complaints.String(), "it cannot be told whether cases were erased")
	f.contains(a.complaints.String(), "no playbook is served")

	if strings.Contains(f.run("rowmill", "dataset", "list"), "recall_log") {
		t.Error("there is a log")
	}
}

func TestAModelCannotChooseItsTenantAndItsMistakesAreLogged(t *testing.T) {
	t.Parallel()

	f := withCases(t)
	a := f.serve("--run", "r1", "--user", "bob", "--budget", "300")

	for arguments, want := range map[string]string{
		`{"task": "kettle", "tenant": "globex"}`: "tenant",
		`{"task": "kettle", "calls": ["read"]}`:  "calls",
		`{"task": "kettle", "limit": 51}`:        "limit",
		`{"task": " "}`:                          "empty",
		`{}`:                                     "task",
	} {
		said := a.call(arguments, nil)
		f.contains(said, "bad_request: ")
		f.contains(said, want)
	}

	reply := a.call(`{"task": "`+refundTask+`", "limit": 2.0, "calls": null}`, nil)
	if f.contains(reply, `"task_text":"`+refundTask+`"`); gateway.EstimateText(reply) > 300 {
		t.Errorf("this is over the budget: %s", reply)
	}

	f.must(a.Close())
	f.contains(f.query(`SELECT count(*) AS n, count(failure) AS failed FROM recall_log
		WHERE task_run_sha256 = sha256('r1')`), `{"n":6,"failed":5}`)
}

func TestOverHTTP(t *testing.T) {
	t.Parallel()

	const token = "sixteen-letters-"

	f := withCases(t)
	command := f.command("rowmill", "mcp", "--cases", "memory", "--tenant", "acme", "--http", "localhost:0")
	command.Env = append(command.Env, "ROWMILL_MCP_TOKEN="+token)

	stderr, err := command.StderrPipe()
	f.must(err)
	f.must(command.Start())

	line, err := bufio.NewReader(stderr).ReadString('\n')
	f.must(err)

	_, url, _ := strings.Cut(strings.TrimSpace(line), " at ")

	for change, want := range map[[2]string]int{
		{"Rowmill-Task-Run-Id", "r2"}:        http.StatusOK,
		{"Authorization", ""}:                http.StatusUnauthorized,
		{"Authorization", "Bearer wrong"}:    http.StatusUnauthorized,
		{"Origin", "https://elsewhere.test"}: http.StatusForbidden,
		{"Host", "elsewhere.test"}:           http.StatusForbidden,
	} {
		const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"recall","arguments":{"task":"kettle"}}}`

		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(call))
		f.must(err)

		request.Header = http.Header{
			"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"},
			"Accept": {"application/json, text/event-stream"},
		}
		request.Header.Set(change[0], change[1])
		request.Host = request.Header.Get("Host")

		response, err := http.DefaultClient.Do(request)
		f.must(err)

		body, _ := io.ReadAll(response.Body)
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("with %q: got %d %s, want %d", change, response.StatusCode, body, want)
		}
	}

	f.must(command.Process.Signal(syscall.SIGTERM))
	f.must(command.Wait())
	f.contains(f.query("SELECT list(task_run_sha256 = sha256('r2') AND via = 'mcp') AS asked FROM recall_log"),
		`{"asked":[true]}`)
}

func TestATaskIsEmbeddedByTheModelOfTheCases(t *testing.T) {
	t.Parallel()

	// Its own vectors have three numbers. "Teapot" shares no word with the cases.
	server := gatewaytest.New(t, func(r gatewaytest.Request) gatewaytest.Reply {
		var vectors [][]float32

		for _, text := range r.Input {
			vector := []float32{0, 1, 0}

			switch {
			case text == "Outage":
				return gatewaytest.Fail(http.StatusUnauthorized, "invalid_api_key")
			case text == "Teapot" || strings.Contains(text, "kettle"):
				vector = []float32{1, 0, 0}
			}

			vectors = append(vectors, vector[:cmp.Or(r.Get("dimensions").Int(), 3)])
		}

		return gatewaytest.Vectors(vectors...)
	})

	f := newFolder(t)
	f.write("runs.jsonl", pastRun("acme", "ann", "Move my flight")+pastRun("acme", "bob", refundTask))
	f.write("spec.yaml", `
name: memory
params: {model: small}
models: {embed: {base_url: "`+server.URL+`", model: "${model}"}}
steps:
  - {uses: read_chats, with: {path: runs.jsonl}}
  - {uses: cases}
  - {uses: embed, with: {model: embed, text: task_text, dimensions: 2}}
  - {uses: dataset, with: {name: memory}}
`)
	f.run("rowmill", "run", "spec.yaml")

	a := f.serve("--models", "spec.yaml")
	f.contains(gjson.Get(a.call(`{"task": "Teapot"}`, nil), "cases.0.task_id").Str, "task-of-bob")
	f.contains(a.call(`{"task": "Outage"}`, nil), "embedding_failed")

	other := f.command("rowmill", "recall", "Teapot", "--cases", "memory", "--models", "spec.yaml", "--set", "model=large")
	said, _ := other.CombinedOutput()

	if f.contains(string(said), `embedded by "small"`); other.ProcessState.ExitCode() != exitRefused {
		t.Errorf("another model gave %s", other.ProcessState)
	}
}
