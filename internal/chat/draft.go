package chat

import (
	"errors"

	"github.com/rowmill/rowmill/internal/jinja"
	"github.com/rowmill/rowmill/internal/tokenizer"
)

// draft is the text of one turn, its prompt and then its target, and the ids of that text.
//
// Each turn's draft is the last one's, cut where they differ and written on. The renderer, the encoder and the
// stitcher each hold an earlier state of it, and are told how much of that still stands, so a turn costs what is new.
type draft struct {
	text  []byte
	plain []tokenizer.Range
	ids   []int32

	// rendered counts the leading bytes that are as in the renderer's last output, and encoded those that are as in
	// the encoder's last input. returned counts the leading ids that are as in the encoder's last output, and stitched
	// those that are as in the open sample.
	rendered, encoded, returned, stitched int

	// encoder keeps its place in the text. sequel encodes a target by itself.
	encoder, sequel *tokenizer.Encoder
}

var errUnencodable = errors.New("the tokenizer has no token for a character in it or its context")

// start makes the text that of a prompt, which is the renderer's last output.
func (d *draft) start(prompt jinja.Output) {
	d.text, d.encoded = d.text[:d.rendered], min(d.encoded, d.rendered)

	for len(d.plain) > 0 && d.plain[len(d.plain)-1].Start >= d.rendered {
		d.plain = d.plain[:len(d.plain)-1]
	}

	if last := len(d.plain) - 1; last >= 0 {
		d.plain[last].End = min(d.plain[last].End, d.rendered)
	}

	d.add(prompt, d.rendered, len(prompt.Text))
}

// add appends a stretch of the renderer's last output.
func (d *draft) add(out jinja.Output, start, end int) {
	shift := len(d.text) - start
	if shift == 0 && d.rendered == start {
		d.rendered = end
	}

	d.text = append(d.text, out.Text[start:end]...)

	for _, span := range spansIn(out.Spans, start, end) {
		d.plain = append(d.plain, tokenizer.Range{Start: max(span.Start, start) + shift, End: min(span.End, end) + shift})
	}
}

// encodePrompt makes the ids those of the text.
func (d *draft) encodePrompt() error {
	ids, same, err := d.encode()
	if err == nil {
		d.take(ids, same)
	}

	return err
}

// encodeTarget adds the ids of the text from an offset on, where the prompt ends. It reports whether a token of the
// whole text would have reached across that place. A served model reads the prompt's ids and goes on from there, so
// the two sides are then encoded apart.
func (d *draft) encodeTarget(start int) (cut bool, err error) {
	ids, same, err := d.encode()
	if err != nil {
		return false, err
	}

	if same == len(d.ids) {
		d.take(ids, same)

		return false, nil
	}

	target := tokenizer.Input{Text: d.text[start:], Continues: true}

	first := len(d.plain)
	for first > 0 && d.plain[first-1].Start >= start {
		first--
	}

	for _, r := range d.plain[first:] {
		target.Plain = append(target.Plain, tokenizer.Range{Start: r.Start - start, End: r.End - start})
	}

	encoding, err := whole(d.sequel.Encode(target))
	d.ids = append(d.ids, encoding.IDs...)

	return true, err
}

// encode returns the ids of the text, and how many of the draft's they begin with.
func (d *draft) encode() (ids []int32, same int, err error) {
	encoding, err := whole(d.encoder.Encode(tokenizer.Input{Text: d.text, Plain: d.plain, Same: d.encoded}))
	if err != nil {
		d.encoded, d.returned = 0, 0

		return nil, 0, err
	}

	same = min(d.returned, encoding.Same)
	same += sharedPrefix(d.ids[same:], encoding.IDs[same:])
	d.encoded, d.returned = len(d.text), same

	return encoding.IDs, same, nil
}

func (d *draft) take(ids []int32, same int) {
	d.ids = append(d.ids[:same], ids[same:]...)
	d.returned, d.stitched = len(ids), min(d.stitched, same)
}

// replace makes the ids those of a recorded prompt, which begin with that many of the draft's.
func (d *draft) replace(ids []int32, same int) {
	d.ids = append(d.ids[:same], ids[same:]...)
	d.returned, d.stitched = min(d.returned, same), min(d.stitched, same)
}

// whole makes an error of an encoding that lacks part of its text.
func whole(encoding tokenizer.Encoding, err error) (tokenizer.Encoding, error) {
	if err == nil && encoding.Lost > 0 {
		err = errUnencodable
	}

	return encoding, err
}
