package privacy_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/privacy"
	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/span"
	"github.com/rowmill/rowmill/internal/spantest"
	"github.com/rowmill/rowmill/internal/trajectory"
)

func TestRepeatedHistoryIsRedactedAsIfItWereNew(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := append(slices.Repeat([]string{"some plain words ", "\n"}, 40), `"`, `\`, "]", "},{", "password=hunter2x ",
		`{"api_key":12345678}`, "ann@example.com ", "Bearer ", "ghp_"+strings.Repeat("aB3", 12)+" ", "\x1b[0m")

	// Each wraps a list, and may spoil it.
	wrappers := [][2]string{
		{"", ""},
		{`{"messages":`, `,"token":"s3cr3t-value"}`},
		{`{"model":"m", "input": `, `, "n":1}`},
		{`{"credentials":`, "}"},
		{`{"password":"hunter2x","messages":`, "}"},
		{`{"name":"DB_PASSWORD","value":`, "}"},
		{`{"messages":`, `,"cut":"password=hun`},
		{"", " and password=hunter2x"},
	}

	for _, rules := range []redact.Rules{{}, {PII: []string{"email"}, Patterns: []string{`\]`}, Keys: []string{"id"}}} {
		redactor, err := redact.New(rules)
		if err != nil {
			t.Fatal(err)
		}

		for _, wrapper := range wrappers {
			filter := privacy.New(redactor, trajectory.FullContent).Spans()

			for _, call := range spantest.GenAI.Growing(random, 30, words...) {
				value := wrapper[0] + call.Attributes["gen_ai.input.messages"] + wrapper[1]
				if random.IntN(10) == 0 {
					value = value[:random.IntN(len(value))]
				}

				s := &span.Span{TraceID: string(rune('a' + call.Trace)), Attributes: span.Attributes{
					{Key: "history", Value: value}, {Key: "secrets", Value: value},
				}}
				filter.Apply(s)

				for _, a := range s.Attributes {
					if want := redactor.Field(a.Key, value); a.Value != want {
						t.Fatalf("%s:\n got %s\nwant %s", a.Key, a.Value, want)
					}
				}
			}
		}
	}
}
