package duck

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Binding refuses whatever reads a file, so only a test from inside can reach the second line of defence.
func TestDuckDBIsConfinedToItsFolder(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "a.txt")
	if err := os.WriteFile(outside, []byte("text"), 0o600); err != nil {
		t.Fatal(err)
	}

	db := New(Config{Scratch: t.TempDir()})
	defer db.Close()

	in, err := db.instance(t.Context())
	if err != nil {
		t.Fatal(err)
	}

	for query, want := range map[string]string{
		"SELECT content FROM read_text(" + Literal(outside) + ")": "Permission Error",
		"SET threads = 4": "locked",
	} {
		if _, err := in.texts(t.Context(), query); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", query, err, want)
		}
	}
}
