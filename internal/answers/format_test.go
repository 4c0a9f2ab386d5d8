package answers_test

import (
	"crypto/sha256"
	"os"
	"testing"
	"time"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/lake"
)

func TestFormat1StaysReadable(t *testing.T) {
	t.Parallel()

	answer := func(request, value string) answers.Entry {
		return answers.Entry{Key: sha256.Sum256([]byte(request)), Value: []byte(value)}
	}

	// The first is of January 1, when it was also answered otherwise, and the others are of January 3. The second
	// quotes the rows b and c.
	all := []answers.Entry{
		answer("one", "first"), answer("two", "of two rows"), answer("three", ""), answer("four", "kept"),
	}

	folder := lake.Folder(t.TempDir())
	must(t, os.CopyFS(string(folder), os.DirFS("testdata/format1")))

	l := lakeOn(t, folder)
	if damaged, err := answers.Verify(t.Context(), l); len(damaged) > 0 || err != nil {
		t.Fatalf("Verify gives %q, %v", damaged, err)
	}

	expectAllBut(t, folder, all)
	must(t, answers.Tidy(t.Context(), l))
	expectAllBut(t, folder, all)

	d := answers.NewDeletion(l, false)
	d.AddRow("c")
	d.AddOlder(time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC))
	must(t, d.Run(t.Context()))
	expectAllBut(t, folder, all, 0, 1)
}
