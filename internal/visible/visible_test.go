package visible_test

import (
	"testing"

	"github.com/rowmill/rowmill/internal/visible"
)

func TestOnlyWhatATerminalWouldObeyIsEscaped(t *testing.T) {
	got := visible.Text("it's 你好\n\x1b[2J\u2028\u202e")
	if want := `it's 你好\n\x1b[2J\u2028\u202e`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACodeSpanOutlastsTheBackticksInIt(t *testing.T) {
	for text, want := range map[string]string{"a": "`a`", "": "`  `", "`a": "`` `a ``", "a``\nb": "``` a``\\nb ```"} {
		if got := visible.Code(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAClipSplitsNoCharacter(t *testing.T) {
	for bytes, want := range map[int]string{2: "…", 3: "你…", 5: "你…", 6: "你好"} {
		if got := visible.Clip("你好", bytes); got != want {
			t.Errorf("%d bytes: got %q, want %q", bytes, got, want)
		}
	}
}
