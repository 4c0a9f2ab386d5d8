package engine

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestProgramsShareAFingerprintOnlyIfTheyAreEqual(t *testing.T) {
	t.Parallel()

	for _, flags := range []string{"-s -w", "-s -w -buildid=", "-s -w -buildid=redacted"} {
		folder := t.TempDir()
		first, again, other := built(t, folder, 1, flags), built(t, folder, 1, flags), built(t, folder, 2, flags)

		if first != again || first == other {
			t.Errorf("with %s: got %s and %s for one program, and %s for another", flags, first, again, other)
		}
	}
}

// built builds a program that prints a number, and returns its fingerprint.
func built(t *testing.T, folder string, number int, flags string) string {
	t.Helper()

	source, path := filepath.Join(folder, "main.go"), filepath.Join(folder, "program")
	code := fmt.Appendf(nil, "package main; func main() { print(%d) }", number)

	if err := os.WriteFile(source, code, 0o666); err != nil {
		t.Fatal(err)
	}

	command := exec.CommandContext(t.Context(), "go", "build", "-ldflags", flags, "-o", path, source)
	if said, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}

	program, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer program.Close()

	fingerprint, err := fingerprintOf(program)
	if err != nil {
		t.Fatal(err)
	}

	return fingerprint
}
