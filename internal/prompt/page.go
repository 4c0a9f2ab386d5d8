package prompt

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// bar starts each line of a message's own text.
const bar = "| "

// page is the lines of a transcript.
type page []line

type line struct {
	text string

	// quoted marks a message's own text, and opens its header.
	quoted, opens bool

	// position is that of the message.
	position int
}

func (p *page) open(position int, header string) {
	*p = append(*p, line{text: header, opens: true, position: position})
}

func (p *page) add(text string, quoted bool) {
	*p = append(*p, line{text: text, quoted: quoted, position: (*p)[len(*p)-1].position})
}

func (p *page) label(text string) { p.add(text, false) }

func (p *page) quote(text string) {
	for text != "" {
		end := lineEnd(text)
		if end < 0 {
			p.add(text, true)

			return
		}

		_, size := utf8.DecodeRuneInString(text[end:])
		if strings.HasPrefix(text[end:], "\r\n") {
			size++
		}

		p.add(text[:end], true)
		text = text[end+size:]
	}
}

// lineEnd returns the index of the first character that any reader takes for the end of a line, or -1.
func lineEnd(text string) int {
	for at, c := range text {
		if '\n' <= c && c <= '\r' || '\x1c' <= c && c <= '\x1e' || c == '\u0085' || c == '\u2028' || c == '\u2029' {
			return at
		}
	}

	return -1
}

// quoteEnds quotes so many characters of a text, half of them from its end. A limit of 0 is none.
func (p *page) quoteEnds(text string, limit int) {
	length := utf8.RuneCountInString(text)
	if limit == 0 || length <= limit {
		p.quote(text)

		return
	}

	p.quote(text[:offset(text, limit-limit/2)])
	p.label(fmt.Sprintf("(%d characters left out)", length-limit))
	p.quote(text[offset(text, length-limit/2):])
}

// offset returns the length in bytes of a text's first characters.
func offset(text string, characters int) int {
	for at := range text {
		if characters--; characters < 0 {
			return at
		}
	}

	return len(text)
}

// margin counts the characters that a line takes beside its text.
func (l line) margin() int {
	switch {
	case l.quoted:
		return len(bar) + 1
	case l.opens:
		return 2
	default:
		return 1
	}
}

func (l line) size() int { return l.margin() + utf8.RuneCountInString(l.text) }

func (p page) size() (total int) {
	for _, l := range p {
		total += l.size()
	}

	return total
}

// shortened returns the two ends of a page that is over a limit, with a mark between them. A limit of 0 is none.
func (p page) shortened(limit int) page {
	// Nothing comes before the first header, or after the last line.
	if limit == 0 || p.size()-2 <= limit {
		return p
	}

	head, first := p.head(limit / 2)
	tail, last := p.tail(limit - head.size())

	mark := line{position: p[last].position, opens: true, text: fmt.Sprintf(
		"(%d characters left out, from [%d] to [%d])", p.size()-head.size()-tail.size(), p[first].position, p[last].position)}

	// Text is never shown without its header, nor without the label that says what part of the message it is.
	var resumed page

	for i := last; len(tail) > 0 && !tail[0].opens && (len(resumed) == 0 || !resumed[0].opens); i-- {
		labels := len(resumed) == 0 && tail[0].quoted && strings.HasSuffix(p[i].text, ":")
		if !p[i].quoted && (p[i].opens || labels) {
			resumed = slices.Insert(resumed, 0, p[i])
			resumed[0].text += " (continued)"
		}
	}

	return slices.Concat(head, page{mark}, resumed, tail)
}

// head returns as much of the start as fits, and the index of the first line that it lacks anything of.
func (p page) head(room int) (page, int) {
	end := 0
	for ; p[end].size() <= room; end++ {
		room -= p[end].size()
	}

	part := p[end]
	if room -= part.margin(); !part.quoted || room <= 0 {
		return p[:end], end
	}

	part.text = part.text[:offset(part.text, room)]

	return append(p[:end:end], part), end
}

// tail returns as much of the end as fits, and the index of the last line that it lacks anything of.
func (p page) tail(room int) (page, int) {
	last := len(p) - 1
	for ; p[last].size() <= room; last-- {
		room -= p[last].size()
	}

	part := p[last]
	if !part.quoted || room <= part.margin() {
		return p[last+1:], last
	}

	part.text = part.text[offset(part.text, part.size()-room):]

	return append(page{part}, p[last+1:]...), last
}

func (p page) String() string {
	var text strings.Builder

	text.Grow(p.size())

	for i, l := range p {
		if i > 0 {
			text.WriteByte('\n')
		}

		switch {
		case l.opens && i > 0:
			text.WriteByte('\n')
		case l.quoted && l.text == "":
			text.WriteByte(bar[0])
		case l.quoted:
			text.WriteString(bar)
		}

		text.WriteString(l.text)
	}

	return text.String()
}
