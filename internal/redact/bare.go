package redact

import "strings"

// bare returns the place of a value without quotes, which is empty if it is code, prose or no secret.
func (a *assignment) bare() (from, to int) {
	s := a.text

	from = a.value
	if a.rule.kind == "authorization" {
		from += schemeLength(s[from:])
	}

	to = a.bareEnd(from, maxJudged)

	// Where no code can stand, a plain word is a token too.
	value := s[from:to]
	isWord := a.rule.kind == "token" && a.isSetting() && len(value) >= 6 && letter.spans(value) && !isStandIn(value)

	if !isWord && !a.covers(value) || !a.isLiteral(value, to, from > a.value) {
		return 0, 0
	}

	return from, a.bareEnd(from, len(s))
}

// bareEnd returns the end of the value at from, without the punctuation of the text around it.
func (a *assignment) bareEnd(from, limit int) int {
	s := a.text[:min(len(a.text), from+limit)]
	inQuery := oneOf(s, a.nameStart-1, "?&")

	to := from
	for isSetting := a.isSetting(); continuesValue(s, to) || isSetting && wide.at(s, to); to++ {
		if inQuery && oneOf(s, to, "&#") || oneOf(s, to, "&;,") && startsPair(a.text, to+1) ||
			strings.HasPrefix(s[to:], "</") {
			break
		}
	}

	if oneOf(s, from, "<{$") {
		return from + len(strings.TrimRight(s[from:to], ",;.:)"))
	}

	return from + len(strings.TrimRight(s[from:to], ",;.:)]}>"))
}

// continuesValue reports whether s[i] can be part of an unquoted value. Of the letters outside ASCII, only accented
// Latin ones can: other scripts may go on with the sentence, with no space between.
func continuesValue(s string, i int) bool {
	const latinLeads = "\xC3\xC4\xC5"

	return unquoted.at(s, i) || oneOf(s, i, latinLeads) || wide.at(s, i) && oneOf(s, i-1, latinLeads) ||
		byteAt(s, i) == '\'' && alnum.at(s, i-1) && alnum.at(s, i+1) && alnum.at(s, i+2)
}

// startsPair reports whether another name=value starts at s[i], as in a query or a connection string.
func startsPair(s string, i int) bool {
	end := (urlSafe | dot).skipUpTo(s, i, 32)

	return end > i && byteAt(s, end) == '='
}

// isSetting reports whether the assignment is of a kind that has no variables without a $: one in the environment,
// a command line, a query or a connection string.
func (a *assignment) isSetting() bool {
	return a.binding == tight &&
		(classesOf(a.name)&lower == 0 || a.name[0] == '-' || oneOf(a.text, a.nameStart-1, "?&;"))
}

// isLiteral reports whether an unquoted value, which ends at end, is the secret itself and not code or prose.
func (a *assignment) isLiteral(value string, end int, hasScheme bool) bool {
	s, seen := a.text, classesOf(value)

	switch {
	case value == "" || oneOf(value, 0, "[{(<=|>") || isCall(s, end-len(value)):
		return false
	case hasScheme:
		return len(value) >= 6 && !listed(" header headers scheme tokens authentication credentials ", value) &&
			(!strings.Contains(value, "_") || seen&digit != 0 || !mentionsSecret(value))
	case a.isSetting():
		return !isMember(value) || !mentionsSecret(value)
	case a.rule.kind == custom && a.binding < prose && (seen&digit != 0 || a.binding != spaced):
		return true
	case len(value) < 4 || isMember(value) || oneOf(value, 0, "-&*") && seen&digit == 0:
		return false
	case a.binding == adjacent:
		return isPassword(value) && !strings.ContainsAny(value, "=(/") || isRandom(value)
	case a.binding == prose:
		return isPassword(value)
	case (a.binding == spaced || a.binding == colon && upper.at(value, 0)) && a.isNumberedName(value):
		return false
	case seen&digit != 0:
		return seen&letter != 0 || a.rule.kind == "password" && digit.spans(value) || a.rule.kind == custom
	case !(letter | underscore | hyphen | base64Sign).spans(value):
		return isPassword(value)
	default:
		return looksRandom(value) && len(value) >= 16 || a.isLiteralWord(value, end)
	}
}

// isNumberedName reports whether a value is code in spite of its digits: new_password2, OAuth2Token or 0x1F.
func (a *assignment) isNumberedName(value string) bool {
	if strings.HasPrefix(strings.TrimPrefix(value, "-"), "0x") {
		return len(value) <= len("-0x12345678")
	}

	return identifier.spans(value) && mentionsSecret(value) && (len(value) < 16 || !looksRandom(value)) &&
		(a.rule.kind != "password" || strings.Contains(value, "_"))
}

// isLiteralWord decides about a value that might as well be a variable or a word of a sentence.
func (a *assignment) isLiteralWord(value string, end int) bool {
	s := a.text

	if mentionsSecret(value) && a.binding != colon || strings.Contains(value, "_") {
		return false
	}

	switch a.binding {
	case tight:
		return !oneOf(s, end, ",)")
	case flag:
		return !listed(" flag option argument parameter switch with when will instead from that this ", value)
	case colon:
		// A value with a capital first is more likely a type.
		return a.fillsLine(end) && lower.at(value, 0)
	default:
		return false
	}
}

// fillsLine reports whether the assignment, which ends at end, is all that its line holds, as in YAML.
func (a *assignment) fillsLine(end int) bool {
	s := a.text

	if after := blank.skipUpTo(s, end, maxGap); after < len(s) && !oneOf(s, after, "\r\n#\\") {
		return false
	}

	indent := (blank | hyphen | digit | base64Sign).back(s, a.nameStart, maxGap)

	return indent == 0 || lineBreak.at(s, indent-1) || followsEscape(s, indent) ||
		strings.HasSuffix(s[:a.value], "value: ")
}

// isCall reports whether s[at:] starts with a call, an index or a generic type.
func isCall(s string, at int) bool {
	end := (identifier | dot).skipUpTo(s, at, maxJudged)
	if end == at || digit.at(s, at) {
		return false
	}

	return oneOf(s, end, "([") || oneOf(s, end, "<{") && letter.spans(s[at:end]) ||
		strings.HasPrefix(s[end:], "::") || strings.HasPrefix(s[end:], "->") || strings.HasPrefix(s[end:], "?.")
}

// isMember reports whether a value reads as a path in code, such as self.password or settings.S3_KEY.
func isMember(value string) bool {
	return (identifier | dot).spans(value) && strings.Contains(value, ".") && !digit.at(value, 0) &&
		(classesOf(value)&digit == 0 || mentionsSecret(value)) && (len(value) < 32 || !looksRandom(value))
}

// isPassword reports whether a value is one word that nobody would write in a sentence.
func isPassword(value string) bool {
	seen := classesOf(value)
	if len(value) < 6 || seen&(space|backslash) != 0 || seen&letter == 0 {
		return false
	}

	// "8-character" and "SHA-256" describe a password.
	if lead := digit.skip(value, 0); lead > 0 && (lower | hyphen).spans(value[lead:]) && hyphen.at(value, lead) {
		return false
	}

	return seen&digit != 0 && !hasPrefixFold(value, "sha-") && !hasPrefixFold(value, "aes-") ||
		strings.ContainsAny(value[:len(value)-1], "!@#$%^&")
}
