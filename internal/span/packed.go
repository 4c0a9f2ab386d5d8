package span

import (
	"encoding/binary"
	"errors"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/counted"
)

// A packed span is what a span is in work files. Of each attribute, it has only what lies between the start and the
// end that it shares with the same attribute of an earlier span, its base, which it names by the hash of its bytes.
// So a run takes room in proportion to its messages, and not to their square.

// Packer packs spans, one after another. Its zero value is ready.
type Packer struct {
	echoes Echoes[packed]
}

type packed struct {
	value string

	// in is the hash of the packed span that has the attribute. It is set once that is whole.
	in *xxh3.Uint128
}

// Append appends a span without its ID.
func (p *Packer) Append(dst []byte, s *Span) []byte {
	start, hash := len(dst), new(xxh3.Uint128)

	for _, text := range s.texts() {
		dst = counted.Append(dst, *text)
	}

	for _, number := range s.numbers() {
		dst = binary.AppendVarint(dst, *number)
	}

	dst = binary.AppendUvarint(appendAttributes(dst, s.Resource), uint64(len(s.Events)))
	for _, event := range s.Events {
		dst = appendAttributes(binary.AppendVarint(counted.Append(dst, event.Name), event.Time), event.Attributes)
	}

	var base xxh3.Uint128

	p.echoes.Begin(s)

	if _, first := p.echoes.Expected(); first != nil {
		base = *first.in
	}

	dst = binary.AppendUvarint(binary.AppendUvarint(dst, base.Hi), base.Lo)
	dst = binary.AppendUvarint(dst, uint64(len(s.Attributes)))

	for _, a := range s.Attributes {
		dst = p.appendChange(dst, a)
		p.echoes.Keep(a.Key, packed{a.Value, hash})
	}

	*hash = xxh3.Hash128(dst[start:])
	p.echoes.End(s.Size())

	return dst
}

// appendChange appends 0 and a whole attribute, or its position in the base from 1 and how it differs.
func (p *Packer) appendChange(dst []byte, a Attribute) []byte {
	earlier, position := p.echoes.Earlier(a.Key)
	if earlier == nil {
		return counted.Append(counted.Append(append(dst, 0), a.Key), a.Value)
	}

	prefix, suffix := len(a.Value), 0
	if a.Value != earlier.value {
		prefix = SharedPrefix(a.Value, earlier.value)
		suffix = sharedSuffix(a.Value[prefix:], earlier.value[prefix:])
	}

	for _, n := range [...]int{position + 1, prefix, suffix} {
		dst = binary.AppendUvarint(dst, uint64(n))
	}

	return counted.Append(dst, a.Value[prefix:len(a.Value)-suffix])
}

func appendAttributes(dst []byte, all Attributes) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(all)))
	for _, a := range all {
		dst = counted.Append(counted.Append(dst, a.Key), a.Value)
	}

	return dst
}

func (s *Span) texts() [10]*string {
	return [...]*string{
		&s.TraceID, &s.SpanID, &s.ParentID, &s.Part, &s.Name, &s.Kind, &s.Scope, &s.Status, &s.StatusMessage, &s.Content,
	}
}

func (s *Span) numbers() [4]*int64 {
	return [...]*int64{&s.Start, &s.End, &s.DroppedAttributes, &s.DroppedEvents}
}

// Unpacker gives back the spans of whole traces, in the order in which they were packed, and one packer's after
// another's. Its zero value is ready.
type Unpacker struct {
	// bases has the spans that none has followed yet. A packer makes each the base of one at most.
	bases map[xxh3.Uint128]Attributes

	// rest is what is left of the span that is being read.
	rest string
}

var errNoBase = errors.New("a span was parted from an earlier one of its trace, whose attributes it repeats")

// Unpack returns the span that a [Packer] made the text of. It shares the text's memory.
func (u *Unpacker) Unpack(text string) (*Span, error) {
	s := &Span{}
	u.rest = text

	for _, field := range s.texts() {
		*field = u.text()
	}

	for _, field := range s.numbers() {
		*field = u.signed()
	}

	s.Resource = u.attributes(u.attribute)

	for range u.unsigned() {
		s.Events = append(s.Events, Event{Name: u.text(), Time: u.signed(), Attributes: u.attributes(u.attribute)})
	}

	hash := xxh3.Uint128{Hi: u.unsigned(), Lo: u.unsigned()}

	base, found := u.bases[hash]
	if !found && hash != (xxh3.Uint128{}) {
		return nil, errNoBase
	}

	if u.bases == nil {
		u.bases = map[xxh3.Uint128]Attributes{}
	}

	delete(u.bases, hash)

	s.Attributes = u.attributes(func() Attribute { return u.changed(base) })
	u.bases[xxh3.HashString128(text)] = s.Attributes

	return s, nil
}

func (u *Unpacker) attributes(next func() Attribute) (all Attributes) {
	if count := u.unsigned(); count > 0 {
		all = make(Attributes, count)
	}

	for i := range all {
		all[i] = next()
	}

	return all
}

func (u *Unpacker) attribute() Attribute { return Attribute{Key: u.text(), Value: u.text()} }

func (u *Unpacker) changed(base Attributes) Attribute {
	position := u.unsigned()
	if position == 0 {
		return u.attribute()
	}

	a, prefix, suffix := base[position-1], u.unsigned(), int(u.unsigned())
	a.Value = a.Value[:prefix] + u.text() + a.Value[len(a.Value)-suffix:]

	return a
}

func (u *Unpacker) text() (text string) {
	size := u.unsigned()
	text, u.rest = u.rest[:size], u.rest[size:]

	return text
}

func (u *Unpacker) unsigned() (n uint64) {
	for shift, more := 0, true; more; shift += 7 {
		n, more, u.rest = n|uint64(u.rest[0]&0x7F)<<shift, u.rest[0] >= 0x80, u.rest[1:]
	}

	return n
}

// signed undoes the zigzag of [binary.AppendVarint].
func (u *Unpacker) signed() int64 {
	n := u.unsigned()

	return int64(n>>1) ^ -int64(n&1)
}
