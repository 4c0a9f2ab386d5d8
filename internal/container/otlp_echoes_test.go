package container_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/container"
	"github.com/rowmill/rowmill/internal/spantest"
)

func growingRecords(random *rand.Rand) (spans []spantest.Span) {
	for _, d := range []spantest.Dialect{spantest.GenAI, spantest.OpenInference} {
		spans = append(spans, d.Growing(random, 150, "word ", "\n", `"`, `\`, "é", "😀", "<", `\u0041`, "long enough ")...)
	}

	return spans
}

func TestAReaderGivesEachAttributeAsItWasWritten(t *testing.T) {
	var reader container.Reader

	for _, s := range growingRecords(rand.New(rand.NewPCG(1, 2))) {
		record := []byte(strings.ReplaceAll(spantest.Lines(s), "😀", `\ud83d\ude00`))
		got, err := reader.Read(record)

		if clear(record); err != nil || len(got.Items[0].Span.Attributes) != len(s.Attributes) {
			t.Fatalf("span %d: got %v, %v", s.Number, got, err)
		}

		for _, a := range got.Items[0].Span.Attributes {
			if a.Value != s.Attributes[a.Key] {
				t.Fatalf("span %d: %s is %q, not %q", s.Number, a.Key, a.Value, s.Attributes[a.Key])
			}
		}
	}
}

func TestAReaderAgreesWithReadOnDamagedRecords(t *testing.T) {
	var reader container.Reader

	random := rand.New(rand.NewPCG(3, 4))
	damage := []string{"", "", " ", `"`, `\`, `\ud83d`, "\t", "}", ",", `\u00`}

	for _, s := range growingRecords(random) {
		for range 4 {
			text := spantest.Lines(s)
			at := random.IntN(len(text))
			text = text[:at] + damage[random.IntN(len(damage))] + text[at+random.IntN(2):]

			got, gotErr := reader.Read([]byte(text))
			want, wantErr := container.Read(text)

			if !reflect.DeepEqual(got, want) || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
				t.Fatalf("%s: got %v, %v; want %v, %v", text, got, gotErr, want, wantErr)
			}

			if gotErr == nil && !json.Valid([]byte(text)) {
				t.Fatalf("%s: it was read, and is not JSON", text)
			}
		}
	}
}
