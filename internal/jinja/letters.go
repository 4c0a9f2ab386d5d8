package jinja

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// recase is the string method of the given name: upper, lower, capitalize or title.
func (r *Renderer) recase(v Value, name string) Value {
	r.spend(int(v.n) / itemsPerStep)
	whole, at, mark, inWord := v.text(), 0, r.out.len(), false

	for text, from := range v.runs() {
		start := r.out.len()
		for i, c := range text {
			to := unicode.LowerCase
			switch {
			case name == "upper":
				to = unicode.UpperCase
			case name == "capitalize" && at+i == 0 || name == "title" && !inWord:
				to = unicode.TitleCase
			case c == 'Σ' && endsWord(whole, at+i):
				c = 'ς'
			}

			r.out.text = appendCase(r.out.text, c, to)
			inWord = name == "title" && isCased(c)
		}

		r.out.attribute(start, r.out.len(), from)
		at += len(text)
	}

	return r.cut(mark).markedLike(v)
}

// appendCase uses Unicode's full mappings, by which ß becomes SS.
func appendCase(out []byte, c rune, to int) []byte {
	switch {
	case c < utf8.RuneSelf || !isCased(c) || to == unicode.LowerCase && c != 'İ':
		return utf8.AppendRune(out, unicode.To(to, c))
	case to == unicode.LowerCase:
		return append(out, "i\u0307"...)
	case to == unicode.UpperCase:
		return append(out, cases.Upper(language.Und).String(string(c))...)
	}

	return append(out, cases.Title(language.Und).String(string(c))...)
}

// endsWord says whether the sigma at an offset takes its final form.
func endsWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(strings.TrimRightFunc(text[:at], ignoresCase))
	after, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text[at+len("Σ"):], ignoresCase))

	return isCased(before) && !isCased(after)
}

func ignoresCase(c rune) bool {
	return unicode.In(c, unicode.Mn, unicode.Me, unicode.Cf, unicode.Lm, unicode.Sk) ||
		strings.ContainsRune("'.:\u00b7\u0387\u055f\u05f4\u2018\u2019\u2024\u2027\ufe13\ufe52\ufe55\uff07\uff0e\uff1a", c)
}

func isLower(c rune) bool { return unicode.IsLower(c) || unicode.Is(unicode.Other_Lowercase, c) }

func isUpper(c rune) bool { return unicode.IsUpper(c) || unicode.Is(unicode.Other_Uppercase, c) }

func isCased(c rune) bool { return isLower(c) || isUpper(c) || unicode.IsTitle(c) }

// isAll is the string method of the given name, such as isdigit.
func isAll(name, text string) bool {
	all := func(is func(rune) bool) bool {
		return text != "" && !strings.ContainsFunc(text, func(c rune) bool { return !is(c) })
	}
	only := func(is func(rune) bool) bool {
		return strings.ContainsFunc(text, is) && all(func(c rune) bool { return is(c) || !isCased(c) })
	}

	switch name {
	case "isspace":
		return all(IsSpace)
	case "isalpha":
		return all(unicode.IsLetter)
	case "isalnum":
		return all(func(c rune) bool { return unicode.IsLetter(c) || unicode.IsNumber(c) })
	case "isascii":
		return text == "" || all(func(c rune) bool { return c < utf8.RuneSelf })
	case "islower":
		return only(isLower)
	case "isupper":
		return only(isUpper)
	}

	// Go has no table of the characters, such as ² and 四, that only isdigit or isnumeric accept.
	doubtful := func(c rune) bool {
		return unicode.IsNumber(c) || name == "isnumeric" && unicode.Is(unicode.Han, c)
	}
	if name != "isdecimal" && !all(unicode.IsDigit) && all(doubtful) {
		unsupported("%s of numerals other than decimal digits", name)
	}

	return all(unicode.IsDigit)
}
