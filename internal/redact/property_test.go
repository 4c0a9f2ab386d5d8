package redact

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"
)

// quote writes text as a JSON string in one of the ways that encoders do, or with escapes where none would.
func quote(rng *rand.Rand, text string) string {
	style := rng.IntN(4)

	var out strings.Builder

	for _, r := range text {
		switch short := strings.IndexRune("\"\\\n\t\r", r); {
		case style == 3 && rng.IntN(8) == 0, short < 0 && r < ' ', style == 2 && (r > '~' || r == '=' || r == '&'):
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		case short >= 0:
			out.WriteString(`\` + `"\ntr`[short:short+1])
		case style == 1 && r == '/':
			out.WriteString(`\/`)
		default:
			out.WriteRune(r)
		}
	}

	return `"` + out.String() + `"`
}

// jumble joins examples, parts of them and stray punctuation, and quotes some of the result.
func jumble(rng *rand.Rand, examples []string) string {
	strays := []string{" ", "\n", `\n`, `"`, "'", `\`, "{", "}", "[", "]", ":", ",", "=", "é", `{"`, "[REDACTED:jwt]"}

	text := ""

	for range 1 + rng.IntN(4) {
		part, _ := unmark(examples[rng.IntN(len(examples))])

		switch rng.IntN(5) {
		case 0:
			part = part[rng.IntN(len(part)+1):]
		case 1:
			part = part[:rng.IntN(len(part)+1)]
		}

		text = strings.ToValidUTF8(text+part, "")

		switch rng.IntN(8) {
		case 0:
			text = `{"text": ` + quote(rng, text) + `}`
		case 1:
			text = `[` + quote(rng, text) + `, 1]`
		case 2, 3, 4, 5:
			text += strays[rng.IntN(len(strays))]
		}
	}

	return text
}

// forJumbles checks a property of the built-in rules, and of those with more added.
func forJumbles(t *testing.T, rounds int, check func(rules Rules) func(rng *rand.Rand, text string)) {
	t.Helper()

	examples := slices.Concat(secretExamples(), harmlessExamples(), extraExamples())

	for seed, rules := range []Rules{{}, {Keys: []string{"ssn", "pin_code"}}, extraRules()} {
		rng, property := rand.New(rand.NewPCG(uint64(seed), 1)), check(rules)

		for i := 0; i < rounds && !t.Failed(); i++ {
			property(rng, jumble(rng, examples))
		}
	}
}

// withoutSieve returns a redactor that tries every trigger at every place, and decodes every string.
func withoutSieve(t testing.TB, rules Rules) *Redactor {
	r := mustNew(t, rules)
	r.sieve, r.thorough = &sieve{}, true

	for i := range r.sieve.slots {
		r.sieve.slots[i] = 1
	}

	for _, each := range r.triggers() {
		each.plausible = nil
		r.sieve.buckets[1] = append(r.sieve.buckets[1], &each)
	}

	return r
}

func TestTheSieveLosesNothing(t *testing.T) {
	forJumbles(t, 500, func(rules Rules) func(*rand.Rand, string) {
		fast, plain := mustNew(t, rules), withoutSieve(t, rules)

		return func(_ *rand.Rand, text string) {
			if got, want := fast.Find(text), plain.Find(text); !slices.Equal(got, want) {
				t.Errorf("Find(%q)\n got %v\nwant %v", text, got, want)
			}
		}
	})
}

func TestRedactingTwiceChangesNothing(t *testing.T) {
	forJumbles(t, 3000, func(rules Rules) func(*rand.Rand, string) {
		r := mustNew(t, rules)

		return func(_ *rand.Rand, text string) {
			if once := r.Text(text); r.Text(once) != once {
				t.Errorf("Text(%q)\n once %q\ntwice %q", text, once, r.Text(once))
			}
		}
	})
}

func TestQuotedTextRedactsAsPlainText(t *testing.T) {
	forJumbles(t, 3000, func(rules Rules) func(*rand.Rand, string) {
		r := mustNew(t, rules)

		return func(rng *rand.Rand, text string) {
			const before, after = `[ {"n": 1.50, "content":`, `, "z":"\u00e9"}]`

			redacted := r.Text(before + quote(rng, text) + after)
			inner, hasStart := strings.CutPrefix(redacted, before)
			inner, hasEnd := strings.CutSuffix(inner, after)

			var got string
			if err := json.Unmarshal([]byte(inner), &got); err != nil || !hasStart || !hasEnd || got != r.Text(text) {
				t.Errorf("Text(%q) = %q\nbut quoted it gives %s (%v)", text, r.Text(text), redacted, err)
			}

			if json.Valid([]byte(text)) && oneOf(text, 0, "{[") && !json.Valid([]byte(got)) {
				t.Errorf("Text(%q) = %q, which is no JSON", text, got)
			}
		}
	})
}

func TestCutOffJSONKeepsNoSecret(t *testing.T) {
	r, rng := mustNew(t, Rules{}), rand.New(rand.NewPCG(1, 2))
	text := `[{"arguments": ` + quote(rng, `{"user": "ann", "password": "QQQQ QQQQ", "n": 1}`) + `}]`

	for end := range len(text) {
		if got := r.Text(text[:end]); strings.Contains(got, "Q") {
			t.Errorf("Text(%q) = %q", text[:end], got)
		}
	}
}

// pattern returns a regular expression for the keys of a shape that need not look random.
func (sh *shape) pattern() string {
	return `\b(?:` + strings.ReplaceAll(regexp.QuoteMeta(sh.prefixes), " ", "|") + `)` + sh.bodyPattern()
}

func TestEveryShapeIsFoundFromItsLeastLength(t *testing.T) {
	r := mustNew(t, Rules{})

	for _, sh := range shapes() {
		re := regexp.MustCompile(sh.pattern())

		for prefix := range strings.FieldsSeq(sh.prefixes) {
			body := strings.Repeat("7q", sh.min)[:sh.min]
			if sh.body&lower == 0 {
				body = strings.ToUpper(body)
			}

			text := "a (" + prefix + body + ") b"
			if got, want := r.Text(text), re.ReplaceAllString(text, opening+sh.kind+"]"); got != want || got == text {
				t.Errorf("Text(%q) = %q, want %q", text, got, want)
			}

			if text = "a (" + prefix + body[:8] + ") b"; r.Text(text) != text {
				t.Errorf("Text(%q) = %q", text, r.Text(text))
			}
		}
	}
}

func TestCleanTextCostsNoAllocation(t *testing.T) {
	r := mustNew(t, Rules{})
	sc := &scanner{Redactor: r}

	// The race detector makes a pool forget at random, so the pool gets a scanner that is always there.
	r.scanners.New = func() any { return sc }

	for _, text := range harmlessExamples() {
		quoted := quote(rand.New(rand.NewPCG(1, 1)), text)

		if n := testing.AllocsPerRun(20, func() { r.Text(text); r.Field("content", quoted) }); n > 0 {
			t.Errorf("%q took %v allocations", text, n)
		}
	}
}

func TestGoroutinesShareARedactor(t *testing.T) {
	r := mustNew(t, Rules{})

	var group sync.WaitGroup

	for range 4 {
		group.Go(func() {
			for _, example := range slices.Repeat(secretExamples(), 10) {
				if input, want := unmark(example); r.Text(input) != want {
					t.Errorf("Text(%q) is not %q", input, want)
				}
			}
		})
	}

	group.Wait()
}
