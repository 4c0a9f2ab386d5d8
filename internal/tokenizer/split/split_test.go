package split

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

var scannedExpressions = map[string]string{
	"gpt2": GPT2, "llama3": llama3, "qwen2": qwen2, "qwen35": qwen35, "o200k": o200k, "tekken": tekken,
	"deepseek numbers": deepSeekNumbers, "deepseek cjk": deepSeekCJK, "deepseek words": deepSeekWords,
}

// kinds has a character of each kind that some pattern tells from the others.
const kinds = "aZ7 \n\r\t'./\x00éÉǅʰ漢\u0301٣\u00a0€\u200b"

func pieces(t testing.TB, s Splitter, text string) (found []string) {
	t.Helper()

	// What is around the part must make no difference.
	whole := []byte("a " + text + "a's")

	ranges, err := s.Append([]Range{{}}, whole, Range{2, 2 + len(text)})
	if err != nil || ranges[0] != (Range{}) {
		t.Fatalf("got %v and %v", ranges, err)
	}

	for _, piece := range ranges[1:] {
		found = append(found, string(whole[piece.Start:piece.End]))
	}

	return found
}

// comparer returns a function that holds a scanner against the engine.
func comparer(t testing.TB, expression string) func(t testing.TB, text string) {
	t.Helper()

	engine, err := backtracking(expression)
	if err != nil {
		t.Fatal(err)
	}

	byHand := scanned(expression)

	return func(t testing.TB, text string) {
		got, _ := byHand(nil, []byte(text), 0)
		if want, _ := engine(nil, []byte(text), 0); !slices.Equal(got, want) {
			t.Fatalf("%+q: the scanner finds %v, the engine %v", text, got, want)
		}
	}
}

func TestScannersOnEveryShortText(t *testing.T) {
	for name, expression := range scannedExpressions {
		t.Run(name, func(t *testing.T) {
			compare := comparer(t, expression)

			var extend func(text string, more int)

			extend = func(text string, more int) {
				if compare(t, text); more > 0 {
					for _, char := range kinds {
						extend(text+string(char), more-1)
					}
				}
			}

			extend("", 3)
		})
	}
}

func TestScannersOnRandomText(t *testing.T) {
	parts := strings.Split(kinds+"`{@[ぁヿ龥龦\u303f😀\U00010d4a", "")
	parts = append(parts, strings.Fields("'s 'S 'ſ 't 're 'rE 'r 've 'm 'll 'Ll 'l 'd Word lowercaseletters z 123")...)
	parts = append(parts, " the", "  ")

	for name, expression := range scannedExpressions {
		t.Run(name, func(t *testing.T) {
			compare, random := comparer(t, expression), rand.New(rand.NewPCG(1, 2))

			for range 4000 {
				var text strings.Builder

				for range random.IntN(30) {
					if random.IntN(10) == 0 {
						text.WriteRune(random.Int32N(1 << (7 + random.IntN(11))))
					} else {
						text.WriteString(parts[random.IntN(len(parts))])
					}
				}

				compare(t, text.String())
			}
		})
	}
}

func FuzzScanners(f *testing.F) {
	var comparers []func(testing.TB, string)
	for _, expression := range scannedExpressions {
		comparers = append(comparers, comparer(f, expression))
	}

	f.Add("It's 1234 o'clock,\r\n\n  said HTTPServer: " + kinds)
	f.Fuzz(func(t *testing.T, text string) {
		for _, compare := range comparers {
			compare(t, strings.ToValidUTF8(text, "?"))
		}
	})
}

func TestWhatIsTakenForAnIdeographIsALetterWithoutCase(t *testing.T) {
	for char, kind := range allClasses() {
		if isIdeograph(string(rune(char))[0]) && kind != caseless {
			t.Fatalf("%U is of the kind %d", char, kind)
		}
	}
}

func TestBehaviors(t *testing.T) {
	for _, c := range []struct {
		behavior string
		invert   bool
		want     string
	}{
		{"Isolated", false, "-|a|-|-|bc|-"},
		{"Removed", false, "a|bc"},
		{"Removed", true, "-|-|-|-"},
		{"MergedWithPrevious", false, "-|a-|-|bc-"},
		{"MergedWithPrevious", true, "-a|-|-bc|-"},
		{"MergedWithNext", false, "-a|-|-bc|-"},
		{"Contiguous", false, "-|a|--|bc|-"},
	} {
		behavior, err := ParseBehavior(c.behavior)
		if err != nil {
			t.Fatal(err)
		}

		if got := strings.Join(pieces(t, Splitter{Literal("-"), behavior, c.invert}, "-a--bc-"), "|"); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestDigits(t *testing.T) {
	// U+11DE0 became a digit in Unicode 17.
	got := pieces(t, Splitter{Pattern: Digits()}, "a12/:½é\U00011de0")
	if want := []string{"a", "1", "2", "/:", "½", "é", "\U00011de0"}; !slices.Equal(got, want) {
		t.Errorf("got %+q", got)
	}
}

func TestSyntaxMeansWhatItDoesToOniguruma(t *testing.T) {
	for _, c := range []struct{ expression, text, want string }{
		{`\s+`, "a\u00a0\u0085b\u200b\x1c", "a|\u00a0\u0085|b\u200b\x1c"},
		{`\w+`, "é_²-Ⅷ", "é_²|-|Ⅷ"},
		{`[\w]+`, "é_²", "é_|²"},
		{`\p{L}+`, "a\U00010d4a\U000323b0", "a\U00010d4a|\U000323b0"},
		{`[\p{L}&&[^\p{Han}]]+`, "ab漢字c", "ab|漢字|c"},
		{`(?i:s|k)`, "aſb\u212ac", "a|ſ|b|\u212a|c"},
		{`^a|b$`, "aab\nabb", "a|a|b|\n|a|b|b"},
		{`a++a|b{,2}c`, "aabbbc", "aab|bbc"},
		{`(?=(\d{3})+(?!\d))`, "1234567", "1|234|567"},
		{`(?<!a)\x{1F600}.`, "a😀b😀\n😀c", "a😀b😀\n|😀c"},
	} {
		pattern, err := Regexp(c.expression)
		if err != nil {
			t.Fatal(err)
		}

		if got := strings.Join(pieces(t, Splitter{Pattern: pattern}, c.text), "|"); got != c.want {
			t.Errorf("%s: got %+q, want %+q", c.expression, got, c.want)
		}
	}
}

func TestSyntaxWithoutASureMeaningIsRefused(t *testing.T) {
	for expression, want := range map[string]string{
		`(a)\1`: `the escape \1`, `\X`: `the escape \X`, `\xe9`: `the escape \x`, `\p{Emoji}`: `\p{Emoji}`,
		`\pL`: "without braces", `[[:alpha:]]`: "POSIX", `(?x:a)`: "the group (?x:", `a(?i)b`: "the group (?i)",
		`(?i:ss)`: "ss under (?i)", `(?i:é)`: "but ASCII", `(?i:[^a])`: "negated", `(?i:s{2})`: "a count",
		`a{1,2}+`: "{1,2}+", `a{2}?`: "{2}?", `(a*)+`: "may be empty", `(?<=a+)b`: "look-behind", `a**`: "repeats nothing",
		`[b-a]`: "range", `[\w-a]`: "range", `[a-c-e]`: "hyphen", `[]`: "empty class", `[a`: "unfinished",
		`a\`: "unfinished", `(a`: "unmatched (", `a)`: "unmatched )", `a{2,1}`: "cannot be compiled",
		strings.Repeat("(", 99): "nesting", strings.Repeat("[", 99): "nesting",
	} {
		if _, err := Regexp(expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", expression, err, want)
		}
	}
}

func FuzzRegexp(f *testing.F) {
	f.Add(`(?i:'s|x)|[^\r\n\p{N}&&[a-z]]?+\d{1,3}(?!\S)|\b`)
	f.Fuzz(func(t *testing.T, expression string) {
		pattern, err := Regexp(expression)
		if err != nil || !utf8.ValidString(expression) {
			return
		}

		const text = "a's 1\n漢"
		if got := pieces(t, Splitter{Pattern: pattern}, text); strings.Join(got, "") != text {
			t.Errorf("the pieces are %q", got)
		}
	})
}
