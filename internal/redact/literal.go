package redact

import (
	"cmp"
	"strings"
)

// findLiteral returns the first place in s[from:to] where JSON or a Python literal seems to start, or else to.
func findLiteral(s string, from, to int) int {
	if from == 0 {
		if start := space.skip(s, 0); start < to && oneOf(s, start, `["`) {
			return start
		}
	}

	for ; from < to; from++ {
		at := strings.IndexByte(s[from:to], '{')
		if at < 0 {
			break
		}

		if from += at; oneOf(s, space.skip(s, from+1), `"'`) {
			return from
		}
	}

	return to
}

// frame is an open object or array.
type frame struct {
	// label is that of the container, and so of an array's items.
	label Label

	// paired is for the "value" of an object such as {"name": "DB_PASSWORD", "value": …}.
	paired Label

	// next is for the item after one such as "--password".
	next Label
}

// walk is one pass over a literal.
type walk struct {
	*scanner

	text  string
	depth int

	// hit is the sieve's first hit at or after some place that the walk has passed. No byte is sieved twice.
	hit int

	// base is how many of the scanner's frames belong to the walks around this one.
	base int

	// key is the name before the coming value, as it is written, and label is what it says about that value.
	key   string
	label Label
}

// literal searches the JSON or Python literal that starts at a place, as far as it is one, and returns where it
// stopped. That is never between a name and its value, so the search of plain text can go on from there.
func (w *walk) literal(start int) int {
	w.base = len(w.frames)
	w.frames = append(w.frames, frame{})

	// The state after the last token that was no key, to which the search goes back in the end.
	done, hit, found := start, w.hit, len(w.found)
	hasText, afterKey := false, false

	for at := start; at < len(w.text); {
		end, isKey := w.token(at)
		if end == at || isKey && afterKey {
			break
		}

		// Brackets alone make no literal.
		if hasText = hasText || !oneOf(w.text, at, "{[(,)]}"); hasText && !isKey {
			if done, hit, found = end, w.hit, len(w.found); len(w.frames) == w.base+1 {
				break
			}
		}

		at, afterKey = space.skip(w.text, end), isKey
	}

	w.frames, w.found, w.hit = w.frames[:w.base], w.found[:found], hit

	return done
}

// token reads one token and returns its end, which is at if there is none. A key includes its colon.
func (w *walk) token(at int) (end int, isKey bool) {
	switch w.text[at] {
	case '"', '\'':
		return w.quoted(at)
	case 'b':
		// Python's bytes.
		if oneOf(w.text, at+1, `"'`) {
			if end, isKey = w.quoted(at + 1); end > at+1 {
				return end, isKey
			}
		}

		return at, false
	case '{', '[', '(':
		// A call or a placeholder is for the search of plain text.
		if w.key != "" && w.text[at] == '(' || strings.HasPrefix(w.text[at:], opening) {
			return at, false
		}

		w.frames = append(w.frames, frame{label: w.label})
	case '}', ']', ')':
		if len(w.frames) <= w.base+1 {
			return at, false
		}

		w.frames = w.frames[:len(w.frames)-1]
	case ',':
	default:
		return w.scalar(at), false
	}

	top := &w.frames[len(w.frames)-1]
	if w.key, w.label = "", top.label; top.next.rule != nil {
		w.label, top.next = cmp.Or(top.label, top.next), Label{}
	}

	return at + 1, false
}

// endsValue reports whether a value can end just before s[i].
func endsValue(s string, i int) bool {
	i = space.skip(s, i)

	return i == len(s) || oneOf(s, i, ",]})")
}

func (w *walk) scalar(at int) int {
	end := (alnum | hyphen | dot | base64Sign).skip(w.text, at)
	word := w.text[at:end]

	isNumber := digit.at(word, 0) || hyphen.at(word, 0) && digit.at(word, 1)
	if !isNumber && !listed(" true false null none nan ", word) || !endsValue(w.text, end) {
		return at
	}

	if !isNumber {
		return end
	}

	if strings.Trim(word, "0123456789.eE+-") != "" {
		return at
	}

	first := len(w.found)
	if w.label.coversNumber(word) {
		w.found = append(w.found, Finding{Kind: w.label.rule.kind})
	} else {
		w.sweep(w.text, at, end)
	}

	if len(w.found) > first {
		w.found = append(w.found[:first], Finding{Kind: w.found[first].Kind, Start: at, End: end, quote: `"`})
	}

	return end
}

func (w *walk) quoted(at int) (end int, isKey bool) {
	s := w.text

	closing := closingQuote(s, at)
	body := s[at+1 : closing]
	end = min(closing+1, len(s))

	if colon := space.skip(s, end); byteAt(s, colon) == ':' {
		end, isKey = colon+1, true
	} else if !endsValue(s, end) {
		return at, false
	}

	// No literal has a line break in a string, so this is a quote mark in some other text.
	if strings.IndexByte(body, '\n') >= 0 {
		return at, false
	}

	if w.hit < at {
		w.hit = w.sieve.next(s, at)
	}

	top := &w.frames[len(w.frames)-1]
	if w.hit < closing || w.thorough || top.label.rule != nil || top.paired.rule != nil || w.label.rule != nil {
		w.search(at+1, closing, isKey)
	}

	if isKey {
		w.key = body
	}

	return end, isKey
}

// search looks at the string whose body is text[from:to].
func (w *walk) search(from, to int, isKey bool) {
	body, top := w.text[from:to], &w.frames[len(w.frames)-1]
	text, label := w.decode(body, w.depth), w.label

	switch {
	case isKey:
		w.label, label = w.Member(top.label, top.paired, text), Label{}
	case w.label.covers(text):
		w.found = append(w.found, Finding{Kind: w.label.rule.kind, Start: from, End: to})

		return
	case w.key == "" && opensKey(text):
		top.label = Label{rule: &w.keyLines}
	case NamesPair(w.key):
		top.paired = w.Label(Label{}, text)
	case w.key == "":
		top.next = w.After(text, opensPair(w.text, from-1))
	}

	first := len(w.found)
	w.scan(label, text, w.sieve.next(text, 0), w.depth+1)
	relocate(w.found[first:], body, from, w.text[from-1])
}

// closingQuote returns the place of the mark that closes the string opened at s[open], or len(s) if it is cut off.
func closingQuote(s string, open int) int {
	for at := open + 1; ; at++ {
		next := strings.IndexByte(s[at:], s[open])
		if next < 0 {
			return len(s)
		}

		if at += next; backslashesBefore(s, at)%2 == 0 {
			return at
		}
	}
}

func backslashesBefore(s string, i int) int {
	count := 0
	for byteAt(s, i-1-count) == '\\' {
		count++
	}

	return count
}
