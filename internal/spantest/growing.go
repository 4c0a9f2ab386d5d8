package spantest

import (
	"math/rand/v2"
	"slices"
	"strings"
)

// Growing returns the model calls of a few traces that take turns. Each call mostly repeats the messages of the one
// before it in its trace, but now and then some are changed or gone. Texts are drawn from the words.
func (d Dialect) Growing(random *rand.Rand, calls int, words ...string) (spans []Span) {
	text := func() string {
		var out strings.Builder
		for range random.IntN(120) {
			out.WriteString(words[random.IntN(len(words))])
		}

		return out.String()
	}

	histories := make([][]Message, 3)

	for number := range calls {
		trace := random.IntN(len(histories))
		seen := slices.Clone(histories[trace])

		if at := random.IntN(1 + 8*len(seen)); at < len(seen) && random.IntN(2) == 0 {
			seen = seen[:at]
		} else if at < len(seen) {
			seen[at].Text += text()
		}

		id := []string{"call_1", "fc_1", "look_0"}[random.IntN(3)*random.IntN(2)]
		wrote := Said("assistant", text())

		if random.IntN(2) == 0 {
			seen = append(seen, Said("user", text()))
		} else {
			seen = append(seen, Called(id, "look", marshal(object{"for": text()})), Returned(id, text()))
		}

		spans, histories[trace] = append(spans, d.Chat(trace+1, number+2, seen, wrote)), append(seen, wrote)
	}

	return spans
}
