package inspect

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/tokenizer"
)

type token struct {
	id   int32
	loss Loss
}

// noLabel is the label of a token that carries no loss.
const noLabel = -100

func integers(list gjson.Result) []int32 {
	var values []int32
	for _, value := range list.ForEach {
		values = append(values, int32(value.Int()))
	}

	return values
}

func labelledTokens(fields gjson.Result) ([]token, error) {
	ids, labels := integers(fields.Get("input_ids")), integers(fields.Get("labels"))
	if len(ids) != len(labels) {
		return nil, errors.New("input_ids and labels differ in length")
	}

	tokens := make([]token, len(ids))

	for i, id := range ids {
		if labels[i] != noLabel && labels[i] != id {
			return nil, fmt.Errorf("the label of token %d is not its id", i)
		}

		tokens[i] = token{id, trainedIf(labels[i] != noLabel)}
	}

	return tokens, nil
}

func rolloutTokens(fields gjson.Result) ([]token, error) {
	ids, mask := integers(fields.Get("response_ids")), integers(fields.Get("response_mask"))
	if len(ids) != len(mask) {
		return nil, errors.New("response_ids and response_mask differ in length")
	}

	var tokens []token

	for _, id := range integers(fields.Get("prompt_ids")) {
		tokens = append(tokens, token{id, Context})
	}

	for i, id := range ids {
		tokens = append(tokens, token{id, trainedIf(mask[i] != 0)})
	}

	return tokens, nil
}

// vocabulary spells tokens. A nil one spells them as their ids.
type vocabulary struct {
	tokenizer *tokenizer.Tokenizer
	added     map[int32]bool
}

func newVocabulary(t *tokenizer.Tokenizer) *vocabulary {
	v := &vocabulary{tokenizer: t, added: map[int32]bool{}}
	for _, added := range t.Added() {
		v.added[added.ID] = true
	}

	return v
}

func (v *vocabulary) stretches(tokens []token) ([]Stretch, error) {
	var stretches []Stretch

	for len(tokens) > 0 {
		piece, err := v.piece(tokens)
		if err != nil {
			return nil, err
		}

		loss := tokens[0].loss
		if slices.ContainsFunc(tokens[:len(piece.IDs)], func(t token) bool { return t.loss != loss }) {
			loss = Mixed
		}

		if len(stretches) == 0 || stretches[len(stretches)-1].Loss != loss {
			stretches = append(stretches, Stretch{Loss: loss})
		}

		last := &stretches[len(stretches)-1]
		last.Pieces, tokens = append(last.Pieces, piece), tokens[len(piece.IDs):]
	}

	for i, stretch := range stretches {
		var text strings.Builder
		for _, piece := range stretch.Pieces {
			text.WriteString(piece.Text)
		}

		stretches[i].Text = text.String()
	}

	return stretches, nil
}

// piece takes the first token, and those after it that go on with a character that it leaves open.
func (v *vocabulary) piece(tokens []token) (Piece, error) {
	if v == nil {
		return Piece{IDs: []int32{tokens[0].id}, Text: fmt.Sprintf("%d ", tokens[0].id)}, nil
	}

	var (
		ids  []int32
		text []byte
	)

	for _, t := range tokens {
		longer, err := v.tokenizer.Decode(text, []int32{t.id})
		if err != nil {
			return Piece{}, fmt.Errorf("the tokenizer does not fit: %w", err)
		}

		if len(ids) > 0 && len(longer) > len(text) && utf8.RuneStart(longer[len(text)]) {
			break // a model may sample half a character and go on to another
		}

		if ids, text = append(ids, t.id), longer; !endsInsideCharacter(text) {
			break
		}
	}

	return Piece{IDs: ids, Text: strings.ToValidUTF8(string(text), "\ufffd"), Added: v.added[ids[0]]}, nil
}

func endsInsideCharacter(text []byte) bool {
	for at := len(text) - 1; at >= 0 && at > len(text)-utf8.UTFMax; at-- {
		if utf8.RuneStart(text[at]) {
			return !utf8.FullRune(text[at:])
		}
	}

	return false
}
