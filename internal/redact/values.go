package redact

import "strings"

// covers reports whether a value that stands under the label is a secret as a whole.
func (l Label) covers(value string) bool {
	if l.rule == nil {
		return false
	}

	value = strings.TrimSpace(value)
	scheme := schemeLength(value)
	value = value[scheme:]

	if start, end := nextPlaceholder(value, 0); start == 0 && end == len(value) {
		return false
	}

	switch {
	case !l.dispelsDoubt(value, scheme > 0):
		return false
	case l.rule.kind == custom:
		return true
	case isStandIn(value):
		return false
	case l.rule.kind == "cookie" && startsCookie(value):
		return true
	case l.rule.proof == random:
		return isRandom(value)
	case l.rule.proof == oneToken:
		return isToken(value)
	case l.rule.words == "pwd", l.rule.kind == "private_key" && len(value) < maxJudged:
		return !isPath(value) && !isDescription(value, l.rule)
	default:
		return !isDescription(value, l.rule)
	}
}

// dispelsDoubt reports whether a value is more likely the secret than the next of several names or flags.
func (l Label) dispelsDoubt(value string, hasScheme bool) bool {
	switch {
	case l.doubt == noDoubt, l.rule.kind == "cookie" && startsCookie(value):
		return true
	case hasScheme && l.rule.kind == "authorization":
		return unquoted.spans(value)
	case l.doubt == littleDoubt:
		isVariable := (letter | underscore).spans(value) && strings.Contains(value, "_") && mentionsSecret(value)

		return !isVariable && (!hyphen.at(value, 0) || isRandom(value))
	case l.doubt == someDoubt && !isRandom(value):
		isField := urlSafe.spans(value) && mentionsSecret(value) && !digit.at(value, len(value)-2)

		return isPassword(value) && !isField && !strings.ContainsAny(value, "(/")
	default:
		// Names in code can look random too: NSHTTPCookieStorage, SHA2_initSecret_avx512.
		return isRandom(value) && classesOf(value)&digit != 0 && (!strings.Contains(value, "_") || !mentionsSecret(value))
	}
}

// coversNumber is covers for a JSON number. A small one is a count, and one with a fraction a time or an amount.
func (l Label) coversNumber(number string) bool {
	return l.covers(number) && (l.rule.kind == custom || len(number) >= 4 && digit.spans(number))
}

// schemeLength returns the length of the HTTP authentication scheme that s starts with, and of the blanks after it.
func schemeLength(s string) int {
	end := letter.skipUpTo(s, 0, 10)
	if !blank.at(s, end) || !listed(" bearer basic token bot apikey key negotiate ntlm ", s[:end]) {
		return 0
	}

	return blank.skipUpTo(s, end, 4)
}

// isStandIn reports whether a value stands where a secret would: it is a reference, a blank to fill in, a mask, a
// type, a state, or a key that is meant to be public.
func isStandIn(value string) bool {
	const words = ` true false yes no on off none null nil nan undefined empty unset n/a str string text bytes int
		 integer number bool boolean any object optional required missing invalid incorrect expired hidden masked
		 redacted [redacted] [filtered] [hidden] [masked] approved granted denied pending include omit same-origin
		 bearer basic password secret token `

	switch {
	case strings.Trim(value, "*.-_•…?#,: ") == "", len(value) > 2 && strings.Trim(value, "xX-_.") == "":
		return true
	case listed(words, value), isReference(value), isBlankToFill(value):
		return true
	case strings.HasPrefix(value, "token_id:") && digit.spans(value[len("token_id:"):]) && len(value) <= 16:
		// vLLM names a sampled token so.
		return true
	case strings.HasSuffix(value, "...") && len(value) <= 12:
		return true
	case (upper | underscore).spans(value) && strings.Contains(value, "_") && mentionsSecret(value):
		return true
	default:
		return strings.HasPrefix(value, "pk-lf-") || strings.HasPrefix(value, "pk_live_") ||
			strings.HasPrefix(value, "pk_test_") || strings.HasPrefix(value, "arn:aws")
	}
}

// isBlankToFill reports whether a value is one that manuals print, such as your-key-here.
func isBlankToFill(value string) bool {
	return hasPrefixFold(value, "your") && classesOf(value)&digit == 0
}

// isReference reports whether a value is a variable or a template's slot.
func isReference(value string) bool {
	first, last := byteAt(value, 0), byteAt(value, len(value)-1)

	switch first {
	case '$':
		name := value[1:]

		return oneOf(name, 0, "{(") || (upper | digit | underscore).spans(name) || (letter | underscore).spans(name)
	case '{':
		return oneOf(value, 1, "{%") || last == '}' && classesOf(value)&quoteMark == 0 || strings.Contains(value, "env")
	case '<':
		return last == '>'
	case '%':
		return last == '%' || value == "%s" || value == "%v" || value == "%q" || strings.HasSuffix(value, ")s")
	case '#':
		return byteAt(value, 1) == '{'
	default:
		return strings.HasPrefix(value, "os.environ") || strings.HasPrefix(value, "process.env.")
	}
}

// isDescription reports whether a value is a phrase about the secret, such as a form's label or a parameter's help.
func isDescription(value string, rule *nameRule) bool {
	seen := classesOf(value)

	return seen&blank != 0 && seen&lineBreak == 0 && len(value) < 200 && containsFold(value, rule.last) &&
		!hasMixedWord(value)
}

// hasMixedWord reports whether some word of s has both letters and digits.
func hasMixedWord(s string) bool {
	for word := range strings.FieldsSeq(s) {
		if seen := classesOf(word); seen&letter != 0 && seen&digit != 0 && len(word) >= 6 {
			return true
		}
	}

	return false
}

func mentionsSecret(s string) bool {
	for _, word := range [...]string{"pass", "pwd", "secret", "token", "key", "auth", "cred", "cookie"} {
		if containsFold(s, word) {
			return true
		}
	}

	return false
}

func isPath(value string) bool {
	return oneOf(value, 0, "/~") && !looksRandom(value) || strings.HasPrefix(value, "./") ||
		byteAt(value, 1) == ':' && oneOf(value, 2, `\/`) ||
		strings.HasSuffix(value, ".pem") || strings.HasSuffix(value, ".key") || strings.HasSuffix(value, ".json")
}

// isToken reports whether a value is one run of characters that is neither a word, a name in code nor a number.
func isToken(value string) bool {
	seen := classesOf(value)

	switch {
	case len(value) < 6 || seen&^unquoted != 0 || seen&letter == 0 || oneOf(value, 0, "<[{(#"):
		return false
	case strings.Contains(value, "://") || isPath(value):
		return false
	default:
		return seen&digit != 0 || len(value) >= 8 && looksRandom(value) || len(value) >= 16 && seen&hyphen != 0 ||
			len(value) >= 22 && (seen == lower || seen == upper)
	}
}

// isRandom reports whether a value looks like a generated key, whatever it is called.
func isRandom(value string) bool {
	return len(value) >= 16 && opaque.spans(value) && looksRandom(value)
}

// looksRandom reports whether the start of s mixes digits, small letters and capitals more than names do.
func looksRandom(s string) bool {
	s = s[:min(len(s), 64)]
	seen, changes := classesOf(s), 0

	for i := 1; i < len(s); i++ {
		switch before, here := classes[s[i-1]], classes[s[i]]; {
		case before&alnum == 0 || here&alnum == 0:
		case here == upper && seen&lower != 0, (before == digit) != (here == digit):
			changes++
		}
	}

	// Without digits, only the number of capitals tells a key from a name in camel case.
	if seen&digit == 0 {
		return changes >= 3 && changes*10 >= len(s)*3
	}

	return changes >= 3 && changes*7 >= len(s)
}

// startsCookie reports whether s starts with a cookie's name, an equals sign and a value.
func startsCookie(s string) bool {
	equals := (urlSafe | dot).skipUpTo(s, 0, 128)
	if equals == 0 || byteAt(s, equals) != '=' {
		return false
	}

	end := (unquoted | quoteMark | backslash).skipUpTo(s, equals+1, maxJudged)
	value := s[equals+1 : end]

	return !isReference(strings.TrimRight(value, `;"'\`)) && !strings.HasPrefix(value, opening) && value != ""
}
