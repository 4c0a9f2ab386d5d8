package redact

import "strings"

// class is a set of bytes.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	underscore
	hyphen
	dot
	base64Sign // + / =
	tilde
	blank     // space and tab
	lineBreak // and the other control characters
	quoteMark // " ' `
	backslash
	symbol // the rest of ASCII
	wide   // a byte of a longer character

	letter     = lower | upper
	alnum      = letter | digit
	identifier = alnum | underscore
	urlSafe    = identifier | hyphen
	base64     = alnum | base64Sign
	opaque     = urlSafe | base64Sign | dot | tilde
	space      = blank | lineBreak
	unquoted   = opaque | symbol
)

var classes = func() (table [256]class) {
	for c := range table {
		switch {
		case c < ' ' || c == 0x7F:
			table[c] = lineBreak
		case c >= 0x80:
			table[c] = wide
		default:
			table[c] = symbol
		}
	}

	for set, members := range map[class]string{
		lower: "abcdefghijklmnopqrstuvwxyz", upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", digit: "0123456789",
		underscore: "_", hyphen: "-", dot: ".", base64Sign: "+/=", tilde: "~",
		blank: " \t", quoteMark: "\"'`", backslash: `\`,
	} {
		for _, c := range members {
			table[c] = set
		}
	}

	return table
}()

// at reports whether s[i] exists and is in the set.
func (set class) at(s string, i int) bool {
	return uint(i) < uint(len(s)) && classes[s[i]]&set != 0
}

// skip returns the end of the run of the set's bytes that starts at from.
func (set class) skip(s string, from int) int {
	for set.at(s, from) {
		from++
	}

	return from
}

// skipUpTo is skip for at most limit bytes.
func (set class) skipUpTo(s string, from, limit int) int {
	return set.skip(s[:min(len(s), from+limit)], from)
}

// skipToStop is skip, but leaves out the full stop of a sentence.
func (set class) skipToStop(s string, from int) int {
	return from + len(strings.TrimRight(s[from:set.skip(s, from)], "."))
}

// back returns the start of the run, of at most limit bytes, that ends at end. It leaves out the letter of an
// escape such as \n.
func (set class) back(s string, end, limit int) int {
	start := end
	for start > end-limit && set.at(s, start-1) && !followsEscape(s, start) {
		start--
	}

	return start
}

// spans reports whether s is made of the set's bytes alone.
func (set class) spans(s string) bool { return set.skip(s, 0) == len(s) }

// classesOf returns the classes that occur in s.
func classesOf(s string) (seen class) {
	for i := range len(s) {
		seen |= classes[s[i]]
	}

	return seen
}

// byteAt returns s[i], or 0 if there is none.
func byteAt(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}

	return 0
}

// oneOf reports whether s[i] exists and is among the given bytes.
func oneOf(s string, i int, among string) bool {
	return uint(i) < uint(len(s)) && strings.IndexByte(among, s[i]) >= 0
}

// startsWord reports whether s[i] does not continue a run of the set's bytes.
func startsWord(s string, i int, set class) bool {
	return !set.at(s, i-1) || followsEscape(s, i)
}

// followsEscape reports whether s[:i] ends in an escape that looks like the start of a word: \n, \u00a0, the %20
// of a URL, or a terminal's colour code.
func followsEscape(s string, i int) bool {
	switch {
	case byteAt(s, i-2) == '\\':
		return oneOf(s, i-1, "nrtbf")
	case byteAt(s, i-6) == '\\' && s[i-5] == 'u':
		return alnum.spans(s[i-4 : i])
	case byteAt(s, i-3) == '%':
		return oneOf(s, i-2, "023") && alnum.at(s, i-1)
	case byteAt(s, i-1) == 'm' && digit.at(s, i-2):
		return oneOf(s, i-3, "[;") || digit.at(s, i-3) && oneOf(s, i-4, "[;")
	default:
		return false
	}
}

func toLower(c byte) byte {
	if classes[c] == upper {
		return c + 'a' - 'A'
	}

	return c
}

// hasPrefixFold reports whether s starts with a lower-case prefix, in either case.
func hasPrefixFold(s, prefix string) bool {
	if len(s) < len(prefix) {
		return false
	}

	for i := range len(prefix) {
		if toLower(s[i]) != prefix[i] {
			return false
		}
	}

	return true
}

func containsFold(s, part string) bool {
	for i := range len(s) {
		if hasPrefixFold(s[i:], part) {
			return true
		}
	}

	return false
}

// listed reports whether word, in either case, is in a lower-case list that has a space around each entry.
func listed(list, word string) bool {
	var buffer [32]byte
	if word == "" || len(word)+2 > len(buffer) || classesOf(word)&space != 0 {
		return false
	}

	entry := append(buffer[:0], ' ')
	for i := range len(word) {
		entry = append(entry, toLower(word[i]))
	}

	return strings.Contains(list, string(append(entry, ' ')))
}
