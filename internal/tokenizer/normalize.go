package tokenizer

import (
	"bytes"
	"sort"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/tokenizer/charset"
)

// normalizer is one step in the rewriting of a run.
type normalizer interface {
	// rewrite makes its changes to the source of a draft, from left to right. If the source continues other text, it
	// puts nothing before it.
	rewrite(d *draft, continues bool)
}

type prepend []byte

func (p prepend) rewrite(d *draft, continues bool) {
	if len(d.source) > 0 && !continues {
		d.replace(0, 0, p)
	}
}

type replace struct{ old, with []byte }

func (r replace) rewrite(d *draft, _ bool) {
	for at := 0; ; {
		ahead := bytes.Index(d.source[at:], r.old)
		if ahead < 0 {
			return
		}

		d.replace(at+ahead, at+ahead+len(r.old), r.with)
		at += ahead + len(r.old)
	}
}

type normalForm struct{ *charset.Normalizer }

func (n normalForm) rewrite(d *draft, _ bool) {
	var normal []byte

	for start, end := range n.Unsettled(d.source) {
		normal = n.Append(normal[:0], d.source[start:end])

		// The characters that stay are left out of the change, so that they keep their own origin.
		with := normal
		for start < end {
			_, size := utf8.DecodeRune(d.source[start:])
			if !bytes.HasPrefix(with, d.source[start:start+size]) {
				d.replace(start, end, with)

				break
			}

			start, with = start+size, with[size:]
		}
	}
}

// draft is a text with the changes of one normalizer.
type draft struct {
	source []byte
	copied int // how much of the source the text accounts for
	text   []byte

	changed bool
	tracks  bool // whether to keep the changes
	changes []change
}

// change is a part of the source, and the part of the text that took its place.
type change struct{ from, to Range }

func (d *draft) replace(start, end int, with []byte) {
	d.text = append(append(d.text, d.source[d.copied:start]...), with...)
	d.copied, d.changed = end, true

	if d.tracks {
		to := Range{Start: len(d.text) - len(with), End: len(d.text)}
		d.changes = append(d.changes, change{Range{Start: start, End: end}, to})
	}
}

// origin returns the part of the source that a byte of the text comes from.
func (d *draft) origin(at int) Range {
	before := sort.Search(len(d.changes), func(i int) bool { return d.changes[i].to.Start > at })
	if before > 0 {
		last := d.changes[before-1]
		if at < last.to.End {
			return last.from
		}

		at += last.from.End - last.to.End
	}

	return Range{Start: at, End: at + 1}
}

// normalizedRun normalizes one run after another, in the same memory.
type normalizedRun struct {
	drafts []draft // one for each normalizer
	tracks bool    // whether origin will be called
}

// normalize returns the normal form of a text, which is valid until the next call.
func (n *normalizedRun) normalize(normalizers []normalizer, text []byte, continues bool) []byte {
	if n.drafts == nil {
		n.drafts = make([]draft, len(normalizers))
	}

	for i, step := range normalizers {
		d := &n.drafts[i]
		*d = draft{source: text, text: d.text[:0], tracks: n.tracks, changes: d.changes[:0]}

		if step.rewrite(d, continues); d.changed {
			d.text = append(d.text, text[d.copied:]...)
			text = d.text
		}
	}

	return text
}

// origin returns the part of the last text that a part of its normal form comes from.
func (n *normalizedRun) origin(part Range) Range {
	for i := len(n.drafts) - 1; i >= 0 && part.Start < part.End; i-- {
		part = Range{Start: n.drafts[i].origin(part.Start).Start, End: n.drafts[i].origin(part.End - 1).End}
	}

	return part
}
