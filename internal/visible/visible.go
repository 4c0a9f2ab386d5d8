// Package visible makes users' text safe to show, on a terminal or in Markdown.
package visible

import (
	"strconv"
	"strings"
	"unicode"
)

// Text returns the text on one line, with escapes in place of whatever a terminal would obey: control characters,
// line and paragraph separators, and marks that change the direction of writing.
func Text(text string) string {
	var safe strings.Builder

	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}

	return safe.String()
}

// Code returns [Text] as a code span, in which Markdown and HTML mean nothing.
func Code(text string) string {
	text, fence := Text(text), "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}

	if text == "" || len(fence) > 1 {
		text = " " + text + " "
	}

	return fence + text + fence
}

// Clip returns a text of up to so many bytes as it is, and else the whole characters among those and an ellipsis.
func Clip(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}

	return strings.ToValidUTF8(text[:bytes], "") + "…"
}
