package synthetic

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestMergesOfAWorkedExample(t *testing.T) {
	// "ke" comes up 9 times. Then "ike" 7, "aa" 6 (twice in each "aaa"), "bike" 4, and a tie at 3 goes to the lower ids.
	vocabulary, _ := learnMerges(map[string]int{"bike": 4, "like": 3, "key": 2, "aaa": 3, "xz": 1}, 100)

	want := []string{"ke", "ike", "aa", "bike", "like", "aaa", "key"}
	if diff := cmp.Diff(want, vocabulary[256:]); diff != "" {
		t.Error(diff)
	}
}

func TestBytesAreSpelledAsInByteLevelVocabularies(t *testing.T) {
	if got, want := printable("\x00\n !~\x7f\xa0\xa1\xad\xff"), "ĀĊĠ!~ġł¡Ńÿ"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheTokenizerIsAlwaysTheSame(t *testing.T) {
	if diff := cmp.Diff(Tokenizer(), Tokenizer()); diff != "" {
		t.Error(diff)
	}
}

func TestNoTokenIsLearnedTwice(t *testing.T) {
	vocabulary, _ := learnMerges(corpus(), mostMerges)
	seen := map[string]bool{}

	for _, token := range vocabulary {
		if seen[token] {
			t.Errorf("%q would have two ids", token)
		}

		seen[token] = true
	}
}

func BenchmarkTokenizer(b *testing.B) {
	for b.Loop() {
		Tokenizer()
	}
}
