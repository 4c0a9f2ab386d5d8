package split

import (
	"encoding/binary"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/tokenizer/charset"
)

// GPT2 is the pattern that is built into the ByteLevel pre-tokenizer.
const GPT2 = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`

// The other patterns that have a scanner, and their parts.
const (
	contractions = `(?i:'s|'t|'re|'ve|'m|'ll|'d)`
	opener       = `[^\r\n\p{L}\p{N}]?`
	capital      = `[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`
	small        = `[\p{Ll}\p{Lm}\p{Lo}\p{M}]`
	smallWord    = opener + capital + `*` + small + `+`
	capitalWord  = opener + capital + `+` + small + `*`
	symbols      = ` ?[^\s\p{L}\p{N}]+`
	whiteSpace   = `\s*[\r\n]+|\s+(?!\S)|\s+`

	llama3 = contractions + `|` + opener + `\p{L}+|\p{N}{1,3}|` + symbols + `[\r\n]*|` + whiteSpace
	qwen2  = contractions + `|` + opener + `\p{L}+|\p{N}|` + symbols + `[\r\n]*|` + whiteSpace
	qwen35 = contractions + `|` + opener + `[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|` + whiteSpace
	tekken = smallWord + `|` + capitalWord + `|\p{N}|` + symbols + `[\r\n/]*|` + whiteSpace
	o200k  = smallWord + contractions + `?|` + capitalWord + contractions + `?|\p{N}{1,3}|` + symbols + `[\r\n/]*|` +
		whiteSpace

	deepSeekNumbers = `\p{N}{1,3}`
	deepSeekCJK     = "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+"
	deepSeekWords   = "[!\"#$%&'()*+,\\-./:;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+|" +
		"[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+"
)

// Regexp returns the pattern for a regular expression in Oniguruma's syntax. Those of the well-known models are
// scanned by hand, many times faster than the others.
func Regexp(expression string) (Pattern, error) {
	if pattern := scanned(expression); pattern != nil {
		return pattern, nil
	}

	return backtracking(expression)
}

func scanned(expression string) Pattern {
	switch c := allClasses(); expression {
	case GPT2:
		return scanner(c.gpt2).matches
	case llama3:
		return (&gpt4{c, letter, 3}).pattern()
	case qwen2:
		return (&gpt4{c, letter, 1}).pattern()
	case qwen35:
		return (&gpt4{c, letter | mark, 1}).pattern()
	case o200k:
		return scanner((&cased{c, true, 3}).scan).matches
	case tekken:
		return scanner((&cased{c, false, 1}).scan).matches
	case deepSeekNumbers:
		return c.threeNumbers
	case deepSeekCJK:
		return ideographsAndKana
	case deepSeekWords:
		return scanner(c.deepSeek).matches
	default:
		return nil
	}
}

// scanner returns the end of the match that starts at a place in a text, or that place if none does.
type scanner func(text []byte, at int) int

func (scan scanner) matches(dst []Range, text []byte, at int) ([]Range, error) {
	for at < len(text) {
		if end := plainWord(text, at); end > at {
			dst, at = append(dst, Range{at, end}), end

			continue
		}

		end := scan(text, at)
		if end > at {
			dst = append(dst, Range{at, end})
		} else {
			_, size := utf8.DecodeRune(text[at:])
			end += size
		}

		at = end
	}

	return dst, nil
}

func (c *classes) gpt2(text []byte, at int) int {
	if end := contraction(text, at, false); end > at {
		return end
	}

	start := at
	if text[at] == ' ' {
		start++
	}

	switch kind, next := c.peek(text, start); {
	case kind&letter != 0:
		return c.run(text, next, letter)
	case kind == number:
		return c.run(text, next, number)
	case kind&symbol != 0:
		return c.run(text, next, symbol)
	default:
		return c.blanks(text, at)
	}
}

// gpt4 scans the patterns that descend from GPT-4's.
type gpt4 struct {
	*classes

	letters class
	digits  int // the most in one match
}

func (g *gpt4) pattern() Pattern {
	if hasAVX2() {
		return g.matchesByWindow
	}

	return scanner(g.scan).matches
}

func (g *gpt4) scan(text []byte, at int) int {
	kind, next := g.peek(text, at)
	if kind&g.letters != 0 {
		return g.run(text, next, g.letters)
	}

	if kind == number {
		return g.numbers(text, next, g.digits-1)
	}

	first := text[at]
	if first == '\'' {
		if end := contraction(text, at, true); end > at {
			return end
		}
	}

	switch second, after := g.peek(text, next); {
	case second&g.letters != 0 && !isBreak(first):
		return g.run(text, after, g.letters)
	case kind != space || first == ' ' && second&symbol != 0:
		return breaks(text, g.run(text, next, symbol&^g.letters))
	default:
		return g.lines(text, at)
	}
}

// cased scans the patterns that start a new word at a capital.
type cased struct {
	*classes

	contractions bool
	digits       int // the most in one match
}

func (c *cased) scan(text []byte, at int) int {
	kind, next := c.peek(text, at)
	if kind&letter != 0 {
		return c.suffix(text, c.word(text, at))
	}

	if kind == number {
		return c.numbers(text, next, c.digits-1)
	}

	switch second, _ := c.peek(text, next); {
	case kind == mark:
		// A mark can open a word or be one. Before nothing but capitals the pattern finds the second way first.
		return c.suffix(text, c.word(text, at))
	case second&(letter|mark) != 0 && !isBreak(text[at]):
		return c.suffix(text, c.word(text, next))
	case kind != space || text[at] == ' ' && second&symbol != 0:
		end := c.run(text, next, symbol)
		for end < len(text) && (isBreak(text[end]) || text[end] == '/') {
			end++
		}

		return end
	default:
		return c.lines(text, at)
	}
}

// word scans capital*small+|capital+ from a letter or a mark. What has no case is both capital and small.
func (c *cased) word(text []byte, at int) int {
	lastSmall := 0

	for {
		kind, next := c.peek(text, at)

		switch {
		case kind == lower:
			return c.run(text, next, lower|caseless|mark)
		case kind&(caseless|mark) != 0:
			lastSmall = next
		case kind != upper && lastSmall > 0:
			return lastSmall
		case kind != upper:
			return at
		}

		at = next
	}
}

func (c *cased) suffix(text []byte, at int) int {
	if c.contractions && at < len(text) && text[at] == '\'' {
		return contraction(text, at, true)
	}

	return at
}

func (c *classes) deepSeek(text []byte, at int) int {
	kind, next := c.peek(text, at)
	if kind&(letter|mark) != 0 {
		return c.run(text, next, letter|mark)
	}

	if kind == sign {
		end := next
		for text[at] < utf8.RuneSelf && end < len(text) && isLetter(text[end]) {
			end++
		}

		if end > next {
			return end
		}
	}

	switch second, after := c.peek(text, next); {
	case kind == sign || text[at] == ' ' && second == sign:
		return breaks(text, c.run(text, next, sign))
	case second&(letter|mark) != 0 && !isBreak(text[at]):
		return c.run(text, after, letter|mark)
	case kind == space:
		return c.lines(text, at)
	default:
		return at
	}
}

func (c *classes) threeNumbers(dst []Range, text []byte, at int) ([]Range, error) {
	for at = skipToNumber(text, at); at < len(text); at = skipToNumber(text, at) {
		kind, end := c.peek(text, at)
		if kind == number {
			end = c.numbers(text, end, 2)
			dst = append(dst, Range{at, end})
		}

		at = end
	}

	return dst, nil
}

func ideographsAndKana(dst []Range, text []byte, at int) ([]Range, error) {
	const lowestLead = 0xe3 // of U+3040 in UTF-8

	for ; at < len(text); at++ {
		for at+8 <= len(text) && binary.LittleEndian.Uint64(text[at:])&highs == 0 {
			at += 8
		}

		start := at

		for at < len(text) && text[at] >= lowestLead {
			char, size := utf8.DecodeRune(text[at:])
			if (char < 0x4e00 || char > 0x9fa5) && (char < 0x3040 || char > 0x30ff) {
				break
			}

			at += size
		}

		if at > start {
			dst = append(dst, Range{start, at})
		}
	}

	return dst, nil
}

// Digits returns the pattern of the Digits pre-tokenizer, which matches one numeric character.
func Digits() Pattern {
	numeric := charset.Numeric()

	return func(dst []Range, text []byte, at int) ([]Range, error) {
		for at = skipToNumber(text, at); at < len(text); at = skipToNumber(text, at) {
			char, size := utf8.DecodeRune(text[at:])
			if size == 1 || numeric.Contains(char) {
				dst = append(dst, Range{at, at + size})
			}

			at += size
		}

		return dst, nil
	}
}
