package tokenizer_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/tokenizer"
)

func TestAddedTokens(t *testing.T) {
	for _, c := range []struct{ name, added, text, want string }{
		{"leftmost, then longest", "ab,abc,bcd", "abcd abd", "abc|d| |ab|d"},
		{"those that are not normalized go first", "ab|normalized,bc", "abc ab", "a|bc| |ab"},
		{"lstrip", "<s>|lstrip", "a \n<s> <s> b", "a|<s>|<s>| |b"},
		{"rstrip", "<s>|rstrip", "a <s>\u3000\nb", "a| |<s>|b"},
		{"a token inside stripped space", "<s>|rstrip,\n\n", "<s> \n\n b", "<s>|\n\n| |b"},
		{"single_word", "ab|single_word", "ab éab ab_ ab.", "ab| |é|a|b| |a|b|_| |ab|."},
		{"the later of two counts", "<s>|lstrip,<s>", " <s>", " |<s>"},

		{"plain", "<s>|special", "<s>{<s>}<s>", "<s>|<|s|>|<s>"},
		{"one plain byte", "<s>|special", "<s{>}{<}s><{s}>", "<|s|>|<|s|>|<|s|>"},
		{"an empty range", "<s>|special", "<{}s>", "<s>"},
		{"not a control token", "<b>", "{<b>}", "<b>"},
		{"a shorter token in a plain one", "<s>|special,<s,>>", "{<s>>}", "<s|>>"},
		{"a shorter control token before plain text", "<s>|special,<s>a|special", "<s>{a}", "<s>|a"},
		{"a control token that overlaps a plain one", "ab|special,bc|special", "{a}bc", "a|bc"},
		{"a plain token strips nothing", "<s>|special lstrip rstrip", " {<s>} ", " |<|s|>| "},
		{"a control token strips plain space", "<s>|special lstrip rstrip", "{a }<s>{ b}", "a|<s>|b"},
		{"normalized and plain", "<s>|special normalized", "{<s>}<s>", "<|s|>|<s>"},
	} {
		if got := (fixture{added: strings.Split(c.added, ",")}).show(t, marked(c.text)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestPlainTextGivesNoControlIDByAnotherRoad(t *testing.T) {
	raw, normalized := []string{"<s>|special"}, []string{"<s>|special normalized"}
	merges := []string{"< s", "<s >", "a <s"}

	for _, c := range []struct {
		fixture

		text, want string
	}{
		{fixture{merges: merges, added: raw}, "{<s>}<s>a{<s>}", "<s|>|<s>|a<s|>"},
		{fixture{normalizer: nfkc, merges: merges, added: raw}, "{＜s＞}<s>＜s＞", "<s|>|<s>|<s>"},
		{fixture{normalizer: nfkc, added: normalized}, "ﬁﬁ{＜s＞}＜s＞{ﬁ}<s>＜s{＞}", "f|i|f|i|<|s|>|<s>|f|i|<s>|<|s|>"},
		{fixture{normalizer: nfc, added: normalized}, "<s>{\u0340}", "<s>|\xcc|\x80"},
		{fixture{normalizer: legacy, added: normalized}, "<s>{ <s> a} <s>", "<s>| |<|s|>| |a|<s>"},
	} {
		if got := c.show(t, marked(c.text)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.text, got, c.want)
		}
	}
}

func TestSpacesBeforeText(t *testing.T) {
	for _, c := range []struct {
		fixture

		atStart, continued string
	}{
		{fixture{normalizer: legacy}, " a|<s>| a| a", "a|<s>| a| a"},
		{fixture{normalizer: replaceSpace}, "a|<s>|a| a", "a|<s>|a| a"},
		{fixture{preTokenizer: metaspaceFirst}, " a|<s>|a| a", "a|<s>|a| a"},
		{fixture{preTokenizer: metaspaceAlways}, " a|<s>| a| a", "a|<s>| a| a"},
		{fixture{preTokenizer: spacedByteLevel}, " a|<s>| a| a", "a|<s>| a| a"},
	} {
		c.merges, c.added = []string{"▁ a", "Ġ a"}, []string{"<s>"}

		for continues, want := range map[bool]string{false: c.atStart, true: c.continued} {
			if got := c.show(t, tokenizer.Input{Text: []byte("a<s>a a"), Continues: continues}); got != want {
				t.Errorf("%s%s, continues %t: got %q, want %q", c.normalizer, c.preTokenizer, continues, got, want)
			}
		}
	}
}

func TestLongPassagesThatRecurGiveTheIDsOfANewEncoder(t *testing.T) {
	f := fixture{
		preTokenizer: spacedByteLevel, merges: []string{"Ġ a", "b b"},
		added: []string{"<s>|special", "bb|special single_word"},
	}
	parsed, random := f.parse(t), rand.New(rand.NewPCG(1, 2))
	e := parsed.NewEncoder(specials(parsed))

	for range 300 {
		// Its ids depend on whether it continues a text, and on whether it is plain.
		passage := strings.Repeat("abb ", 300+random.IntN(3))
		in := marked(fmt.Sprintf([]string{"%s<s>", "{%s}<s>", "<s>%s"}[random.IntN(3)], passage))
		in.Continues = random.IntN(2) == 0

		if !slices.Equal(encode(t, e, in).IDs, encode(t, parsed.NewEncoder(specials(parsed)), in).IDs) {
			t.Fatalf("%+v gives other ids than at first", in)
		}
	}
}

func TestInvalidTextIsAnErrorAndLeavesTheEncoderSound(t *testing.T) {
	e := fixture{added: []string{"<s>"}}.parse(t).NewEncoder(nil)
	want := slices.Clone(encode(t, e, marked("b<s>")).IDs)
	encode(t, e, marked("a<s>"))

	if _, err := e.Encode(marked("b<s>\xff")); err == nil {
		t.Fatal("there was no error")
	}

	if got := encode(t, e, tokenizer.Input{Text: []byte("b<s>"), Same: 4}); !slices.Equal(got.IDs, want) {
		t.Errorf("got %v, want %v", got.IDs, want)
	}
}

func randomFixture(random *rand.Rand) fixture {
	components := []fixture{
		{},
		{preTokenizer: byteLevel},
		{preTokenizer: metaspaceFirst},
		{normalizer: legacy},
		{normalizer: nfkc, preTokenizer: spacedByteLevel},
	}
	f := components[random.IntN(len(components))]
	f.merges = []string{"a b", "< a", "<a >", "▁ a", "Ġ a", "> <", "b >"}

	flags := []string{"special", "normalized", "single_word", "lstrip", "rstrip"}[:2+3*random.IntN(2)]

	for _, text := range []string{"<a>", "<a>b", "a>", "b>", "><", "<b >", "ab", "b ", " <", "\n", "\n\n", "é"} {
		if random.IntN(3) == 0 {
			on := slices.DeleteFunc(slices.Clone(flags), func(string) bool { return random.IntN(5) < 3 })
			f.added = append(f.added, text+"|"+strings.Join(on, " "))
		}
	}

	return f
}

// input returns the input for some characters, each of which is plain or not.
func input(chars []rune, plain []bool) (in tokenizer.Input) {
	for i, char := range chars {
		start := len(in.Text)
		if in.Text = append(in.Text, string(char)...); plain[i] {
			in.Plain = append(in.Plain, tokenizer.Range{Start: start, End: len(in.Text)})
		}
	}

	return in
}

func TestSameNeverChangesTheResult(t *testing.T) {
	parts := []string{"<a>", "<a>", "<b >", "a", "b", "<", ">", " ", "\n", "\u3000", "é", "e\u0301", "＜", "."}
	reused := 0

	for seed := range uint64(250) {
		var (
			random = rand.New(rand.NewPCG(seed, 0))
			f      = randomFixture(random)
			parsed = f.parse(t)

			stepwise, afresh = parsed.NewEncoder(specials(parsed)), parsed.NewEncoder(specials(parsed))

			chars  []rune
			plain  []bool
			before []int32
		)

		for step := range 150 {
			kept := max(0, len(chars)-random.IntN(1<<random.IntN(6)))
			chars, plain = chars[:kept], plain[:kept]

			for range random.IntN(7) {
				part := []rune(parts[random.IntN(len(parts))])
				chars, plain = append(chars, part...), append(plain, slices.Repeat([]bool{random.IntN(4) == 0}, len(part))...)
			}

			in := input(chars, plain)
			in.Continues = step%50 > 40
			want := encode(t, afresh, in)

			in.Same = len(string(chars[:kept]))
			got := encode(t, stepwise, in)

			truthful := slices.Equal(got.IDs[:got.Same], before[:got.Same])
			if !slices.Equal(got.IDs, want.IDs) || got.Lost != want.Lost || !truthful {
				t.Fatalf("seed %d, %q in %q after %d bytes: got %+v, want %+v", seed, f.added, in.Text, in.Same, got, want)
			}

			before, reused = slices.Clone(got.IDs), reused+got.Same
		}
	}

	if reused == 0 {
		t.Error("no id was ever used again")
	}
}

func TestPlainTextNeverGivesAControlID(t *testing.T) {
	parts := []string{"<a>", "<b >", "a", "b", "<", ">", " ", "\n", "é", "e\u0301", "＜", "＞"}

	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 1))
		f := randomFixture(random)
		parsed := f.parse(t)
		control := specials(parsed)
		e := parsed.NewEncoder(control)

		for range 50 {
			var text strings.Builder
			for range random.IntN(12) {
				text.WriteString(parts[random.IntN(len(parts))])
			}

			// The cache must not carry what the text gives when it is not plain.
			encode(t, e, marked(text.String()))

			ids := encode(t, e, marked("{"+text.String()+"}")).IDs
			if slices.ContainsFunc(ids, func(id int32) bool { return slices.Contains(control, id) }) {
				t.Fatalf("seed %d, %q in %q: got %v", seed, f.added, text.String(), ids)
			}
		}
	}
}

func TestEncodingRestartsAfterTheLastToken(t *testing.T) {
	for _, f := range []fixture{
		{normalizer: nfc, preTokenizer: byteLevel, added: []string{"<s>|special", "<s/>|special"}},
		{preTokenizer: byteLevel, added: []string{"<s>|special normalized", "<e>|special"}},
		{normalizer: legacy, added: []string{"<s>|special lstrip rstrip"}},
	} {
		parsed := f.parse(t)
		e, prompt := parsed.NewEncoder(specials(parsed)), marked("<s>{a long message}<s>")
		want := len(encode(t, e, prompt).IDs)

		// Nothing before the token is read again, or this text would be refused.
		next := tokenizer.Input{Text: slices.Concat(prompt.Text, []byte(" an answer")), Same: len(prompt.Text)}
		next.Text[5] = 0xff

		if got := encode(t, e, next); got.Same != want {
			t.Errorf("%q: %d ids were kept, not %d", f.added, got.Same, want)
		}
	}
}

// prose returns about a megabyte of made-up words, as unevenly common as real ones, and a fixture that knows them.
func prose() (f fixture, text []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	words := make([]string, 20000)

	for i := range words {
		for range 2 + random.IntN(7) {
			letter := string('a' + random.Int32N(26))
			f.merges = append(f.merges, "Ġ"+words[i]+" "+letter, "▁"+words[i]+" "+letter)
			words[i] += letter
		}
	}

	for common := rand.NewZipf(random, 1.1, 2, uint64(len(words)-1)); len(text) < 1<<20; {
		text = fmt.Appendf(text, " %s%s", words[common.Uint64()], []string{",", ".\n", 11: ""}[random.IntN(12)])
	}

	return f, text
}

func BenchmarkEncode(b *testing.B) {
	f, words := prose()
	f.merges = append(f.merges, "a a", "aa aa", "Ġ Ġ", "▁ ▁", "7 7")
	texts := [][2]string{{"prose", string(words)}, {"no spaces", strings.ReplaceAll(string(words), " ", "")}}

	for _, unit := range []string{"a", " ", "7", "漢"} {
		texts = append(texts, [2]string{fmt.Sprintf("only %+q", unit), strings.Repeat(unit, 1<<20/len(unit))})
	}

	for _, style := range []struct{ name, normalizer, preTokenizer string }{
		{"bytes", nfc, byteLevel},
		{"characters", replaceSpace, ""},
	} {
		f.normalizer, f.preTokenizer = style.normalizer, style.preTokenizer
		e := f.parse(b).NewEncoder(nil)

		for _, text := range texts {
			b.Run(style.name+"/"+text[0], func(b *testing.B) {
				in := tokenizer.Input{Text: []byte(text[1])}
				b.SetBytes(int64(len(in.Text)))

				for b.Loop() {
					encode(b, e, in)
				}
			})
		}
	}
}

func BenchmarkThousandTurns(b *testing.B) {
	f, words := prose()
	f.preTokenizer, f.added = byteLevel, []string{"<s>|special"}
	parsed := f.parse(b)
	e := parsed.NewEncoder(specials(parsed))

	for b.Loop() {
		var in tokenizer.Input

		for message := range slices.Chunk(words, len(words)/2000) {
			in.Same = len(in.Text)
			in.Plain = append(in.Plain, tokenizer.Range{Start: in.Same, End: in.Same + len(message)})
			in.Text = append(append(in.Text, message...), "<s>\n"...)
			encode(b, e, in)
		}

		b.SetBytes(int64(len(in.Text)))
	}
}

func BenchmarkParse(b *testing.B) {
	f, _ := prose()
	text := f.text()
	b.SetBytes(int64(len(text)))

	for b.Loop() {
		if _, err := tokenizer.Parse(text); err != nil {
			b.Fatal(err)
		}
	}
}
