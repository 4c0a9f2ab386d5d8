package jsontext_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/jsontext"
)

func TestASieveSpotsWhatASearchFinds(t *testing.T) {
	random, sieve := rand.New(rand.NewPCG(1, 2)), jsontext.NewKeySieve("split", "step_verdicts")
	pieces := []string{`"`, `"`, "split", "step_verdicts", "step", "x", "é", "some longer text"}

	for range 50_000 {
		var text strings.Builder
		for range random.IntN(16) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}

		want := strings.Contains(text.String(), `"split"`) || strings.Contains(text.String(), `"step_verdicts"`)
		if got := sieve.Spots([]byte(text.String())); got != want {
			t.Fatalf("%s: got %t", &text, got)
		}
	}
}

func BenchmarkKeySieve(b *testing.B) {
	sieve := jsontext.NewKeySieve("split", "step_verdicts")
	text := []byte(strings.Repeat(`{"role":"assistant","content":"Your seats on both flights are confirmed."},`, 200))
	b.SetBytes(int64(len(text)))

	for b.Loop() {
		sieve.Spots(text)
	}
}
