package cluster_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/milltest"
)

// The rows of the last topic have no text, and those of the others one that is too long to show whole.
const naming = `
- uses: cluster
  with:
    k: 4
    model: namer
    examples: 3
    text: CASE WHEN topic < 4 THEN 'topic ' || topic || ', row ' || k || '.' || repeat('é', 2000) END`

var shown = regexp.MustCompile(`<data-\w+>\ntopic (\d), row (\d+)\.é{900,990}…\n</data-\w+>`)

func named(mill *milltest.Mill, server *gatewaytest.Server) string {
	return mill.Around(topics(40, 30, 20, 10), naming) +
		fmt.Sprintf("\nmodels: {namer: {base_url: %q, model: small}}", server.URL)
}

func nameByTopic(request gatewaytest.Request) gatewaytest.Reply {
	return gatewaytest.Say(fmt.Sprintf(`{"name": " About %s "}`, shown.FindStringSubmatch(request.Last())[1]))
}

func names(mill *milltest.Mill) string {
	return fmt.Sprint(mill.SQL(`SELECT list(DISTINCT concat_ws(' ', topic, cluster_name, cluster_name_by.model)
		ORDER BY concat_ws(' ', topic, cluster_name, cluster_name_by.model))::VARCHAR AS names FROM out`)[0]["names"])
}

func TestAModelNamesEachClusterByItsExamples(t *testing.T) {
	mill, server := milltest.New(t), gatewaytest.New(t, nameByTopic)
	run := mill.Run(named(mill, server))

	if got, want := names(mill), "[1 About 1 small, 2 About 2 small, 3 About 3 small, 4]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	if server.Count() != 3 || !strings.Contains(strings.Join(run.Warnings, ""), "examples have no text") {
		t.Errorf("there were %d requests, and the warnings %q", server.Count(), run.Warnings)
	}

	var got, want []string

	for _, request := range server.Requests() {
		for i, match := range shown.FindAllStringSubmatch(request.Last(), -1) {
			got = append(got, fmt.Sprint(match[2], " at ", i+1))
		}
	}

	for _, r := range milltest.RowsAs[placed](mill, "out") {
		if r.Rank <= 3 && r.Topic < 4 {
			want = append(want, fmt.Sprint(r.K, " at ", r.Rank))
		}
	}

	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("the model was shown the rows %v, want %v", got, want)
	}
}

func TestAMissingNameIsNullAndAskedForAgain(t *testing.T) {
	mill := milltest.New(t)
	server := gatewaytest.New(t, func(request gatewaytest.Request) gatewaytest.Reply {
		switch {
		case strings.Contains(request.Body, "topic 1,"):
			return gatewaytest.Refuse()
		case strings.Contains(request.Body, "topic 2,"):
			return gatewaytest.Say(`{"title": "Two"}`)
		}

		return nameByTopic(request)
	})

	spec := named(mill, server)
	warnings := strings.Join(mill.Run(spec).Warnings, "\n")

	if got, want := names(mill), "[1, 2, 3 About 3 small, 4]"; got != want ||
		!strings.Contains(warnings, "null: refused") || !strings.Contains(warnings, "null: bad_answer") {
		t.Errorf("got %s with the warnings %q, want %s", got, warnings, want)
	}

	before := server.Count()
	server.Handle(nameByTopic)
	mill.Run(spec)

	if got, want := names(mill), "[1 About 1 small, 2 About 2 small, 3 About 3 small, 4]"; got != want ||
		server.Count() != before+2 {
		t.Errorf("got %s after %d more requests, want %s", got, server.Count()-before, want)
	}
}

func TestABlankNameIsNotStored(t *testing.T) {
	mill, server := milltest.New(t), gatewaytest.New(t, nameByTopic)
	spec := named(mill, server)

	for _, blank := range []string{"", " ", `\n`, " \u00a0\u3000"} {
		server.Handle(gatewaytest.Always(gatewaytest.Say(`{"name": "` + blank + `"}`)))

		if run := mill.Run(spec); run.Status != "partial" || names(mill) != "[1, 2, 3, 4]" {
			t.Errorf("after %q the run is %s, with the names %s", blank, run.Status, names(mill))
		}
	}

	server.Handle(nameByTopic)

	if run := mill.Run(spec); run.Status != "completed" || !strings.Contains(names(mill), "About 1") {
		t.Errorf("the run is %s, with the names %s", run.Status, names(mill))
	}
}

func TestClusteringAgainLeavesNoStaleName(t *testing.T) {
	mill := milltest.New(t)
	mill.Role("namer", gatewaytest.New(t, nameByTopic).URL)

	run, out := mill.Through(topics(4, 3, 2, 1), naming+"\n- {id: again, uses: cluster, with: {k: 1}}")

	for _, r := range out {
		if got := slices.Sorted(maps.Keys(r)); fmt.Sprint(r["cluster"]) != "1" ||
			slices.Contains(got, "cluster_name") || slices.Contains(got, "cluster_name_by") {
			t.Fatalf("got %v", r)
		}
	}

	if len(out) != 10 || !strings.Contains(strings.Join(run.Warnings, ""), "replaces the earlier clustering") {
		t.Errorf("got %d rows and the warnings %q", len(out), run.Warnings)
	}
}

func TestTheRowsOwnColumnsAreNotReplaced(t *testing.T) {
	for _, column := range []string{"cluster", "cluster_rank", "Cluster_Name"} {
		mill, rows := milltest.New(t), []map[string]any{{"k": "a", "embedding": []int{1}, column: 7}}

		if _, err := mill.Try(mill.Around(rows, "- {uses: cluster}")); err == nil || !strings.Contains(err.Error(), column) {
			t.Errorf("%s: got %v", column, err)
		}
	}
}

func TestARefusedKeyFailsTheRun(t *testing.T) {
	mill := milltest.New(t)
	server := gatewaytest.New(t, gatewaytest.Always(gatewaytest.Fail(401, "invalid_api_key")))

	if _, err := mill.Try(named(mill, server)); err == nil || !strings.Contains(err.Error(), "key") {
		t.Errorf("got %v", err)
	}
}

func TestMistakes(t *testing.T) {
	for options, want := range map[string]string{
		"{text: k}":               "give `model` too",
		"{model: namer, text: k}": `no role "namer"`,
		"{output: _id}":           "cannot be",
		"{output: outcome}":       "cannot be",
		"{output: embedding}":     `have a column "embedding"`,
		"{output: topic}":         `have a column "topic"`,
		"{output: K}":             `have a column "k"`,
	} {
		mill := milltest.New(t)

		_, err := mill.Try(mill.Around(topics(2), "- {uses: cluster, with: "+options+"}"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", options, err, want)
		}
	}
}
