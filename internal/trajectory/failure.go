package trajectory

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// SaysError reports whether a tool's result starts with the word "Error", or flags itself as failed as MCP's do.
func SaysError(result string) bool {
	result = strings.TrimSpace(result)

	return startsWithError(result) || flagged(result, "isError") || flagged(result, "is_error")
}

func startsWithError(result string) bool {
	rest, found := strings.CutPrefix(result, "Error")
	next, _ := utf8.DecodeRuneInString(rest)

	return found && next != '_' && !unicode.IsLetter(next) && !unicode.IsDigit(next)
}

// flagged reports whether the result has the flag set: itself, or inside the envelope of JSON-RPC or of a
// framework. A flag any deeper is the tool's data.
func flagged(result, flag string) bool {
	// Python programs often log the object as Python prints it, with the flag last.
	if end := strings.TrimRight(result, ")}"); strings.HasSuffix(end, " "+flag+"=True") ||
		strings.HasSuffix(end, "'"+flag+"': True") {
		return true
	}

	if !strings.HasPrefix(result, "{") || !strings.Contains(result, flag) {
		return false
	}

	return slices.ContainsFunc([]string{"", "result.", "response.", "response.result."},
		func(envelope string) bool { return gjson.Get(result, envelope+flag).Type == gjson.True })
}
