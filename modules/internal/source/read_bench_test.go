package source_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/modules/internal/source"
)

// oneThread stands in for the engine, so that read is timed alone.
type oneThread struct {
	dag.Planner
	dag.Feed
}

func (oneThread) DependsOn(string)             {}
func (oneThread) Warn(string)                  {}
func (oneThread) Wants(string) bool            { return true }
func (oneThread) Emit(arrow.RecordBatch) error { return nil }

func (oneThread) Survey(ctx context.Context, n int, look func(context.Context, int) ([]byte, error)) ([][]byte, error) {
	found := make([][]byte, n)

	for i := range found {
		var err error
		if found[i], err = look(ctx, i); err != nil {
			return nil, err
		}
	}

	return found, nil
}

func BenchmarkRead(b *testing.B) {
	path, text := filepath.Join(b.TempDir(), "prose.jsonl"), prose(64<<20)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		b.Fatal(err)
	}

	options := source.Read().Options()
	reflect.ValueOf(options).Elem().FieldByName("Path").Set(reflect.ValueOf([]string{path}))

	survey := func(b *testing.B) *dag.Source {
		shape, err := options.Plan(b.Context(), oneThread{})
		if err != nil {
			b.Fatal(err)
		}

		return shape.(*dag.Source)
	}

	b.Run("survey", func(b *testing.B) {
		for b.SetBytes(int64(len(text))); b.Loop(); {
			survey(b)
		}
	})

	b.Run("decode", func(b *testing.B) {
		splits := survey(b).Splits

		for b.SetBytes(int64(len(text))); b.Loop(); {
			for _, split := range splits {
				if err := split.Read(b.Context(), oneThread{}); err != nil {
					b.Fatal(err)
				}
			}
		}
	})
}

// prose returns JSONL of long texts, with a line break or a quote in every hundred bytes or so.
func prose(size int) string {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields(`the agent asked its tool for an order and told a user what it found, then said.\n \"so\" ` +
		`when would this be done if none of them were able to answer`)

	var out strings.Builder

	for i := 0; out.Len() < size; i++ {
		fmt.Fprintf(&out, `{"id": %d, "source": "chat", "text": "`, i)

		for range 100 + random.IntN(700) {
			out.WriteString(words[random.IntN(len(words))] + " ")
		}

		out.WriteString("\"}\n")
	}

	return out.String()
}
