package jinja

import "github.com/rowmill/rowmill/internal/borrow"

// An Output is valid until the next Render, and must not be changed.
type Output struct {
	Text  []byte
	Spans []Span // sorted, never empty, never of origin 0; two that touch differ in origin

	// Same is the longest prefix, in bytes, that equals the previous Output of this Renderer in text and origins. A
	// Render that fails has no Output, and leaves the previous one in force.
	Same int
}

// A draft is the output of a render under way: its own text, into which that of traces is yet to be inserted.
type draft struct {
	buffer
	insertions []insertion
}

type insertion struct {
	at    int
	trace *trace
}

func (d *draft) reset() {
	d.truncate(0)
	d.insertions = d.insertions[:0]
}

// A placement says what the result already holds of a trace's text.
type placement struct {
	version int // of the result
	offset  int
	intact  int // how many leading bytes the trace has kept since
}

// A result is the latest Output. The next is laid over it, so that what they share is neither copied nor, where a
// trace vouches for it, compared.
type result struct {
	buffer
	version int
	length  int // of the new output so far
	same    int // equals length until the new output has parted from the old
}

func (o *result) update(d *draft) Output {
	total := d.len()
	for _, next := range d.insertions {
		total += next.trace.text.len()
	}
	if total > maxText {
		fail("the text grows beyond %d MiB", maxText>>20)
	}

	o.length, o.same = 0, 0
	done := 0
	for _, next := range d.insertions {
		o.add(&d.buffer, done, next.at)
		o.insert(next.trace)
		done = next.at
	}
	o.add(&d.buffer, done, d.len())
	o.truncate(o.length)
	o.version++

	return Output{Text: o.text, Spans: o.spans, Same: o.same}
}

func (o *result) insert(t *trace) {
	offset, known := o.length, 0
	if t.placed.version == o.version && t.placed.offset == offset && o.same == offset {
		known = t.placed.intact
	}

	o.length += known
	o.same += known
	o.add(&t.text, known, t.text.len())
	t.placed = placement{version: o.version + 1, offset: offset, intact: t.text.len()}
}

// add continues the new output with a range of a buffer.
func (o *result) add(b *buffer, start, end int) {
	if start < end && o.same == o.length {
		shared := commonPrefix(borrow.String(o.text[o.length:]), borrow.String(b.text[start:end]))
		shared = commonOrigins(o.spans, o.length, b.spans, start, shared)
		o.same += shared
		o.length += shared
		start += shared
	}

	if start < end {
		o.truncate(o.length)
		o.copy(borrow.String(b.text), b.spans, start, end)
		o.length += end - start
	}
}

func commonPrefix(a, b string) int {
	length, shared := min(len(a), len(b)), 0
	if a[:length] == b[:length] {
		return length
	}

	for _, stride := range [...]int{1024, 32} {
		for shared+stride <= length && a[shared:shared+stride] == b[shared:shared+stride] {
			shared += stride
		}
	}

	for a[shared] == b[shared] {
		shared++
	}

	return shared
}

// commonOrigins says for how many bytes, up to length, two texts have equal origins from the given offsets on.
func commonOrigins(a []Span, offsetA int, b []Span, offsetB, length int) int {
	if length == 0 {
		return 0
	}

	a, b = overlapping(a, offsetA, offsetA+length), overlapping(b, offsetB, offsetB+length)
	clip := func(spans []Span, i, offset int) Span {
		if i >= len(spans) {
			return Span{Start: length, End: length}
		}

		return Span{max(spans[i].Start-offset, 0), min(spans[i].End-offset, length), spans[i].From}
	}

	for i := range max(len(a), len(b)) {
		switch x, y := clip(a, i, offsetA), clip(b, i, offsetB); {
		case x.Start != y.Start || x.From != y.From:
			return min(x.Start, y.Start)
		case x.End != y.End:
			return min(x.End, y.End)
		}
	}

	return length
}
