package toolloop

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/prompt"
)

const pagerName = "read_page"

// paged is a long result. It is kept, so that a page is never of another run of its tool than the one before it.
type paged struct {
	pages []string

	// trusted says that the spec's author wrote it, so it is no data.
	trusted bool
}

// show returns the first page of a result, fenced off as data.
func (s *session) show(result string) string {
	return s.begin(result, false)
}

func (s *session) begin(result string, trusted bool) string {
	whole := paged{pages: paginate(strings.ToValidUTF8(result, "\uFFFD"), s.loop.limits.PageBytes), trusted: trusted}
	if len(whole.pages) > 1 {
		s.long = append(s.long, whole)
	}

	return whole.page(len(s.long), 1)
}

// page returns a page, counted from 1, of the long result of that number.
func (p paged) page(result, n int) string {
	text := p.pages[n-1]
	if !p.trusted {
		text = prompt.Fence(text)
	}

	switch last := len(p.pages); {
	case last == 1:
		return text
	case n == last:
		return fmt.Sprintf("%s\nThat was page %d of %d.", text, n, last)
	default:
		return fmt.Sprintf("%s\nCut: that was page %d of %d. For the next, call %s with {\"result\": %d, \"page\": %d}.",
			text, n, last, pagerName, result, n+1)
	}
}

// paginate cuts a text into pieces of at most so many bytes, at the end of a line if one is in a piece's second half.
func paginate(text string, size int) (pages []string) {
	for size = max(size, utf8.UTFMax); len(text) > size; {
		end := strings.LastIndexByte(text[:size], '\n') + 1
		if end <= size/2 {
			end = runeStart(text, size)
		}

		pages, text = append(pages, text[:end]), text[end:]
	}

	return append(pages, text)
}

// runeStart returns the start of the character at a position, which may lie outside the text.
func runeStart(text string, at int) int {
	at = min(max(at, 0), len(text))
	for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
		at--
	}

	return at
}

func pager() *Tool {
	type arguments struct{ Result, Page int }

	tool := builtin(pagerName, "Shows another page of a result that was cut.", parameters{
		"result": number(1, "The number that the cut result gave."),
		"page":   number(1, "The page, counted from 1."),
	}, func(_ context.Context, s *session, a arguments) (string, error) {
		if a.Result > len(s.long) {
			return "", wrongf("no result with the number %d was cut", a.Result)
		}

		whole := s.long[a.Result-1]
		if a.Page > len(whole.pages) {
			return "", wrongf("that result has %d pages", len(whole.pages))
		}

		return whole.page(a.Result, a.Page), nil
	})
	tool.verbatim = true

	return tool
}
