package enrich

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/counted"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/llm"
	"github.com/rowmill/rowmill/modules/internal/rowtext"
	"github.com/rowmill/rowmill/specs"
)

// Embed returns the module that adds a vector for each row's text.
func Embed() dag.Module {
	return dag.Module{
		Name:    "embed",
		Summary: "Adds the embedding of each row's text, as a list of floats.",
		Doc: "On trajectories the text is by default what the user said and the assistant wrote and called. A null or " +
			"blank text gets a null vector, with a warning. One that is too long for the model is dropped, unless " +
			"`max_chars` shortens it. Vectors of different lengths fail the run. `OUTPUT_by` names the model.",
		Example: "model: embed\ntext: input\nmax_chars: 8000",
		Options: func() dag.Options { return &embedOptions{Output: "embedding", Batch: 64} },
	}
}

type embedOptions struct {
	Model      string     `spec:"model,required" doc:"A role in the spec's models."`
	Text       specs.Expr `spec:"text" doc:"What to embed. Only trajectories can do without it."`
	Output     string     `spec:"output" doc:"The column for the vector."`
	Batch      int        `spec:"batch" min:"1" max:"2048" doc:"The most texts in one request."`
	Dimensions *int       `spec:"dimensions" min:"1" doc:"The length to ask for, of a model that has several."`
	MaxChars   *int       `spec:"max_chars" min:"1" doc:"Embed only so many characters, from the start of a text."`
}

func (o *embedOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	e := &embedder{
		model: p.Model("model", o.Model), texts: rowtext.Bind(p, p, "text", o.Text), batch: o.Batch,
		dimensions: orZero(o.Dimensions), maxChars: orZero(o.MaxChars),
		output: o.Output, result: withOutput(p, o.Output, columns.ListOf(arrow.PrimitiveTypes.Float32)),
	}
	e.hash = label.Hash(strings.TrimSpace(o.Text.SQL), strconv.Itoa(e.dimensions), strconv.Itoa(e.maxChars))

	return &dag.Ask{
		Schema: e.result, Reads: e.texts.Reads(), Replaces: marked(o.Output), Pose: e.pose, Apply: e.apply,
	}, nil
}

func orZero(n *int) int {
	if n == nil {
		return 0
	}

	return *n
}

// embedder notes a row's model and then its floats, or nothing for a row without text.
type embedder struct {
	model                       llm.Model
	texts                       rowtext.Texts
	batch, dimensions, maxChars int

	output, hash string
	result       *arrow.Schema

	// length is that of the first vector seen.
	length atomic.Int64
}

func (e *embedder) pose(ctx context.Context, in dag.Batch, out dag.Questions) error {
	textOf, err := e.texts.Open(ctx, in.Rows())
	if err != nil {
		return err
	}

	var blank []int

	requests, abridged := gatherer{out: out, most: e.batch, answer: e.ask}, e.texts.Abridged(in.Rows())

	for row := range in.Len() {
		text, ok := textOf(row)
		if !ok || abridged(row) || strings.TrimSpace(text) == "" {
			blank = append(blank, row)
		} else if err := requests.add(row, llm.Text{Row: strings.Clone(in.ID(row)), Text: e.fit(in, text)}); err != nil {
			return err
		}
	}

	if err := requests.flush(); err != nil || blank == nil {
		return err
	}

	in.Warn("some rows have no text, and so their " + e.output + " is null")

	return out.Ask(blank, func(context.Context) ([]dag.Answer, error) { return make([]dag.Answer, len(blank)), nil })
}

// fit returns a text as it is sent, in memory of its own.
func (e *embedder) fit(in dag.Batch, text string) string {
	if e.texts.OfMessages() {
		text = strings.ReplaceAll(text, rowtext.Separator, "\n")
	}

	if e.maxChars == 0 || len(text) <= e.maxChars {
		return strings.Clone(text)
	}

	// White space must not be all that is left.
	text, count := strings.TrimSpace(text), 0

	for end := range text {
		if count++; count > e.maxChars {
			in.Warn(fmt.Sprintf("of some texts, only the first %d characters were embedded", e.maxChars))

			return strings.Clone(text[:end])
		}
	}

	return strings.Clone(text)
}

func (e *embedder) ask(ctx context.Context, texts []llm.Text) ([]dag.Answer, error) {
	results, err := e.model.Embed(ctx, texts, e.dimensions)
	if err != nil {
		return nil, err
	}

	answers := make([]dag.Answer, len(results))

	for i, result := range results {
		if result.Failure != nil {
			answers[i] = lostTo(result.Failure)

			continue
		}

		if err := e.checkLength(len(result.Value.Vector)); err != nil {
			return nil, err
		}

		note := counted.Append(make([]byte, 0, 64+arrow.Float32SizeBytes*len(result.Value.Vector)), result.Value.Model)
		answers[i].Note, _ = binary.Append(note, binary.LittleEndian, result.Value.Vector) // floats have a fixed size
	}

	return answers, nil
}

// checkLength fails the run, as nothing says which of two lengths is the right one.
func (e *embedder) checkLength(length int) error {
	e.length.CompareAndSwap(0, int64(length))

	if other := int(e.length.Load()); other != length {
		return fmt.Errorf("there are vectors of %d and of %d numbers, so %q has not always been the same model; "+
			"give its role a new `cache_scope` to embed every row anew", min(length, other), max(length, other), e.model.Name())
	}

	return nil
}

func (e *embedder) apply(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
	vectors := array.NewListBuilder(memory.DefaultAllocator, arrow.PrimitiveTypes.Float32)
	floats, marks := vectors.ValueBuilder().(*array.Float32Builder), label.NewBuilder(e.hash)

	for row := range in.Len() {
		if len(in.Note(row)) == 0 {
			vectors.AppendNull()
			marks.AppendNull()

			continue
		}

		model, packed := counted.Cut(in.Note(row))

		// Some of the answers may be those of an earlier attempt.
		if err := e.checkLength(len(packed) / arrow.Float32SizeBytes); err != nil {
			return nil, err
		}

		marks.Append(model)
		vectors.Append(true)
		floats.Reserve(len(packed) / arrow.Float32SizeBytes)

		for ; len(packed) > 0; packed = packed[arrow.Float32SizeBytes:] {
			floats.UnsafeAppend(math.Float32frombits(binary.LittleEndian.Uint32(packed)))
		}
	}

	added := map[string]arrow.Array{e.output: vectors.NewArray(), label.By(e.output): marks.NewArray()}

	return columns.Assemble(e.result, in.Rows(), added), nil
}
