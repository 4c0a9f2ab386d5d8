package use_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/adoption/use"
	"github.com/rowmill/rowmill/internal/asset"
	"github.com/rowmill/rowmill/internal/recall/receipt"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// run makes a trajectory of lines: "ROLE: TEXT", or "TOOL ARGUMENTS -> RESULT". One that starts with & is a call in the
// same message as the one before.
func run(lines ...string) *trajectory.Trajectory {
	var (
		turns   []*trajectory.Turn
		calling *trajectory.Turn
	)

	for i, line := range lines {
		call, result, calls := strings.Cut(line, " -> ")
		if !calls {
			role, text, _ := strings.Cut(line, ": ")
			turns = append(turns, &trajectory.Turn{Role: role, Content: text})

			continue
		}

		call, together := strings.CutPrefix(call, "&")
		if !together {
			calling = &trajectory.Turn{Role: trajectory.Assistant}
			turns = append(turns, calling)
		}

		tool, arguments, _ := strings.Cut(call, " ")
		calling.Calls = append(calling.Calls, trajectory.Call{ID: fmt.Sprint(i), Name: tool, Arguments: arguments})
		turns = append(turns, &trajectory.Turn{Role: trajectory.Tool, ToolCallID: fmt.Sprint(i), Content: result})
	}

	t := &trajectory.Trajectory{Content: trajectory.FullContent, TaskRunID: "run-1"}
	t.FromTranscript(&trajectory.Transcript{Turns: turns})

	return t
}

func object(key, value string) string {
	text, _ := json.Marshal(map[string]string{key: value}) //nolint:errchkjson // strings cannot fail

	return string(text)
}

func detector(t *testing.T, a *asset.Asset) *use.Detector {
	t.Helper()

	d, err := use.NewDetector(a)
	if err != nil {
		t.Fatal(err)
	}

	return d
}

func TestWhyAnAssetWasNotUsed(t *testing.T) {
	skill := &asset.Asset{
		ID: "s", Kind: asset.Skill, Tools: []string{"get_order", "refund"},
		Content: "---\nname: s\n---\nLook at the \"order\"\nfirst.\n",
	}

	const (
		ask, look, refund = "user: Refund 7", "get_order {} -> paid", "refund {} -> done"
		id                = "recall-aaaaaaaaaaaaaaaaaaaaaaaaaa"
		empty             = `{"request_id":"` + id + `","cases":[],"playbooks":[],"preferred_path":[]}`
	)

	command := "bash " + object("command", "rowmill recall x")
	quoted := "recall {} -> {'content_sha256': '" + skill.SHA256() + "'}"
	served := "mcp__rowmill__recall {} -> [" + object("text", object("content", skill.Content)) + "]"
	logged := func(failure receipt.Failure, sha256 string) *receipt.Receipt {
		return &receipt.Receipt{
			ID: id, Run: receipt.Key("run-1"), Failure: failure, Assets: []receipt.Asset{{ID: "s", SHA256: sha256}},
		}
	}

	cut := run(ask, served, refund)
	cut.AddGap(trajectory.MissingMessages, "some")

	foreign := logged("", skill.SHA256())
	foreign.Tenant = "other"
	ours := run(ask, look, refund)
	ours.TenantID = "acme"

	for name, c := range map[string]struct {
		run  *trajectory.Trajectory
		log  *receipt.Receipt
		want use.Verdict
	}{
		"recalled":           {run(ask, served, look, refund), nil, use.Used},
		"in the prompt":      {run("system: Rules. Look at the \"order\" first.", ask, look, refund), nil, use.Used},
		"only the log knows": {run(ask, look, refund), logged("", skill.SHA256()), use.Used},
		"a clipped reply":    {run(ask, "recall {} -> "+id, look, refund), logged("", skill.SHA256()), use.Used},
		"only says so":       {run(ask, served, "assistant: I used get_order.", "user: Good", refund), nil, use.Ignored},
		"did so before":      {run(ask, look, served, refund), nil, use.Ignored},
		"did so at once":     {run(ask, served, "&"+look, refund), nil, use.Ignored},
		"checked too late":   {run(ask, served, refund, look), nil, use.Ignored},
		"did not wait":       {run(ask, served, look, "&"+refund), nil, use.Ignored},
		"by luck":            {run(ask, look, refund), nil, use.NeverAsked},
		"its own words":      {run(ask, "assistant: "+skill.Content, "user: Go", look, refund), nil, use.NeverAsked},
		"another's receipt":  {ours, foreign, use.NeverAsked},
		"an error":           {run(ask, "recall {} -> Error: closed", look, refund), nil, use.AskingFailed},
		"a logged failure":   {run(ask, refund), logged(receipt.Unavailable, ""), use.AskingFailed},
		"a lost reply":       {run(ask, "recall {} -> Error: timeout", look), logged("", skill.SHA256()), use.AskingFailed},
		"an unlogged error":  {run(ask, "recall {} -> unavailable: go on (request_id "+id+")"), nil, use.AskingFailed},
		"a harness's words":  {run(ask, "recall {} -> the server is away", refund), nil, use.Unknown},
		"cut and unlogged":   {run(ask, "recall {} -> "+object("request_id", id), refund), nil, use.Unknown},
		"quoted otherwise":   {run(ask, quoted, look, refund), nil, use.Used},
		"an empty reply":     {run(ask, "recall {} -> "+empty, refund), nil, use.NothingFound},
		"by another name":    {run(ask, "memory {} -> "+empty, refund), nil, use.NothingFound},
		"by the command":     {run(ask, command+" -> Request "+id+"\nNothing"), nil, use.NothingFound},
		"a failed command":   {run(ask, command+" -> Error: no lake"), nil, use.AskingFailed},
		"another content":    {run(ask, "recall {} -> "+id, look, refund), logged("", "older"), use.NothingFound},
		"a gap":              {cut, nil, use.Unknown},
		"no trace":           {&trajectory.Trajectory{}, nil, use.Unknown},
	} {
		d := detector(t, skill)
		if c.log != nil {
			d.Note(c.log)
		}

		if got := d.Find(c.run); got.Verdict != c.want || (c.run == cut || len(c.run.Steps) == 0) && got.Omitted {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

func TestWhatCountsAsDoingIt(t *testing.T) {
	shell := func(command string) string { return "bash " + object("command", command) + " -> ok" }
	query := func(sql string) string { return "db " + object("sql", sql) + " -> rows" }

	for _, c := range []struct {
		asset     asset.Asset
		does, not [][]string
	}{
		{
			asset.Asset{Kind: asset.Workflow, Tools: []string{"a", "b", "c"}},
			[][]string{{"a {} -> 1", "a {} -> 1", "x {} -> Error: no", "b {} -> 2", "c {} -> 3"}},
			[][]string{{"a {} -> 1", "c {} -> 3", "b {} -> 2"}, {"a {} -> 1", "b {} -> 2", "x {} -> 0", "c {} -> 3"}},
		},
		{
			asset.Asset{
				Kind: asset.SQL, Content: "-- :id (list)\nSELECT n::int FROM t WHERE id IN (:id) AND d > CAST(:d AS DATE);",
			},
			[][]string{
				{query("select n::int from t\nwhere id in (1, 'it''s') and d > date '2026-01-01';")},
				{query("SELECT n::int FROM t WHERE id IN (:id) AND d > CAST(:d AS DATE)")},
				{shell(`psql -c "SELECT n::int FROM t WHERE id IN (3) AND d > '2026-01-01'"`)},
			},
			[][]string{
				{query("SELECT n::int FROM u WHERE id IN (1) AND d > '2026'")},
				{query("SELECT n::int FROM t WHERE id IN (1) AND d > '2026' OR true")},
			},
		},
		{
			asset.Asset{
				Kind: asset.Script, Name: "ship", Content: "set -e\nif x; then echo; fi\ngit add \"$1\" && git commit -q\n",
			},
			[][]string{
				{shell("git add 'a b' && git commit -q")},
				{shell("git add a"), shell("git commit -q")},
				{shell("bash bin/ship.sh a")},
			},
			[][]string{{shell("cat ship.sh")}, {shell("echo git add a '&&' git commit -q")}, {shell("git add a")}},
		},
		{
			asset.Asset{Kind: asset.Note, Tools: []string{"push", "login"}},
			[][]string{{"push {} -> Error: denied", "login {} -> ok"}},
			[][]string{{"push {} -> Error: denied", "push {} -> ok"}, {"login {} -> Error: no"}},
		},
	} {
		d := detector(t, &c.asset)

		for want, runs := range map[bool][][]string{true: c.does, false: c.not} {
			for _, lines := range runs {
				if got := d.Find(run(lines...)); got.Did != want || got.Omitted == want {
					t.Errorf("the %s and %q: got %+v", c.asset.Kind, lines, got)
				}
			}
		}
	}

	if _, err := use.NewDetector(&asset.Asset{Kind: asset.Note, Content: "Be kind."}); err == nil {
		t.Error("a note without tools can be traced")
	}
}
