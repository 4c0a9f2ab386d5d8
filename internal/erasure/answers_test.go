package erasure_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/erasure"
	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/milltest"
)

// answered stores an answer to each request, which is the ids of the rows that it quotes. It returns what tells which
// of them are left.
func (m mill) answered(requests ...string) (left func() []string) {
	c := answers.Open(m.History().Lake)

	for _, request := range requests {
		m.must(c.Put(m.t.Context(), answers.Entry{Key: sha256.Sum256([]byte(request)), Rows: strings.Fields(request)}))
	}

	m.must(c.Close(m.t.Context()))

	return func() (left []string) {
		c := answers.Open(m.History().Lake)

		for _, request := range requests {
			_, found, err := c.Get(m.t.Context(), sha256.Sum256([]byte(request)))
			if m.must(err); found {
				left = append(left, request)
			}
		}

		return left
	}
}

func TestAnErasureDeletesTheAnswersAboutItsRowsAndNoOthers(t *testing.T) {
	m := newMill(t)
	m.Run(m.people("in.jsonl", "id_column: k", "annabel:one", "anna:one", "bo:two", "cy:three") +
		"- {uses: dedup_exact, with: {text: text}}\n" + into("out"))

	// The duplicate is in no dataset, and as likely as not the same person's.
	left := m.answered("annabel-one", "anna-one", "bo-two", "cy-three annabel-one", "cy-three")
	before := m.contents()

	dry, err := erasure.Erase(t.Context(), m.History().Lake, "who = 'annabel'", erasure.Options{DryRun: true})
	m.must(err)
	m.check("in a dry run", dry.Answers, 3)
	m.check("files", m.contents(), before)

	m.check("deleted", m.erase("who = 'annabel'").Answers, 3)
	m.check("left", left(), []string{"bo-two", "cy-three"})
	m.check("again", m.erase("who = 'annabel'").Answers, 0)
}

func TestAnExpiryDeletesTheAnswersAboutRowsThatNoRunHasRead(t *testing.T) {
	m := newMill(t)

	for day, row := range []string{"annabel:one", "bo:two"} {
		m.Run(m.people(fmt.Sprint(day, ".jsonl"), "id_column: k", row)+into("out", "mode: append", "retain: 10d"),
			milltest.Window(fmt.Sprintf("2026-03-0%d..2026-03-0%d", day+1, day+2)))
	}

	left := m.answered("annabel-one", "bo-two")

	m.check("early", m.expire(march(11, 23)).Answers, 0)
	m.check("on time", m.expire(march(12, 0)).Answers, 1)
	m.check("left", left(), []string{"bo-two"})
}

func TestAfterAnErasureARerunPaysForNoOtherRow(t *testing.T) {
	m := newMill(t)
	server := gatewaytest.New(t, func(r gatewaytest.Request) gatewaytest.Reply { return gatewaytest.Say(r.Last()) })
	m.Role("m", server.URL)

	steps := m.people("in.jsonl", "", "annabel:heliotrope", "bo:two", "cy:three") +
		"- {uses: llm, with: {model: m, prompt: '{{ text }}'}}\n" + into("out")

	m.Run(steps)
	m.check("deleted", m.erase("who = 'annabel'").Answers, 1)
	m.forgets("annabel", "heliotrope")

	m.Run(steps)
	m.has("out", "answer", "two three")
	m.check("requests", len(server.Requests()), 3)

	// Whoever has the text can no longer get the answer from the lake.
	m.Run(m.people("other.jsonl", "", "di:heliotrope", "di:two") +
		"- {uses: llm, with: {model: m, prompt: '{{ text }}'}}\n" + into("other"))
	m.check("requests", len(server.Requests()), 4)
}

func TestAMovedRowIsDroppedBeforeAModelSeesIt(t *testing.T) {
	query := func(text string) string { return fmt.Sprintf("- {uses: sql, with: {query: %q}}\n", text) }

	const byLabel = "answer LIKE 'secret%'"

	for name, c := range map[string]struct{ read, below, where string }{
		"as it is":        {"", "", ann},
		"with more":       {"", "- {uses: extend, with: {columns: {n: answer || '!', k: answer}}}\n", ann},
		"by its label":    {"", "", byLabel},
		"by a later name": {"", "- {uses: extend, with: {columns: {name: upper(who)}}}\n", "name = 'ANNABEL'"},
		"numbered":        {"", query("SELECT who, text, upper(answer) AS a FROM llm ORDER BY text"), ann},
		"grouped":         {"id_column: k", query("SELECT who, max(answer) FROM llm GROUP BY who"), ann},
	} {
		t.Run(name, func(t *testing.T) {
			m, server := newWavering(t)
			steps := func(rows ...string) string { return m.people("in.jsonl", c.read, rows...) + asking + c.below }

			m.Run(steps("bo:one", "annabel:secret") + into("out"))
			m.erase(c.where)

			// Another seed finds no stored answer.
			before := len(server.Requests())
			m.Run(strings.Replace(steps("cy:two", "bo:one", "annabel:secret"), "seed: 1", "seed: 2", 1) + into("out"))

			m.has("(FROM out ORDER BY who)", "who", "bo cy")
			m.check("requests", len(server.Requests())-before, 2)
		})
	}
}

func TestWhatIsLeftOfARowWithoutItsLabelDoesNotDropOthers(t *testing.T) {
	m, _ := newWavering(t)
	steps := func(rows ...string) string {
		return m.people("in.jsonl", "", rows...) + asking +
			"- {uses: project, with: {columns: [who, answer, answer_by]}}\n" + into("out")
	}

	m.Run(steps("bo:secret", "bo:one"))
	m.erase("answer LIKE 'secret%'")
	m.Run(steps("cy:two", "bo:one"))
	m.has("out", "who", "cy bo")
}

const asking = "- {uses: llm, with: {model: m, seed: 1, prompt: '{{ text }}'}}\n"

// newWavering returns a mill whose model never says the same twice.
func newWavering(t *testing.T) (mill, *gatewaytest.Server) {
	var calls atomic.Int64

	m, server := newMill(t), gatewaytest.New(t, func(r gatewaytest.Request) gatewaytest.Reply {
		return gatewaytest.Say(fmt.Sprint(r.Last(), calls.Add(1)))
	})
	m.Role("m", server.URL)

	return m, server
}
