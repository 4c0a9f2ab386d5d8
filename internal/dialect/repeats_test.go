package dialect_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/rowmill/rowmill/internal/dialect"
	"github.com/rowmill/rowmill/internal/span"
	"github.com/rowmill/rowmill/internal/spantest"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// withRequest returns a call's span with a copy of the request, which may have more messages or be cut off.
func withRequest(random *rand.Rand, a spantest.Attributes) *span.Span {
	var messages []map[string]string

	for key := "llm.input_messages.%d.message."; a[fmt.Sprintf(key+"role", len(messages))] != ""; {
		at := fmt.Sprintf(key, len(messages))
		messages = append(messages, map[string]string{"role": a[at+"role"], "content": a[at+"content"]})
	}

	list, _ := json.Marshal(append(messages, messages[:random.IntN(8)/7]...))
	rest := []string{"}", "}", "}", `,"system":"be"}`, `,"previous_response_id":"r1"}`, `,"to`}[random.IntN(6)]
	a["input.value"], a["input.mime_type"] = `{"messages":`+string(list)+rest, "application/json"
	a["gen_ai.system"] = []string{"openai", "gemini"}[random.IntN(8)/7]

	s := &span.Span{}
	for _, key := range slices.Sorted(maps.Keys(a)) {
		s.Attributes = append(s.Attributes, span.Attribute{Key: key, Value: a[key]})
	}

	return s
}

func TestIndexedHistoryIsReadAsIfItWereNew(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))

	for range 40 {
		var got, want []*trajectory.ModelCall

		readers := map[int]*dialect.Reader{1: {}, 2: {}, 3: {}}

		for _, call := range spantest.OpenInference.Growing(random, 20, "a ", `"system"`, "[truncated]", "b ", "c ") {
			s := withRequest(random, call.Attributes)
			got, want = append(got, readers[call.Trace].ModelCall(s)), append(want, new(dialect.Reader).ModelCall(s))
		}

		// Only now, as reading a call must not change an earlier one.
		for i := range got {
			if !reflect.DeepEqual(got[i], want[i]) {
				t.Fatalf("got %+v, want %+v", got[i], want[i])
			}
		}
	}
}
