package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/prompt"
	"github.com/rowmill/rowmill/llm"
	"github.com/rowmill/rowmill/modules/internal/rowtext"
)

const (
	instructions = "You are shown typical texts of one group. Name the topic that they share, in two to six words, " +
		"specifically enough to tell the group from others. " + prompt.FenceNotice

	// An answer that meets the schema is stored, so the schema itself must refuse a blank name. llama.cpp makes a
	// pattern the grammar of the string's JSON: it must be anchored, bound the length, and allow nothing that needs an
	// escape.
	escaped     = `\\x00-\\x1f\\x22\\x5c`
	spaces      = ` \u0085\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000`
	namePattern = `^ ?[^` + escaped + spaces + `][^` + escaped + `]{0,99}$`

	nameSchema = `{"type": "object", "properties": {"name": {"type": "string", "pattern": "` + namePattern + `"}}, ` +
		`"required": ["name"], "additionalProperties": false}`

	// exampleChars is how much of each example the model is shown.
	exampleChars = 1000

	// mostAtOnce bounds the names that are waited for. The role's own limits hold as well.
	mostAtOnce = 64
)

// namer has a model name each cluster by the texts of its examples.
type namer struct {
	model    llm.Model
	texts    rowtext.Texts
	examples int64
	hash     string
}

// bindNamer returns nil without the option `model`.
func (o *options) bindNamer(p dag.Planner) *namer {
	if o.Model == "" {
		if o.Text.Given() {
			p.Errorf("text", "`text` is what a model names the clusters by; give `model` too, or leave it out")
		}

		return nil
	}

	return &namer{
		model:    p.Model("model", o.Model),
		texts:    rowtext.Bind(p, p, "text", o.Text),
		examples: int64(o.Examples),
		hash:     label.Hash(instructions, nameSchema, strings.TrimSpace(o.Text.SQL), strconv.Itoa(o.Examples)),
	}
}

// example is a row that the model is shown. Its note is its placing, and then this as JSON.
type example struct {
	ID, Text string
}

// naming is what a row is told after its placing, as JSON. It has either a Name or a Problem.
type naming struct {
	Name, Model, Problem string `json:",omitempty"`
}

// sendExamples sends on every row's placing and place, and the examples that have a text.
func (n *namer) sendExamples(ctx context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	var (
		chosen []int
		note   []byte
	)

	for row := range in.Len() {
		note = in.Place(row).Append(append(append(note[:0], ofRow), in.Note(row)...))
		out.Send(nil, note)

		if readPlacing(in.Note(row)).rank <= n.examples {
			chosen = append(chosen, row)
		}
	}

	if chosen == nil {
		return nil
	}

	rows := columns.Take(in.Rows(), chosen)

	textOf, err := n.texts.Open(ctx, rows)
	if err != nil {
		return err
	}

	abridged := n.texts.Abridged(rows)

	for i, row := range chosen {
		if text, ok := textOf(i); ok && !abridged(i) && strings.TrimSpace(text) != "" {
			encoded, _ := json.Marshal(example{ID: in.ID(row), Text: clip(text)}) // Strings cannot fail.
			out.Send(nil, slices.Concat([]byte{ofCluster}, in.Note(row), encoded))
		}
	}

	return nil
}

func clip(text string) string {
	chars := 0

	for at := range text {
		if chars++; chars > exampleChars {
			return text[:at] + "…"
		}
	}

	return text
}

// tellNames asks for all names, and then tells every row its placing and the naming of its cluster.
func (n *namer) tellNames(ctx context.Context, in dag.Inbox, out dag.Outbox) error {
	examples := map[uint16][]example{}

	more := in.NextKey() && in.NextNote()
	for ; more && in.Note()[0] == ofCluster; more = in.NextNote() {
		var shown example
		if err := json.Unmarshal(in.Note()[1+placingBytes:], &shown); err != nil {
			return err
		}

		cluster := readPlacing(in.Note()[1:]).cluster
		examples[cluster] = append(examples[cluster], shown)
	}

	namings, err := n.nameAll(ctx, examples)
	if err != nil {
		return err
	}

	var told []byte

	for ; more; more = in.NextNote() {
		placed, place := in.Note()[1:][:placingBytes], in.Note()[1+placingBytes:]

		told = append(told[:0], placed...)
		if named := namings[readPlacing(placed).cluster]; named != nil {
			told = append(told, *named...)
		}

		out.Tell(dag.ReadPlace(place), told)
	}

	return nil
}

// nameAll returns the encoded naming of each cluster that has examples.
func (n *namer) nameAll(ctx context.Context, examples map[uint16][]example) (map[uint16]*[]byte, error) {
	namings := map[uint16]*[]byte{}

	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(mostAtOnce)

	for cluster, shown := range examples {
		encoded := new([]byte)
		namings[cluster] = encoded

		calls.Go(func() error {
			named, err := n.name(ctx, shown)
			if failure, ok := errors.AsType[*llm.Failure](err); ok {
				named = naming{Problem: failure.Error()}
			} else if err != nil {
				return err
			}

			*encoded, err = json.Marshal(named)

			return err
		})
	}

	return namings, calls.Wait()
}

func (n *namer) name(ctx context.Context, examples []example) (naming, error) {
	var ids, fenced []string
	for _, shown := range examples {
		ids, fenced = append(ids, shown.ID), append(fenced, prompt.Fence(shown.Text))
	}

	reply, err := n.model.Chat(ctx, llm.Chat{Schema: nameSchema, Rows: ids, Messages: []llm.Message{
		{Role: llm.System, Content: instructions},
		{Role: llm.User, Content: strings.Join(fenced, "\n\n")},
	}})
	if err != nil {
		return naming{}, err
	}

	var answer struct{ Name string }

	err = json.Unmarshal([]byte(reply.Content), &answer)

	return naming{Name: strings.TrimSpace(answer.Name), Model: reply.Model}, err
}
