package split

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/tokenizer/charset"
)

// member reads a character, an escape or a class in brackets, and reports whether that was one character.
func (t *translator) member(inBrackets bool) (set charset.Set, single bool) {
	switch char := t.takeChar(); char {
	case '[':
		return t.brackets(), false
	case '\\':
		return t.escape(inBrackets)
	default:
		return charset.Of(char), true
	}
}

func (t *translator) brackets() charset.Set {
	if t.depth++; t.depth > deepest {
		t.refuse("such deep nesting")
	}

	if strings.HasPrefix(t.rest, ":") && strings.Contains(t.rest, ":]") {
		t.refuse("a POSIX class")
	}

	negated := t.take("^")
	if negated && t.anyCase {
		t.refuse("a negated class under (?i)")
	}

	set := t.members()
	for t.take("&&") {
		set = charset.Union(set.Complement(), t.members().Complement()).Complement()
	}

	t.takeChar()
	t.depth--

	if negated {
		return set.Complement()
	}

	return set
}

// members reads up to ] or &&.
func (t *translator) members() charset.Set {
	var sets []charset.Set

	for t.rest != "" && t.rest[0] != ']' && !strings.HasPrefix(t.rest, "&&") {
		set, single := t.member(true)
		if !strings.HasPrefix(t.rest, "-]") && t.take("-") {
			set = t.span(set, single)
		}

		sets = append(sets, set)
	}

	if len(sets) == 0 {
		t.refuse("an empty class")
	}

	return charset.Union(sets...)
}

// span reads the end of a range whose start and hyphen have been read.
func (t *translator) span(start charset.Set, single bool) charset.Set {
	cut := strings.HasPrefix(t.rest, "&&")

	end, alsoSingle := t.member(true)
	if cut || !single || !alsoSingle || start[0].Low > end[0].Low {
		t.refuse("a range that does not rise from one character to another")

		return nil
	}

	if strings.HasPrefix(t.rest, "-") && !strings.HasPrefix(t.rest, "-]") {
		t.refuse("a hyphen after a range")
	}

	return charset.Set{{Low: start[0].Low, High: end[0].Low}}
}

// bareWord returns \w outside brackets, where Oniguruma's table for Latin-1 has six characters more.
func bareWord() charset.Set {
	return charset.Union(charset.Word(), charset.Of([]rune("²³¹¼½¾")...))
}

// escape reads what follows a backslash.
func (t *translator) escape(inBrackets bool) (set charset.Set, single bool) {
	if code, found := t.codePoint(); found {
		return charset.Of(code), true
	}

	char := t.takeChar()
	if at := strings.IndexRune("tnrfvae", char); at >= 0 {
		return charset.Of(rune("\t\n\r\f\v\a\x1b"[at])), true
	}

	if char >= utf8.RuneSelf || !unicode.IsLetter(char) && !unicode.IsDigit(char) {
		return charset.Of(char), true
	}

	switch unicode.ToLower(char) {
	case 's':
		set = charset.Space()
	case 'd':
		set = charset.Property("Nd")
	case 'w':
		if set = charset.Word(); !inBrackets {
			set = bareWord()
		}
	case 'p':
		set = t.property()
	default:
		t.refuse(`the escape \` + string(char))
	}

	if unicode.IsUpper(char) {
		return set.Complement(), false
	}

	return set, false
}

// hexadecimal matches the escapes for a character. With two digits above 7F, \x would be a byte of one.
var hexadecimal = regexp.MustCompile(`^(?:x\{[[:xdigit:]]{1,6}\}|x[0-7][[:xdigit:]]|u[[:xdigit:]]{4})`)

func (t *translator) codePoint() (code rune, found bool) {
	escape := hexadecimal.FindString(t.rest)
	number, err := strconv.ParseInt(strings.Trim(escape, "xu{}"), 16, 32)

	return rune(number), err == nil && utf8.ValidRune(rune(number)) && t.take(escape)
}

// property reads {Name} or {^Name}.
func (t *translator) property() charset.Set {
	if !t.take("{") {
		t.refuse(`\p without braces`)
	}

	negated := t.take("^")
	name, rest, closed := strings.Cut(t.rest, "}")
	t.rest = rest

	set := charset.Property(name)
	if set == nil || !closed {
		t.refuse(`the property \p{` + name + `}`)
	}

	if negated {
		return set.Complement()
	}

	return set
}
