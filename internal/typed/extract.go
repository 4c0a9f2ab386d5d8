package typed

import (
	"regexp"
	"strings"

	"github.com/rowmill/rowmill/internal/jsontext"
)

const fence = "```"

var (
	language  = regexp.MustCompile(`^(?i)json\b`)
	anyObject = regexp.MustCompile(`\{\s*"`)
)

// Extract returns the one JSON value in a reply. That is all of it, or all of its one code fence, after any thinking
// between <think> and </think> at its start. It neither mends a value nor picks among several.
func Extract(content string) (json string, ok bool) {
	content = strings.TrimSpace(content)

	if strings.HasPrefix(content, "<think>") {
		_, content, _ = strings.Cut(content, "</think>")
		content = strings.TrimSpace(content)
	}

	if jsontext.Valid(content) {
		return content, true
	}

	// What lies between the first and last of several fences is never JSON.
	before, rest, _ := strings.Cut(content, fence)

	end := strings.LastIndex(rest, fence)
	if end < 0 || anyObject.MatchString(before) || anyObject.MatchString(rest[end:]) {
		return "", false
	}

	inside := strings.TrimSpace(strings.Trim(rest[:end], "`"))
	inside = strings.TrimSpace(inside[len(language.FindString(inside)):])

	if !jsontext.Valid(inside) {
		return "", false
	}

	return inside, true
}
