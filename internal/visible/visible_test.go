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
