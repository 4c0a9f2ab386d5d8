package tokenizer

import (
	"errors"
	"math"
	"sort"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/tokenizer/bpe"
	"github.com/rowmill/rowmill/internal/tokenizer/split"
)

// Range is the bytes of a text from Start up to End.
type Range = split.Range

// Input is a text to encode.
type Input struct {
	Text []byte

	// Plain is the parts of the text that must not become control tokens, sorted and without overlap. A control token
	// that has a byte in one of them stays text, and is encoded as one run with the text around it. Nor does the model
	// give a control id for a run that has such a byte, but for the unknown token of a character that counts as lost.
	// A control token that strips white space strips that in Plain too, as the library would.
	Plain []Range

	// Same is a number of leading bytes that are as in this Encoder's previous Input, and as much in Plain. Encoding
	// then starts after the last added token that those bytes settle. 0 is always right.
	Same int

	// Continues says that the text follows other text, so that no space or ▁ is put before it.
	Continues bool
}

// Encoding is the ids of a text.
type Encoding struct {
	IDs  []int32 // as from encode(text, add_special_tokens=False); valid until the next Encode, and not to be changed
	Same int     // at least this many leading ids are as in the previous Encoding
	Lost int     // how many characters have no token, and so are dropped or written as the unknown token
}

// Encoder encodes texts for one goroutine. It gets faster as it comes to know their words.
type Encoder struct {
	tokenizer *Tokenizer
	control   []bool // by place among the added tokens
	model     *bpe.Encoder

	input    Input
	ids      []int32
	lost     int
	restarts []restart // one for each added token that was found before normalizing

	run    normalizedRun
	memo   memo
	stages []pieces // what goes into the first stage, then what comes out of each
}

// restart is the state of an Encoder after an added token. No run reaches across that, so it holds for any text that
// has the same bytes up to the cursor's horizon.
type restart struct {
	cursor

	ids, lost int
}

// NewEncoder returns an Encoder for which the given ids are control tokens.
func (t *Tokenizer) NewEncoder(control []int32) *Encoder {
	e := &Encoder{
		tokenizer: t, control: make([]bool, len(t.added)), model: t.model.NewEncoder(control),
		run: normalizedRun{tracks: !t.normalized.empty()}, stages: make([]pieces, len(t.stages)+1),
	}

	for _, id := range control {
		if at, found := t.findAdded(id); found {
			e.control[at] = true
		}
	}

	return e
}

// Encode returns the ids of a text, which must be UTF-8. An error never quotes the text.
func (e *Encoder) Encode(in Input) (Encoding, error) {
	from := e.rewind(in)
	if err := e.encode(from.cursor); err != nil {
		e.restarts = e.restarts[:0]

		return Encoding{}, err
	}

	return Encoding{IDs: e.ids[:len(e.ids):len(e.ids)], Same: from.ids, Lost: e.lost}, nil
}

// rewind goes back to the last restart that holds for a new input.
func (e *Encoder) rewind(in Input) (from restart) {
	same := min(in.Same, len(in.Text))
	if in.Continues != e.input.Continues {
		same = 0
	}

	kept := sort.Search(len(e.restarts), func(i int) bool { return e.restarts[i].horizon > same })
	if kept > 0 {
		from = e.restarts[kept-1]
	}

	e.input, e.restarts, e.ids, e.lost = in, e.restarts[:kept], e.ids[:from.ids], from.lost

	return from
}

func (e *Encoder) encode(from cursor) error {
	t := e.tokenizer
	if !utf8.Valid(e.input.Text[from.at:]) {
		return errors.New("the text is not valid UTF-8")
	}

	f := finder{cursor: from, trie: &t.raw, tokens: t.added, text: e.input.Text}
	refused := func(token int, place Range) bool { return e.control[token] && e.touchesPlain(place) }

	for {
		run, token := f.next(refused)
		if err := e.encodeRun(run); err != nil || token == nil {
			return err
		}

		e.ids = append(e.ids, token.ID)
		e.restarts = append(e.restarts, restart{f.cursor, len(e.ids), e.lost})
	}
}

func (e *Encoder) touchesPlain(part Range) bool {
	plain := e.input.Plain

	at := sort.Search(len(plain), func(i int) bool { return plain[i].End > part.Start })
	for ; at < len(plain) && plain[at].Start < part.End; at++ {
		if plain[at].Start < plain[at].End {
			return true
		}
	}

	return false
}

// encodeRun encodes the text between two added tokens of the first pass.
func (e *Encoder) encodeRun(run Range) error {
	if run.Start == run.End {
		return nil
	}

	position := afterToken
	if run.Start == 0 && e.input.Continues {
		position = continuation
	} else if run.Start == 0 {
		position = atStart
	}

	t, guarded := e.tokenizer, e.touchesPlain(run)

	text := e.run.normalize(t.normalizers, e.input.Text[run.Start:run.End], position == continuation)
	f := finder{trie: &t.normalized, tokens: t.added, text: text}
	refused := func(token int, place Range) bool {
		from := e.run.origin(place)

		return e.control[token] && e.touchesPlain(Range{Start: run.Start + from.Start, End: run.Start + from.End})
	}

	for ; ; position = afterToken {
		part, token := f.next(refused)
		if err := e.recall(passage{text[part.Start:part.End], position, guarded}); err != nil || token == nil {
			return err
		}

		e.ids = append(e.ids, token.ID)
	}
}

// recall encodes a passage, unless the memo has its ids.
func (e *Encoder) recall(p passage) error {
	slot, holds := e.memo.find(p)
	if holds {
		e.ids = append(e.ids, slot.ids...)

		return nil
	}

	ids, lost := len(e.ids), e.lost

	err := e.encodePassage(p)
	if slot != nil && err == nil && e.lost == lost {
		slot.keep(p, e.ids[ids:])
	}

	return err
}

func (e *Encoder) encodePassage(p passage) error {
	if len(p.text) == 0 {
		return nil
	}

	in := &e.stages[0]
	in.text, in.ranges, in.position = p.text, append(in.ranges[:0], Range{End: len(p.text)}), p.position

	for i, stage := range e.tokenizer.stages {
		out := &e.stages[i+1]
		out.text, out.ranges, out.position = in.text, out.ranges[:0], in.position

		if err := stage.apply(out, in); err != nil {
			return err
		}

		in = out
	}

	if len(in.text) > math.MaxInt32/2 {
		return errors.New("the text has more than 1 GiB between two added tokens")
	}

	var lost int

	e.ids, lost = e.model.Append(e.ids, in.text, in.ranges, p.guarded)
	e.lost += lost

	return nil
}
