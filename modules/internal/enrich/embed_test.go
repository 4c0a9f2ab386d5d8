package enrich_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
)

// measure embeds a text as its length in bytes, and takes none that says "huge".
func measure(request gatewaytest.Request) gatewaytest.Reply {
	var vectors [][]float32

	for _, text := range request.Input {
		if text == "huge" {
			return gatewaytest.Fail(400, "context_length_exceeded")
		}

		vectors = append(vectors, []float32{float32(len(text)), 0.5})
	}

	return gatewaytest.Vectors(vectors...)
}

func textRows(texts ...any) (rows []record) {
	for i, text := range texts {
		rows = append(rows, record{"k": fmt.Sprint(i), "text": text})
	}

	return rows
}

func inputsOf(server *gatewaytest.Server) (sizes []int) {
	for _, request := range server.Requests() {
		sizes = append(sizes, len(request.Input))
	}

	slices.Sort(sizes)

	return sizes
}

func TestEmbed(t *testing.T) {
	t.Parallel()

	mill, server := millWith(t, measure)
	run, out := mill.Through(textRows("a", nil, "ééééé", " \n", "huge"),
		`- {uses: embed, with: {model: m, text: text, batch: 2, max_chars: 4, dimensions: 2}}`)

	if got := valuesOf(out, "embedding"); got != "[[1 0.5] <nil> [8 0.5] <nil>]" {
		t.Errorf("the vectors are %s", got)
	}

	if out[0]["embedding_by"].(record)["model"] != "small" || out[1]["embedding_by"] != nil {
		t.Errorf("the marks are %s", valuesOf(out, "embedding_by"))
	}

	if got := fmt.Sprint(inputsOf(server), reasonsOf(mill, run), server.Requests()[0].Get("dimensions")); got !=
		"[1 2] [4 too_long] 2" {
		t.Errorf("the requests' sizes, the drops and the dimensions are %s", got)
	}

	if said := fmt.Sprint(run.Warnings); !strings.Contains(said, "no text") || !strings.Contains(said, "first 4 char") {
		t.Errorf("the warnings are %s", said)
	}
}

func TestEmbedBoundsARequestInBytes(t *testing.T) {
	t.Parallel()

	long := strings.Repeat("x", 100_000)
	mill, server := millWith(t, measure)
	mill.Through(textRows(long+"a", long+"b", long+"c", long+long+long), `- {uses: embed, with: {model: m, text: text}}`)

	if got := inputsOf(server); !slices.Equal(got, []int{1, 1, 2}) {
		t.Errorf("the requests have %v texts", got)
	}
}

func TestEmbedTakesWhatWasSaidInATrajectory(t *testing.T) {
	t.Parallel()

	mill, server := millWith(t, measure)
	path := mill.JSONL([]record{{"messages": []record{
		{"role": "system", "content": "Rules."}, {"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"},
	}}})

	mill.Run(fmt.Sprintf(`
		- {uses: read_chats, with: {path: %q}}
		- {uses: embed, with: {model: m}}
		- {uses: dataset, with: {name: out}}`, path))

	if got := server.Requests()[0].Input; !slices.Equal(got, []string{"Hi\nYes?"}) {
		t.Errorf("it embedded %q", got)
	}
}

func TestEmbedRefusesVectorsOfTwoLengths(t *testing.T) {
	t.Parallel()

	mill, _ := millWith(t, func(request gatewaytest.Request) gatewaytest.Reply {
		return gatewaytest.Vectors(slices.Repeat([]float32{1}, len(request.Input[0])))
	})

	_, err := mill.Try(mill.Around(textRows("abc", "ab"), `- {uses: embed, with: {model: m, text: text, batch: 1}}`))
	if err == nil || !strings.Contains(err.Error(), "vectors of 2 and of 3 numbers") || mill.Versions() != nil {
		t.Errorf("got %v, and the versions %v", err, mill.Versions())
	}
}
