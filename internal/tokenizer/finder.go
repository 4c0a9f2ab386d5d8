package tokenizer

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/tokenizer/charset"
)

// cursor is how far the search for added tokens has come in a text.
type cursor struct {
	at      int  // where the search goes on
	done    int  // where the run that has no ids yet starts
	horizon int  // the search has looked at no byte from here on, nor at whether the text ends before here
	strips  bool // the last token has yet to swallow the white space after it
}

// finder goes through the added tokens of a text: the leftmost first, and of those that start together the longest.
type finder struct {
	cursor

	trie     *trie
	tokens   []addedToken
	text     []byte
	spaceEnd int // of the white space that was last swallowed
}

// next returns the next token and the run before it, which may be empty. At the end it returns the last run and nil.
// A token for which refused returns true is no match, so it does not hide those that it overlaps.
func (f *finder) next(refused func(token int, place Range) bool) (run Range, token *addedToken) {
	for {
		if f.strips {
			f.done, f.strips = f.skipSpace(f.at), false
		}

		token, place := f.match(refused)
		if token == nil {
			return Range{Start: f.done, End: len(f.text)}, nil
		}

		if token.singleWord && !f.standsAlone(place) {
			continue
		}

		run = Range{Start: f.done, End: max(f.done, place.Start)}
		if token.lstrip {
			run.End = run.Start + len(bytes.TrimRightFunc(f.text[run.Start:run.End], unicode.IsSpace))
		}

		// A token of white space is found even where the one before it has swallowed it. If it strips to the left
		// itself, nothing remains of it.
		swallowed := token.lstrip && f.done >= place.End
		if f.done, f.strips = place.End, token.rstrip; !swallowed {
			return run, token
		}
	}
}

func (f *finder) match(refused func(token int, place Range) bool) (*addedToken, Range) {
	for f.at = f.trie.skip(f.text, f.at); f.at < len(f.text); f.at = f.trie.skip(f.text, f.at+1) {
		for rest := f.text[f.at:]; ; {
			token, length, seen := f.trie.longest(rest)
			f.horizon = max(f.horizon, f.at+seen)

			if length == 0 {
				break
			}

			if place := (Range{Start: f.at, End: f.at + length}); !refused(token, place) {
				f.at = place.End

				return &f.tokens[token], place
			}

			rest = rest[:length-1]
		}
	}

	return nil, Range{}
}

// skipSpace returns the end of the white space at a place.
func (f *finder) skipSpace(at int) int {
	if at > f.spaceEnd || f.spaceEnd == 0 {
		f.spaceEnd = len(f.text) - len(bytes.TrimLeftFunc(f.text[at:], unicode.IsSpace))
	}

	f.look(f.spaceEnd)

	return f.spaceEnd
}

// look returns the character at a place, and moves the horizon past it.
func (f *finder) look(at int) (char rune, size int) {
	char, size = utf8.DecodeRune(f.text[at:])
	f.horizon = max(f.horizon, at+max(size, 1))

	return char, size
}

func (f *finder) standsAlone(place Range) bool {
	return !inWord(utf8.DecodeLastRune(f.text[:place.Start])) && !inWord(f.look(place.End))
}

func inWord(char rune, size int) bool {
	const nonJoiner, joiner = '\u200c', '\u200d'

	return size > 0 && (char == nonJoiner || char == joiner || charset.Word().Contains(char))
}
