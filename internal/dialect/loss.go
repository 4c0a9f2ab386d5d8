package dialect

import (
	"errors"
	"io"
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/span"
	"github.com/rowmill/rowmill/internal/trajectory"
)

var (
	// cutMark ends a value that an SDK or a collector has shortened. Agents shorten their tools' results with the same
	// words, so it counts only at the end of an attribute.
	cutMark = regexp.MustCompile(`(?i)(?:[\[(<][. …]*(?:\w+ )?truncated\b[^\])>]*[\])>]|(?:\.\.\.|…) ?truncated)\.*$`)

	// exportMark is one that only a tracing SDK writes. It counts at the end of any message.
	exportMark = regexp.MustCompile(`(?:<truncated due to size exceeding limit>|\[TRUNCATED - Content exceeds [^]]*])$`)
)

// endsWith reports whether a text ends in a mark. Most texts are ruled out by their last byte.
func endsWith(text string, mark *regexp.Regexp) bool {
	const longest = 120

	if text == "" || strings.IndexByte("])>.dD", text[len(text)-1]) < 0 {
		return false
	}

	end := text[max(0, len(text)-longest):]

	return (strings.Contains(end, "runcated") || strings.Contains(end, "TRUNCATED")) && mark.MatchString(end)
}

// isHidden reports whether a value is what an instrumentation writes in place of content that it may not record.
func isHidden(text string) bool {
	switch text {
	case "__REDACTED__", "[REDACTED]", "<REDACTED>", "<elided>", "<not serializable>":
		return true
	default:
		return strings.HasPrefix(text, "[Scrubbed due to ") && strings.HasSuffix(text, "']")
	}
}

// isCutJSON reports whether a text that should be JSON starts like it, and is not.
func isCutJSON(text string) bool { return jsontext.Nested(text) && !jsontext.Valid(text) }

// endsEarly reports whether a text that may be anything is JSON up to its end, where more should follow.
func endsEarly(text string) bool {
	opening := strings.ReplaceAll(text[:min(len(text), 12)], " ", "")
	if !strings.HasPrefix(opening, `{"`) && !strings.HasPrefix(opening, `[{"`) {
		return false
	}

	err := jsontext.Decoder(text).Skip()

	return errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}

// keyAtLimit returns the key of plain text that an SDK's limit on attributes seems to have cut without a mark: no
// attribute is longer, and its length is a power of two.
func keyAtLimit(a span.Attributes) string {
	const lowest, highest = 256, 1 << 16

	// A text has at least a quarter as many characters as bytes, so one that is shorter than that is not the longest.
	shortest := lowest
	for _, attribute := range a {
		shortest = max(shortest, len(attribute.Value)/utf8.UTFMax)
	}

	for _, attribute := range a {
		text := attribute.Value
		if len(text) < shortest || len(text) > highest*utf8.UTFMax || jsontext.Nested(text) {
			continue
		}

		length := utf8.RuneCountInString(text)
		if length < lowest || length > highest || bits.OnesCount(uint(length)) != 1 {
			continue
		}

		longer := func(other span.Attribute) bool { return utf8.RuneCountInString(other.Value) > length }
		if HoldsContent(attribute.Key) && !slices.ContainsFunc(a, longer) {
			return attribute.Key
		}
	}

	return ""
}

// shown returns the attribute under a key, or nothing if it is hidden. That and a mark of a cut become gaps.
func shown(call *trajectory.ModelCall, a span.Attributes, key string) string {
	text := a.Get(key)

	switch {
	case isHidden(text):
		addGap(call, trajectory.MissingMessages, "hidden text")

		return ""
	case endsWith(text, cutMark):
		addGap(call, trajectory.CutAttribute, key)
	}

	return text
}

// checkTexts looks for messages whose text was hidden or cut before they were written down.
func checkTexts(call *trajectory.ModelCall) {
	for _, turns := range [][]*trajectory.Turn{call.Input, call.Output} {
		for _, turn := range turns {
			if isHidden(turn.Content) {
				addGap(call, trajectory.MissingMessages, "hidden text")
			} else if endsWith(turn.Content, exportMark) {
				addGap(call, trajectory.CutAttribute, "a message")
			}
		}
	}
}

func addGap(call *trajectory.ModelCall, kind, detail string) {
	addGaps(call, trajectory.Gap(kind, detail))
}

func addGaps(call *trajectory.ModelCall, gaps ...string) {
	for _, gap := range gaps {
		if !slices.Contains(call.Gaps, gap) {
			call.Gaps = append(call.Gaps, gap)
		}
	}
}

// addUnread records that the JSON under a key could not be read to its end, if there was an error.
func addUnread(call *trajectory.ModelCall, key string, err error) {
	if errors.Is(err, message.ErrCut) {
		addGap(call, trajectory.CutAttribute, key)
	} else if err != nil {
		addGap(call, trajectory.UnreadMessage, key)
	}
}
