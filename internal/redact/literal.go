package redact

import "strings"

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
}

// walk is one pass over a literal.
type walk struct {
	*scanner

	text  string
	hits  *cursor
	depth int

	// base is how many of the scanner's frames belong to the walks around this one.
	base int

	// key is the name before the coming value, as it is written, and label is what it says about that value.
	key   string
	label Label
}

// literal searches the JSON or Python literal at s[start:], as far as it is one, and returns where it stopped. That
// is never between a name and its value, so the search of plain text can go on from there.
func (sc *scanner) literal(s string, start int, hits *cursor, depth int) int {
	base := len(sc.frames)
	sc.frames = append(sc.frames, frame{})

	w := walk{scanner: sc, text: s, hits: hits, depth: depth, base: base}

	// The state after the last token that was no key, to which the search goes back in the end.
	done, hit, found := start, hits.hit, len(sc.found)
	hasText := false

	for at := start; at < len(s); {
		end, isKey := w.token(at)
		if end == at {
			break
		}

		// Brackets alone make no literal.
		if hasText = hasText || !oneOf(s, at, "{[(,)]}"); hasText && !isKey {
			if done, hit, found = end, hits.hit, len(sc.found); len(sc.frames) <= base+1 {
				break
			}
		}

		at = space.skip(s, end)
	}

	sc.frames, sc.found, hits.hit = sc.frames[:base], sc.found[:found], hit

	return done
}

// token reads one token and returns its end, which is at if there is none. A key includes its colon.
func (w *walk) token(at int) (end int, isKey bool) {
	switch w.text[at] {
	case '"', '\'':
		return w.quoted(at)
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

	w.key, w.label = "", w.frames[len(w.frames)-1].label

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
	if w.label.covers(word) {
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

	hasHit := w.thorough || w.hits.next(at) < closing
	top := w.frames[len(w.frames)-1]

	if !hasHit && top == (frame{}) && w.label == (Label{}) {
		if isKey {
			w.key = body
		}

		return end, isKey
	}

	text := w.decode(body, w.depth)

	switch {
	case isKey:
		w.key, w.label = body, w.Member(top.label, top.paired, text)
	case w.label.covers(text):
		w.found = append(w.found, Finding{Kind: w.label.rule.kind, Start: at + 1, End: closing})

		return end, false
	case NamesPair(w.key):
		w.frames[len(w.frames)-1].paired = w.Label(Label{}, text)
	}

	if hasHit {
		first := len(w.found)
		w.scan(text, w.depth+1)
		relocate(w.found[first:], body, at+1, s[at])
	}

	return end, isKey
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
