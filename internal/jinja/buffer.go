package jinja

import (
	"iter"
	"slices"
	"sort"
	"strings"
)

// A Span is a range of bytes that came from the caller.
type Span struct {
	Start, End int
	From       Origin
}

// A buffer is text with its origins. Its spans are sorted and never empty, and two that touch differ in origin.
type buffer struct {
	text  []byte
	spans []Span
}

func (b *buffer) len() int { return len(b.text) }

// own writes the template's own text.
func (b *buffer) own(s string) {
	if len(b.text)+len(s) > maxText {
		panic(failure{cause: "the text grows beyond 256 MiB"})
	}

	b.text = append(b.text, s...)
}

func (b *buffer) write(s string, from Origin) {
	b.own(s)
	b.attribute(len(b.text)-len(s), len(b.text), from)
}

// attribute gives an origin to a range that lies after all spans so far.
func (b *buffer) attribute(start, end int, from Origin) {
	if from == 0 || start == end {
		return
	}

	if last := len(b.spans) - 1; last >= 0 && b.spans[last].End == start && b.spans[last].From == from {
		b.spans[last].End = end
	} else {
		b.spans = append(b.spans, Span{start, end, from})
	}
}

// string writes a string value.
func (b *buffer) string(v Value) {
	if v.tag&mixed == 0 {
		b.write(v.text(), v.from)
	} else {
		b.part(v, 0, int(v.n))
	}
}

// part writes a range of a string value.
func (b *buffer) part(v Value, start, end int) {
	if v.tag&mixed == 0 {
		b.write(v.text()[start:end], v.from)
	} else {
		b.copy(v.text(), as[mixedString](v).spans, start, end)
	}
}

// copy writes a range of a text that has the given spans.
func (b *buffer) copy(text string, spans []Span, start, end int) {
	shift := len(b.text) - start
	b.own(text[start:end])

	for _, span := range overlapping(spans, start, end) {
		b.attribute(max(span.Start, start)+shift, min(span.End, end)+shift, span.From)
	}
}

func (b *buffer) repeat(s string, from Origin, count int) {
	if count > 0 && s != "" {
		b.write(strings.Repeat(s, min(count, maxText/len(s)+1)), from)
	}
}

func (b *buffer) truncate(length int) {
	b.text = b.text[:length]

	kept := len(b.spans)
	for kept > 0 && b.spans[kept-1].Start >= length {
		kept--
	}
	b.spans = b.spans[:kept]

	if kept > 0 {
		b.spans[kept-1].End = min(b.spans[kept-1].End, length)
	}
}

// cut takes what was written since mark off the output, as a string.
func (r *Renderer) cut(mark int) Value {
	b := r.out
	r.spend((b.len() - mark) / bytesPerStep)

	first := len(b.spans)
	for first > 0 && b.spans[first-1].End > mark {
		first--
	}

	v := clipped(string(b.text[mark:]), b.spans[first:], mark)
	b.truncate(mark)

	return v
}

// clipped makes a string of text that starts at an offset, from the spans that overlap it there.
func clipped(text string, spans []Span, offset int) Value {
	switch {
	case len(spans) == 0 || text == "":
		return own(text)
	case spans[0].Start <= offset && spans[0].End >= offset+len(text):
		return String(text, spans[0].From)
	}

	spans = slices.Clone(spans)
	for i, span := range spans {
		spans[i].Start, spans[i].End = max(span.Start-offset, 0), min(span.End-offset, len(text))
	}

	return spanned(text, spans)
}

func overlapping(spans []Span, start, end int) []Span {
	if len(spans) == 0 || spans[0].End > start && spans[len(spans)-1].Start < end {
		return spans
	}

	spans = SpansFrom(spans, start)
	if len(spans) == 0 || spans[0].Start >= end {
		return nil
	}

	return spans[:sort.Search(len(spans), func(i int) bool { return spans[i].Start >= end })]
}

// SpansFrom returns the spans that have a byte at or after an offset. It is quickest near the end, where a
// conversation grows.
func SpansFrom(spans []Span, offset int) []Span {
	const near = 8

	if far := len(spans) - near; far > 0 && spans[far].End > offset {
		return spans[sort.Search(far, func(i int) bool { return spans[i].End > offset }):]
	}

	first := len(spans)
	for first > 0 && spans[first-1].End > offset {
		first--
	}

	return spans[first:]
}

// substring returns a range of a string's bytes, which is as safe as the whole.
func (v Value) substring(start, end int) Value {
	switch {
	case end-start == int(v.n):
		return v
	case v.tag&mixed == 0:
		return String(v.text()[start:end], v.from).markedLike(v)
	}

	return clipped(v.text()[start:end], overlapping(as[mixedString](v).spans, start, end), start).markedLike(v)
}

// runs yields a string in pieces of one origin each.
func (v Value) runs() iter.Seq2[string, Origin] {
	return func(yield func(string, Origin) bool) {
		text, done := v.text(), 0
		if v.tag&mixed != 0 {
			for _, span := range as[mixedString](v).spans {
				if !yield(text[done:span.Start], 0) || !yield(text[span.Start:span.End], span.From) {
					return
				}
				done = span.End
			}
		}

		yield(text[done:], v.from)
	}
}

// withheld returns a string's text with … for the caller's.
func (v Value) withheld() string {
	var shown strings.Builder
	for text, from := range v.runs() {
		if from != 0 && text != "" {
			text = "…"
		}
		shown.WriteString(text)
	}

	return shown.String()
}
