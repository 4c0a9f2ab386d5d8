package words

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// endsWord is Unicode's Final_Sigma condition, for a capital sigma between two texts: a cased letter comes before
// it and none after it, looking past accents, apostrophes and the like. The condition is about the normalized text,
// but composing changes nothing that it asks, so it is enough to decompose.
func (n *normalizer) endsWord(before, after string) bool {
	return n.casedAtEnd(before) && !n.casedAtStart(after)
}

func (n *normalizer) casedAtStart(text string) bool {
	for _, r := range text {
		if parts := bytes.TrimLeftFunc(n.decompose(r), caseIgnores); len(parts) > 0 {
			first, _ := utf8.DecodeRune(parts)

			return cased(first)
		}
	}

	return false
}

func (n *normalizer) casedAtEnd(text string) bool {
	for text != "" {
		r, size := utf8.DecodeLastRuneInString(text)
		if parts := bytes.TrimRightFunc(n.decompose(r), caseIgnores); len(parts) > 0 {
			last, _ := utf8.DecodeLastRune(parts)

			return cased(last)
		}

		text = text[:len(text)-size]
	}

	return false
}

func cased(r rune) bool {
	return unicode.In(r, unicode.Ll, unicode.Lu, unicode.Lt, unicode.Other_Lowercase, unicode.Other_Uppercase)
}

// caseIgnores is Unicode's Case_Ignorable, less the punctuation that NFKC replaces.
func caseIgnores(r rune) bool {
	return unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf, unicode.Lm, unicode.Sk) ||
		strings.ContainsRune("'.:\u00b7\u055f\u05f4\u2018\u2019\u2027", r)
}
