// Package visible makes users' text safe to print on a terminal.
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
