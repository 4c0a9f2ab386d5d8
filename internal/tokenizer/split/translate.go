package split

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/tokenizer/charset"
)

// translator rewrites an expression from Oniguruma's syntax into that of regexp2. The two engines backtrack alike but
// differ in what their classes, anchors and flags mean, so the translation uses none: it spells out each set of
// characters. Syntax that has no sure translation is refused.
type translator struct {
	rest string
	out  strings.Builder
	err  error

	scope
	folded charset.Set // the atom before, if it matches in either case
}

// scope is what the groups around a place say about it.
type scope struct {
	depth      int
	anyCase    bool
	lookBehind bool
}

const deepest = 64

func translate(expression string) (string, error) {
	t := &translator{rest: expression}
	t.anyCase = t.take("(?i)")

	if t.alternatives(); t.rest != "" {
		t.refuse("an unmatched )")
	}

	return t.out.String(), t.err
}

// refuse keeps the first reason, and ends the translation.
func (t *translator) refuse(what string) {
	if t.rest = ""; t.err == nil {
		t.err = fmt.Errorf("%s is not supported", what)
	}
}

func (t *translator) take(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)

	return found
}

func (t *translator) takeChar() rune {
	char, size := utf8.DecodeRuneInString(t.rest)
	if t.rest = t.rest[size:]; size == 0 {
		t.refuse("an unfinished class or escape")
	}

	return char
}

// alternatives translates up to the end of a group. Like the functions below, it reports whether what it translated
// can match the empty string.
func (t *translator) alternatives() (empty bool) {
	for {
		allEmpty := true
		for t.rest != "" && t.rest[0] != '|' && t.rest[0] != ')' {
			allEmpty = t.repetition(t.atom()) && allEmpty
		}

		if empty = empty || allEmpty; !t.take("|") {
			return empty
		}

		t.out.WriteByte('|')
		t.folded = nil
	}
}

// quantifier captures a count in braces, and what makes a quantifier lazy or possessive.
var quantifier = regexp.MustCompile(`^(?:[?*+]|\{(\d{1,4}|\d{1,4},\d{0,4}|,\d{1,4})\})([?+]?)`)

// repetition translates the quantifier after an atom, if there is one, and writes both.
func (t *translator) repetition(atom string, empty bool) bool {
	parts := quantifier.FindStringSubmatch(t.rest)
	if parts == nil {
		t.out.WriteString(atom)

		return empty
	}

	t.take(parts[0])

	count, manner := parts[1], parts[2]
	times := strings.Replace(parts[0][:len(parts[0])-len(manner)], "{,", "{0,", 1)
	least, _, ranged := strings.Cut(count, ",")

	switch {
	case empty:
		t.refuse("repeating what may be empty")
	case t.lookBehind:
		t.refuse("repeating in a look-behind")
	case count != "" && (manner == "+" || manner == "?" && !ranged):
		t.refuse("the quantifier " + parts[0]) // Oniguruma reads it as two quantifiers
	case count != "" && t.folded != nil:
		t.refuse("a count under (?i)")
	case manner == "+":
		t.out.WriteString("(?>" + atom + times + ")")
	default:
		t.out.WriteString(atom + times + manner)
	}

	return times != "+" && strings.Trim(least, "0") == ""
}

// atom returns the translation of a group, an anchor or one character.
func (t *translator) atom() (translated string, empty bool) {
	if t.take("(") {
		return t.group()
	}

	if anchor := t.anchor(); anchor != "" {
		return anchor, true
	}

	if strings.ContainsAny(t.rest[:1], "?*+{") {
		t.refuse("a " + t.rest[:1] + " that repeats nothing")
	}

	var set charset.Set
	if t.take(".") {
		set = charset.Of('\n').Complement()
	} else {
		set, _ = t.member(false)
	}

	return spell(t.fold(set)), false
}

func (t *translator) group() (translated string, empty bool) {
	inner := &translator{scope: t.scope, folded: t.folded}
	opening, looks := "(?:", false

	switch before := t.rest; {
	case t.take("?:") || !strings.HasPrefix(t.rest, "?"):
	case t.take("?i:"):
		inner.anyCase = true
	case t.take("?-i:"):
		inner.anyCase = false
	case !t.lookBehind && t.take("?>"):
		opening = "(?>"
	case t.take("?=") || t.take("?!"):
		opening, looks = "("+before[:2], true
	case t.take("?<=") || t.take("?<!"):
		opening, looks, inner.lookBehind = "("+before[:3], true, true
	default:
		t.refuse(fmt.Sprintf("the group (%.3s", before))
	}

	if inner.depth++; inner.depth > deepest {
		t.refuse("such deep nesting")
	}

	inner.rest, inner.err = t.rest, t.err
	empty = inner.alternatives()
	t.rest, t.err, t.folded = inner.rest, inner.err, inner.folded

	if !t.take(")") {
		t.refuse("an unmatched (")
	}

	return opening + inner.out.String() + ")", empty || looks
}

func (t *translator) anchor() string {
	switch {
	case t.take("^"):
		return `(?:\A|(?<=\n)(?!\z))`
	case t.take("$"):
		return `(?=\n|\z)`
	case t.take(`\A`):
		return `\A`
	case t.take(`\z`):
		return `\z`
	case t.take(`\Z`):
		return `(?=\n?\z)`
	case t.take(`\b`):
		return fmt.Sprintf(`(?:(?<=%s)(?!%[1]s)|(?<!%[1]s)(?=%[1]s))`, spell(bareWord()))
	case t.take(`\B`):
		return fmt.Sprintf(`(?:(?<=%s)(?=%[1]s)|(?<!%[1]s)(?!%[1]s))`, spell(bareWord()))
	default:
		return ""
	}
}

// fold adds the other cases of a set's letters, if the scope asks for that. Oniguruma lets one character match
// several, as ß does ss and ﬁ does fi, so only ASCII without such a pair is translated.
func (t *translator) fold(set charset.Set) charset.Set {
	if !t.anyCase {
		t.folded = nil

		return set
	}

	if len(set) > 0 && set[len(set)-1].High >= utf8.RuneSelf {
		t.refuse("anything but ASCII under (?i)")
	}

	for small := 'a'; small <= 'z'; small++ {
		cases := map[rune]string{'k': "\u212a", 's': "ſ"}[small] + string([]rune{small, small - 'a' + 'A'})
		if strings.ContainsFunc(cases, set.Contains) {
			set = charset.Union(set, charset.Of([]rune(cases)...))
		}
	}

	for _, pair := range []string{"ss", "st", "ff", "fi", "fl"} {
		if t.folded.Contains(rune(pair[0])) && set.Contains(rune(pair[1])) {
			t.refuse(pair + " under (?i)")
		}
	}

	t.folded = set

	return set
}

// spell writes a set as a class of regexp2.
func spell(set charset.Set) string {
	if len(set) == 0 {
		return "(?!)"
	}

	class := []byte("[")
	for _, r := range set {
		class = fmt.Appendf(class, `\x{%x}-\x{%x}`, r.Low, r.High)
	}

	return string(class) + "]"
}
