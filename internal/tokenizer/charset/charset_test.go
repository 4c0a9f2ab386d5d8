package charset_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/rowmill/rowmill/internal/tokenizer/charset"
)

func TestCategoriesAgreeWithGoOnOldCharacters(t *testing.T) {
	for name := range strings.FieldsSeq("L Lu Lt M N Nd P S Z Cc") {
		set, others := charset.Property(name), charset.Property(name).Complement()

		// These blocks have had no new character since Unicode 8.
		for char := range rune(0x530) {
			if want := unicode.Is(unicode.Categories[name], char); set.Contains(char) != want || others.Contains(char) == want {
				t.Errorf("%U in %s: want %t", char, name, want)
			}
		}
	}
}

func TestSpaceIsGos(t *testing.T) {
	// The added tokens that strip white space rely on this.
	for char := range unicode.MaxRune + 1 {
		if charset.Space().Contains(char) != unicode.IsSpace(char) {
			t.Errorf("%U", char)
		}
	}
}

func normalize(form norm.Form, text string) string {
	var (
		n    = charset.NewNormalizer(form)
		out  []byte
		done int
	)

	for start, end := range n.Unsettled([]byte(text)) {
		out, done = n.Append(append(out, text[done:start]...), []byte(text[start:end])), end
	}

	return string(out) + text[done:]
}

func TestNormalFormsAgreeWithGoOnOrdinaryText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	chars := []rune("aeo> éậ\u212bﬁ½漢\uf900，か\u3099가\u1100\u1161\u11a8\u0301\u0302\u0323\u0338\u0344")

	for range 5000 {
		text := make([]rune, random.IntN(12))
		for i := range text {
			text[i] = chars[random.IntN(len(chars))]
		}

		for _, form := range []norm.Form{norm.NFC, norm.NFD, norm.NFKC, norm.NFKD} {
			if got, want := normalize(form, string(text)), form.String(string(text)); got != want {
				t.Fatalf("form %d of %+q: got %+q, want %+q", form, string(text), got, want)
			}
		}
	}
}

func TestNormalFormsAreTheLibrarysWhereGosAreNot(t *testing.T) {
	for text, want := range map[string]string{
		"a" + strings.Repeat("\u0301", 40) + "\u0323": "ạ" + strings.Repeat("\u0301", 40), // no joiner after 30 marks
		"\u32ff":               "\u32ff",               // from Unicode 12.1
		"\U00011935\U00011930": "\U00011935\U00011930", // from Unicode 13
		"a\u1df9\u0301":        "a\u1df9\u0301",        // a mark from Unicode 10 is none, and so stands between
	} {
		if got := normalize(norm.NFKC, text); got != want {
			t.Errorf("%+q: got %+q", text, got)
		}
	}
}
