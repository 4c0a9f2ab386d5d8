package split

import (
	"fmt"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// backtracking returns a pattern that runs on a general engine. Neither time nor stack is limited, so that the result
// depends on the text alone.
func backtracking(expression string) (Pattern, error) {
	translated, err := translate(expression)
	if err != nil {
		return nil, fmt.Errorf("the pattern %q: %w", expression, err)
	}

	engine, err := regexp2.Compile(translated, regexp2.OptionMaxBacktrackingStackSize(-1))
	if err != nil {
		// Its message would quote the translation, which spells out every range of every class.
		return nil, fmt.Errorf("the pattern %q cannot be compiled", expression)
	}

	return func(dst []Range, text []byte, from int) ([]Range, error) {
		chars := []rune(string(text[from:]))
		passed, first := 0, len(dst)

		offset := func(char int) int {
			for ; passed < char; passed++ {
				from += utf8.RuneLen(chars[passed])
			}

			return from
		}

		err := engine.FindRunesMatches(chars, 0, func(match regexp2.MatchView) bool {
			// The library passes over an empty match where the one before it ended.
			if start, length, _ := match.GroupRange(0); length > 0 || start > passed || len(dst) == first {
				dst = append(dst, Range{offset(start), offset(start + length)})
			}

			return true
		})

		return dst, err
	}, nil
}
