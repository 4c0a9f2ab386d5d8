package words

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"github.com/rowmill/rowmill/internal/rounds"
)

const alone = `\p{Han}\p{Hiragana}\p{Katakana}`

var (
	selector   = regexp.MustCompile(`[\x{180B}-\x{180D}\x{180F}\x{FE00}-\x{FE0F}\x{E0100}-\x{E01EF}]`)
	standAlone = regexp.MustCompile(`[` + alone + `]`)
	word       = regexp.MustCompile(`[` + alone + `]|[\pL\pM\pN]+`)
)

// naiveWords reads the definition step by step, on the whole text and with other code.
func naiveWords(text string) []string {
	text = norm.NFKC.String(strings.ToValidUTF8(text, "\uFFFD"))
	text = cases.Lower(language.Und).String(text)
	text = standAlone.ReplaceAllString(selector.ReplaceAllString(text, " "), " $0 ")

	return word.FindAllString(text, -1)
}

func naiveHashes(words []string) []uint64 {
	hashes := make([]uint64, len(words))

	for i, word := range words {
		for piece := range slices.Chunk([]byte(word), hashBlock) {
			var block [hashBlock]byte

			copy(block[:], piece)
			hashes[i] = absorb(hashes[i], binary.LittleEndian.Uint64(block[:]), binary.LittleEndian.Uint64(block[8:]))
		}
	}

	return hashes
}

func splitters() map[string]*Splitter {
	return map[string]*Splitter{"native": NewSplitter(), "AVX2": {avx2: hasAVX2()}, "portable": NewPortableSplitter()}
}

func wordsOf(s *Splitter, text string) (all []uint64) {
	s.Words(text, func(hashes []uint64) { all = append(all, hashes...) })

	return all
}

func expectWords(t *testing.T, both map[string]*Splitter, text string, want []string) {
	t.Helper()

	for name, s := range both {
		if got := wordsOf(s, text); !slices.Equal(got, naiveHashes(want)) {
			t.Fatalf("%s: %+.300q has %d words, which are not these %d: %+.40q", name, text, len(got), len(want), want)
		}
	}
}

// examples maps texts to their words, with a space between each two.
var examples = map[string]string{
	"":                           "",
	"?! 👍 ❤️ ☀️":                 "",
	"It's 17 TIMES 23_b, @[`{/:": "it s 17 times 23 b",
	"“Curly” don’t…stop":         "curly don t stop",
	"Ｆｕｌｌ ｗｉｄｔｈ１２ ﬁne x² ½ ㎏":     "full width12 fine x2 1 2 kg",
	"CAFE\u0301 cafÉ q\u0307x":    "café café q\u0307x",
	"a\u0307\u0323 a\u0323\u0307": "ạ\u0307 ạ\u0307",
	"a=\u0338b \u0301c":           "a b \u0301c",
	"İstanbul I\u0307 ISPARTA ı":  "i\u0307stanbul i\u0307 isparta ı",
	"ΟΔΟΣ ΣΟΦΟΣ. Σ ΑΣ.Α Α'Σ ΑΣ1":  "οδος σοφος σ ασ α α ς ας1",
	"ΑΣ™ ™Σ 𝚨𝚺 ΑΣ\u0301":          "ασtm tmς ας ας\u0301",
	"GPT4是模型，すごいﾃﾞｰﾀ":             "gpt4 是 模 型 す ご い デ ー タ",
	"𠮷野 か\u3099":                  "𠮷 野 が",
	"한국어 \u1112\u1161\u11ab ㄱㅏ":   "한국어 한 가",
	"हिन्दी भाषा ٣٤":              "हिन्दी भाषा ٣٤",
	"a\xffb\x00c\xe4\u0301 d\xcc": "a b c \u0301 d",
}

func TestWorkedExamples(t *testing.T) {
	both := splitters()

	for text, want := range examples {
		// The padding moves the example through a vector, and over the point where the buffer is drained.
		for _, padding := range []int{0, 1, 17, 31, 32, 63, chunk - 9, chunk - 3, chunk - 2, chunk - 1, chunk} {
			expectWords(t, both, strings.Repeat(" ", padding)+text, strings.Fields(want))
			expectWords(t, both, text+strings.Repeat(" ", padding), strings.Fields(want))
		}
	}
}

func TestEveryCharacterAloneAndBetweenOthers(t *testing.T) {
	both := splitters()

	for r := range rune(0x30000) {
		plain := r > 0x3400 && unicode.In(r, unicode.Han, unicode.Hangul) && r%64 != 0
		if plain || !unicode.IsGraphic(r) && !unicode.In(r, unicode.Cc, unicode.Cf) {
			continue
		}

		text := fmt.Sprintf("%c E%[1]c\u0323 \u1100%[1]c ᾼ%[1]c%[1]cx", r)
		expectWords(t, both, text, naiveWords(text))
	}
}

// randomText mixes plain words with what is hard: marks, compatibility forms, stray bytes and very long words.
func randomText(rng *rand.Rand, pieces int) string {
	odd := []rune("éÉİıßẞǅΑασς’“…\u00a0\u00ad\u0301\u0307\u0323\u0338\u0345\u3099\ufe0f" +
		"ﬁﷺ㌀½™Ａ，ｶﾞか中文𠮷😀𝐀\u1100\u1161\u11a8가ㄱㅏकि\u094d\u09c7\u09beཱི")

	var text strings.Builder

	for range pieces {
		switch kind := rng.IntN(400); {
		case kind == 0:
			text.WriteString(strings.Repeat([]string{"x", "Я", "e\u0301", "a ", "中"}[rng.IntN(5)], rng.IntN(3*chunk)))
		case kind < 5:
			text.WriteByte(byte(0x80 + rng.IntN(0x80)))
		case kind < 40:
			text.WriteByte(byte(rng.IntN(0x80)))
		case kind < 160:
			text.WriteRune(odd[rng.IntN(len(odd))])
		case kind < 260:
			text.WriteByte(' ')
		default:
			text.WriteString("The0quick9BrownFoxAZazJumpsOverTheLazyDog"[rng.IntN(41):])
		}
	}

	return text.String()
}

func TestRandomTextsMatchTheDefinition(t *testing.T) {
	rng, both := rand.New(rand.NewPCG(1, 1)), splitters()

	for range rounds.Of(1000) {
		text := randomText(rng, 1<<rng.IntN(11))
		expectWords(t, both, text, naiveWords(text))
	}
}

func FuzzWords(f *testing.F) {
	for text := range examples {
		f.Add(text)
	}

	both := splitters()

	f.Fuzz(func(t *testing.T, text string) {
		if !slices.Equal(wordsOf(both["native"], text), wordsOf(both["portable"], text)) {
			t.Fatalf("the two paths differ on %+q", text)
		}

		// The reference looks only a short way for a sigma's neighbours, and breaks up long runs of marks its own way.
		if !strings.ContainsAny(norm.NFKC.String(strings.ToValidUTF8(text, " ")), "Σ\u034f") {
			expectWords(t, both, text, naiveWords(text))
		}
	})
}

func TestDifferentWordsHaveDifferentHashes(t *testing.T) {
	var text []byte

	const count = 300_000
	for i := range count {
		text = fmt.Appendf(text, "%d w%[1]xz abcdefgh%[1]d %[1]dabcdefghijklmnop ", i)
	}

	if got := len(NewSplitter().GramSet(nil, string(text), 1)); got != 4*count {
		t.Errorf("%d words have %d hashes", 4*count, got)
	}
}

func TestNoTextAllocates(t *testing.T) {
	text := strings.Repeat("x", 1<<20) + strings.Repeat("\u0301", 1<<12) +
		strings.Join(slices.Collect(maps.Keys(examples)), " ")

	for name, s := range splitters() {
		if n := testing.AllocsPerRun(2, func() { s.Grams(text, 5, func([]uint64) {}) }); n != 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

func TestGramsAreEqualExactlyWhereTheirWordsAre(t *testing.T) {
	rng, s := rand.New(rand.NewPCG(2, 2)), NewSplitter()
	hashOf, gramOf := map[string]uint64{}, map[uint64]string{}

	for range 400 {
		n, words := []int{1, 2, 5, 8, MaxGram}[rng.IntN(5)], make([]string, rng.IntN(1<<rng.IntN(12)))
		for i := range words {
			words[i] = []string{"a", "b", "ab", "中"}[rng.IntN(4)]
		}

		var hashes []uint64

		text := strings.Join(words, " ")
		s.Grams(text, n, func(some []uint64) { hashes = append(hashes, some...) })

		if want := min(len(words), max(1, len(words)-n+1)); len(hashes) != want {
			t.Fatalf("%d words have %d %d-grams, want %d", len(words), len(hashes), n, want)
		}

		for i, hash := range hashes {
			gram := strings.Join(words[i:min(i+n, len(words))], " ")
			if known, ok := hashOf[gram]; ok && known != hash {
				t.Fatalf("%q has two hashes", gram)
			}

			if known, ok := gramOf[hash]; ok && known != gram {
				t.Fatalf("%q and %q have one hash", gram, known)
			}

			hashOf[gram], gramOf[hash] = hash, gram
		}

		if slices.Sort(hashes); !slices.Equal(s.GramSet(nil, text, n), slices.Compact(hashes)) {
			t.Fatalf("the set of %q is not its grams, sorted and distinct", text)
		}
	}
}

func TestAllPathsGiveTheSameGrams(t *testing.T) {
	rng, all := rand.New(rand.NewPCG(6, 6)), splitters()

	gramsOf := func(s *Splitter, text string, n int) (grams []uint64) {
		s.Grams(text, n, func(some []uint64) { grams = append(grams, some...) })

		return grams
	}

	for range 1000 {
		text, n := randomText(rng, rng.IntN(1<<rng.IntN(11))), 1+rng.IntN(mostSummed+2)
		want := gramsOf(all["portable"], text, n)

		for name, s := range all {
			if !slices.Equal(gramsOf(s, text, n), want) {
				t.Fatalf("%s: other %d-grams of %+.300q", name, n, text)
			}
		}
	}
}

func TestTheRunsOfHanAreThoseThatTheTableWouldFold(t *testing.T) {
	for code := range uint32(1 << 24) {
		text := [4]byte{byte(code >> 16), byte(code >> 8), byte(code), byte(code * 7)}
		r, _ := utf8.DecodeRune(text[:3])

		if got, want := isHan(binary.LittleEndian.Uint32(text[:])), 0x4E00 <= r && r <= 0x9FFF; got != want {
			t.Fatalf("% x: got %v, want %v", text[:3], got, want)
		}
	}

	for r := rune(0x4E00); r <= 0x9FFF; r++ {
		if want := steady | 5<<(8*maxFolded) | folding(firstFour(string(r)+"\x00"))<<8; foldings.lookup(r) != want {
			t.Fatalf("%c is not a word alone, as it stands", r)
		}
	}
}

func TestGramSetOfALongRepetitiveTextStaysSmall(t *testing.T) {
	set := NewSplitter().GramSet(nil, strings.Repeat("a b c ", 1<<19), 5)
	if len(set) != 3 || cap(set) > 1<<17 {
		t.Errorf("%d grams in room for %d, want 3 in little", len(set), cap(set))
	}
}

func TestCollapsedIsNFCWithSingleSpaces(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	pieces := []string{
		" ", " ", " ", "  ", "\t", "\r\n", "\u00a0", "\u0085", "\u2003", "\u3000", "\x1f", "\x00", "\x7f", "!", "\xa0",
		"a", "Word", "a+b", "somewhatlonger", "e\u0301", "é", "ﬁ", "中", string(utf8.RuneError),
	}

	for r := range rune(1 << 17) {
		if c := string(r); allSteady(c) {
			// Marks would join the letters, and a run of 31 characters like marks would have one put in.
			text := "e" + c + "\u1100" + strings.Repeat(c, 32)
			if norm.NFC.String(text) != text || r >= utf8.RuneSelf && unicode.IsSpace(r) {
				t.Fatalf("%+q is taken to be steady", c)
			}
		}
	}

	for range 20_000 {
		var text strings.Builder
		for range rng.IntN(30) {
			text.WriteString(pieces[rng.IntN(len(pieces))])
		}

		want := "kept " + strings.Join(strings.Fields(norm.NFC.String(text.String())), " ")
		if got := string(AppendCollapsed([]byte("kept "), text.String())); got != want {
			t.Fatalf("%+q became %+q, want %+q", text.String(), got, want)
		}
	}
}

func TestBothPathsSqueezeSpaces(t *testing.T) {
	rng, runs := rand.New(rand.NewPCG(5, 5)), regexp.MustCompile("[\t-\r ]+")

	for range 5000 {
		text, white := make([]byte, rng.IntN(200)), rng.IntN(11)
		for i := range text {
			if text[i] = byte(rng.Uint32()); rng.IntN(10) < white {
				text[i] = " \t\n\v\f\r"[rng.IntN(6)]
			}
		}

		want := "kept" + runs.ReplaceAllString(string(text), " ")

		for _, avx2 := range []bool{false, hasAVX2()} {
			if got := string(appendSqueezed([]byte("kept"), string(text), avx2)); got != want {
				t.Fatalf("with AVX2 %v, %+q became %+q, want %+q", avx2, text, got, want)
			}
		}
	}
}

func benchmarkText() string {
	rng := rand.New(rand.NewPCG(4, 4))

	var text strings.Builder
	for range 400 {
		fmt.Fprintf(&text, "w%x%s", rng.IntN(1<<(4*rng.IntN(8))), []string{" ", ", ", ".\n\n"}[rng.IntN(40)/19])
	}

	return text.String()
}

func BenchmarkGramSet(b *testing.B) {
	s, text := NewSplitter(), benchmarkText()
	b.SetBytes(int64(len(text)))

	var set []uint64
	for b.Loop() {
		set = s.GramSet(set, text, 5)
	}
}

func BenchmarkAppendCollapsed(b *testing.B) {
	text := benchmarkText()
	b.SetBytes(int64(len(text)))

	var collapsed []byte
	for b.Loop() {
		collapsed = AppendCollapsed(collapsed[:0], text)
	}
}
