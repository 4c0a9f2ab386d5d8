package dedup_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
)

// row is an input row. Its text is any, so that it can be null.
type row struct {
	K       string `json:"k"`
	Text    any    `json:"text"`
	Quality *int   `json:"quality"`
	Team    any    `json:"team"`
}

func rowsOf(texts ...any) []row {
	rows := make([]row, len(texts))
	for i, text := range texts {
		rows[i] = row{K: fmt.Sprint(i), Text: text}
	}

	return rows
}

func column(rows []map[string]any, name string) []any {
	values := make([]any, len(rows))
	for i, row := range rows {
		values[i] = row[name]
	}

	return values
}

func expect(t *testing.T, got []any, want ...any) {
	t.Helper()

	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func draw(rng *rand.Rand, count int) []string {
	words := make([]string, count)
	for i := range words {
		words[i] = fmt.Sprint("w", rng.IntN(5000))
	}

	return words
}

// corpus holds originals, copies, and edits whose similarity spreads from about 0.3 to 1, with ties and nulls in
// quality and team.
func corpus(seed uint64, originals int) []row {
	rng := rand.New(rand.NewPCG(seed, 0))

	var texts []any

	for range originals {
		original := draw(rng, 30+rng.IntN(150))

		for range 1 + rng.IntN(6) {
			edited := slices.Clone(original)
			for range rng.IntN(1 + len(original)/20) {
				edited[rng.IntN(len(edited))] = draw(rng, 1)[0]
			}

			texts = append(texts, strings.Join(edited, " "))
		}
	}

	rng.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })

	rows := rowsOf(texts...)
	for i := range rows {
		rows[i].Team = []any{"a", "a", "a", "a", "b", nil}[rng.IntN(6)]
		rows[i].Quality = []*int{nil, new(-1), new(0), new(2), new(10)}[rng.IntN(5)]
	}

	return rows
}

func inKeepOrder(rows []row) []row {
	rank := func(r row) int {
		if r.Quality == nil {
			return -100
		}

		return *r.Quality
	}

	return slices.SortedStableFunc(slices.Values(rows), func(a, b row) int { return rank(b) - rank(a) })
}

func gramsOf(text any, n int) map[string]bool {
	words, grams := strings.Fields(text.(string)), map[string]bool{}
	for i := range min(len(words), max(1, len(words)-n+1)) {
		grams[strings.Join(words[i:min(i+n, len(words))], " ")] = true
	}

	return grams
}

// dropsByRow also checks that every row is either in the output or dropped, once.
func dropsByRow(t *testing.T, rows []row, out []map[string]any, drops []milltest.Drop) map[string]milltest.Drop {
	t.Helper()

	byRow := map[string]milltest.Drop{}
	for _, drop := range drops {
		byRow[drop.RowID] = drop
	}

	var left []any

	for _, row := range rows {
		if _, dropped := byRow[row.K]; !dropped {
			left = append(left, row.K)
		}
	}

	if len(out)+len(drops) != len(rows) || !slices.Equal(column(out, "k"), left) {
		t.Fatalf("%d rows in, %d dropped, and the %d out are not the others in order", len(rows), len(drops), len(out))
	}

	return byRow
}

type (
	message    map[string]any
	transcript struct {
		K        string    `json:"k"`
		Messages []message `json:"messages"`
	}
)

func chat(id string, messages ...message) transcript { return transcript{K: id, Messages: messages} }

func says(role, content string) message { return message{"role": role, "content": content} }

func calls(id, name, arguments string) message {
	call := message{"id": id, "type": "function", "function": message{"name": name, "arguments": arguments}}

	return message{"role": "assistant", "tool_calls": []message{call}}
}

func result(id, content string) message {
	return message{"role": "tool", "tool_call_id": id, "content": content}
}

// throughChats reads transcripts, as the step `chats`, and runs the steps on them.
func throughChats(mill *milltest.Mill, chats []transcript, steps string) []map[string]any {
	read := fmt.Sprintf("- {id: chats, uses: read_chats, with: {path: %q, id_column: k}}\n", mill.JSONL(chats))
	mill.Run(read + steps + "\n- {uses: dataset, with: {name: out}}")

	return mill.Rows("out")
}
