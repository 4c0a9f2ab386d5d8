package redact

import "strings"

const (
	// maxName is how far a name is followed in either direction from the word that the sieve found.
	maxName = 64

	// maxJudged is how much of an unquoted value is read to tell whether it is a secret.
	maxJudged = 128

	// maxGap is the most blanks between a name, its operator and its value.
	maxGap = 40
)

// assignment is a name and the start of its value, in plain text.
type assignment struct {
	Label

	text      string
	nameStart int
	name      string
	binding   binding
	value     int
}

// assignment matches a secret's name, a word of which ends at s[at], together with its value.
func (r *Redactor) assignment(s string, at int) Finding {
	start := (urlSafe | dot | wide).back(s, at, maxName)
	end := urlSafe.skipUpTo(s, at, maxName)

	a := assignment{text: s, nameStart: start, name: s[start:end]}
	if a.binding, a.value = bind(s, start, end); a.binding == unbound {
		return Finding{}
	}

	// Neither a placeholder's kind nor a part of a path such as an ARN is a name.
	if strings.HasSuffix(s[:start], opening) || oneOf(s, start-1, ":") && s[end] == ':' && !blank.at(s, end+1) {
		return Finding{}
	}

	a.Label = r.Label(Label{}, a.name)

	// In prose and headings the words of a name stand apart: "API key: …".
	if a.rule == nil && byteAt(s, start-1) == ' ' {
		a.Label = r.Label(Label{}, s[letter.back(s, start-1, maxName):end])
	}

	if a.binding == item {
		a.Label = r.After(a.name, opensPair(s, start-1))
	}

	if a.rule == nil {
		return Finding{}
	}

	if a.binding <= colon && oneOf(s, a.value, "[({") && oneOf(s, space.skipUpTo(s, a.value+1, maxGap), `"'`) {
		return Finding{Start: a.value, list: a.Label}
	}

	from, to := a.secret()
	if from >= to {
		return Finding{}
	}

	return Finding{Kind: a.rule.kind, Start: from, End: to}
}

// secret returns the place of the value, which is empty if it is no secret.
func (a *assignment) secret() (from, to int) {
	s := a.text

	if from, to, ok := quotedValue(s, a.value); ok {
		if value := s[from:to]; a.covers(value) && !a.closesString(value) && (a.binding < prose || isPassword(value)) {
			return from, to
		}

		return 0, 0
	}

	switch {
	case a.binding == element:
		to = (unquoted | blank | wide).skipUpTo(s, a.value, maxJudged)
		if n := strings.Index(s[a.value:to], "</"); n > 0 && a.covers(s[a.value:a.value+n]) {
			return a.value, a.value + n
		}

		return 0, 0
	case a.binding == adjacent && !a.takesNoOperator():
		if a.doubt = muchDoubt; !strings.Contains(a.name, "_") {
			return 0, 0
		}

		return a.bare()
	case a.rule.kind == "cookie" && a.binding == flag && startsCookie(s[a.value:]):
		return argument(s, a.value)
	case a.rule.kind == "cookie" && startsCookie(s[a.value:]):
		return a.value, parametersEnd(s, a.value)
	case a.rule.kind == "authorization" && hasParameters(s[a.value:]):
		return a.value, parametersEnd(s, a.value)
	default:
		return a.bare()
	}
}

// takesNoOperator reports whether the name is one that a value often follows directly: "password" in a sentence or
// a .netrc, or a setting after a Dockerfile's ENV or a command that sets one.
func (a *assignment) takesNoOperator() bool {
	end := a.nameStart - 1
	if a.name == "password" || !blank.at(a.text, end) {
		return a.name == "password"
	}

	verb := a.text[letter.back(a.text, end, maxName):end]

	return verb == "ENV" || listed(" set setx setenv ", verb) && !letter.spans(a.name)
}

// closesString reports whether the quote mark before a value ends the string that the name is in, as in
// input("Password: ").
func (a *assignment) closesString(value string) bool {
	if blank.at(value, 0) {
		return !quoteMark.at(a.text, a.nameStart-1) || oneOf(value, len(value)-1, " +(,")
	}

	// A name in quotes of its own is in no other string.
	isQuoted := (quoteMark | backslash).at(a.text, a.nameStart+len(a.name))

	return !isQuoted && oneOf(value, 0, ")],;+") && !isPassword(value)
}

// maxEscapes is the most backslashes before a quote mark in plain text: three layers of escaping.
const maxEscapes = 7

// quotedValue returns the body of the string that opens at s[at], perhaps with a prefix as in b"…", and perhaps
// with escaped quote marks. It ends with its line at the latest.
func quotedValue(s string, at int) (from, to int, ok bool) {
	if oneOf(s, at, "bfru") {
		at++
	}

	open := backslash.skipUpTo(s, at, maxEscapes)
	if !quoteMark.at(s, open) {
		return 0, 0, false
	}

	// At each layer of escaping, a mark inside the string has twice as many backslashes as its ends, and one more.
	escapes := open - at

	for to = open + 1; to < len(s) && s[to] != '\n' && s[to] != '\r'; to++ {
		if s[to] != s[open] {
			continue
		}

		if before := backslashesBefore(s, to); before < escapes {
			return open + 1, to - before, true
		} else if (before-escapes)%(2*escapes+2) == 0 {
			return open + 1, to - escapes, true
		}
	}

	return open + 1, to, true
}

// hasParameters reports whether s starts with an authentication scheme that takes a list of name=value.
func hasParameters(s string) bool {
	scheme := urlSafe.skipUpTo(s, 0, 24)

	return listed(" digest oauth signature aws4-hmac-sha256 ", s[:scheme]) && blank.at(s, scheme) &&
		startsPair(s, scheme+1)
}

// parametersEnd returns the end of the list of name=value at s[from:]: that of its line, or of the string around it.
func parametersEnd(s string, from int) int {
	for at := from; ; {
		at = (unquoted | blank).skip(s, at)

		// A value may be in quotes of its own.
		open, closing, ok := quotedValue(s, at)
		if ok && s[at-1] == '=' && opaque.at(s, open) && opaque.at(s, closing-1) {
			if at = backslash.skip(s, closing); quoteMark.at(s, at) {
				at++

				continue
			}
		}

		return from + len(strings.TrimRight(s[from:at], " \t"))
	}
}
