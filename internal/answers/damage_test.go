package answers_test

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/lake"
)

func TestAChangedByteCostsAtMostOneAnswer(t *testing.T) {
	t.Parallel()

	all := entries(0, 3, 10)
	folder := leave(t, all)
	path := segments(t, folder)[0]

	sound, err := os.ReadFile(path)
	must(t, err)

	for at := range sound {
		changed := bytes.Clone(sound)
		changed[at] ^= 1 << (at % 8)
		must(t, os.WriteFile(path, changed, 0o666))

		c := open(t, folder)
		if lost := missing(t, c, all...); lost > 1 || !slices.Equal(c.Damaged(), []string{path}) {
			t.Fatalf("byte %d: %d are missing, and Damaged gives %q", at, lost, c.Damaged())
		}

		if found, err := answers.Verify(t.Context(), lakeOn(t, folder)); err != nil || len(found) != 1 {
			t.Fatalf("byte %d: Verify gives %q, %v", at, found, err)
		}
	}
}

func TestMergingKeepsWhatDamageHasSpared(t *testing.T) {
	t.Parallel()

	// Each record has 40 bytes of header, 8 for its row, 28 for its seal, and 1,008 of value.
	const each = 1084

	all := entries(1000, 1200, 1000)

	for name, c := range map[string]struct {
		harm func([]byte) []byte
		lost int
	}{
		"emptied":        {func([]byte) []byte { return nil }, 200},
		"cut short":      {func(p []byte) []byte { return p[:150*each+500] }, 50},
		"no footer":      {func(p []byte) []byte { return p[:len(p)-5] }, 0},
		"grown":          {func(p []byte) []byte { return append(p, "some more text than a footer has"...) }, 0},
		"a page of zero": {func(p []byte) []byte { clear(p[10*each:][:4096]); return p }, 4},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			folder := leave(t, all)
			path := segments(t, folder)[0]

			content, err := os.ReadFile(path)
			must(t, err)
			must(t, os.WriteFile(path, c.harm(content), 0o666))

			run := open(t, folder)
			before := missing(t, run, all...)

			must(t, run.Put(t.Context(), entry(0, 10)))
			must(t, run.Close(t.Context()))

			if after := missing(t, open(t, folder), all...); before != c.lost || after != c.lost {
				t.Errorf("%d are missing, and after a merge %d; want %d", before, after, c.lost)
			}

			if found, err := answers.Verify(t.Context(), lakeOn(t, folder)); err != nil || len(found) > 0 {
				t.Errorf("after a merge, Verify gives %q, %v", found, err)
			}

			if !slices.Equal(run.Damaged(), []string{path}) {
				t.Errorf("Damaged gives %q", run.Damaged())
			}
		})
	}
}

func TestANewerFormatIsRefusedAndOtherFilesAreIgnored(t *testing.T) {
	t.Parallel()

	folder := leave(t, entries(0, 1, 10), entries(1, 2, 10))
	l := lakeOn(t, folder)

	notes, newer := folder.Locate("answers/notes.v1.txt"), strings.TrimSuffix(segments(t, folder)[0], "1")+"2"
	must(t, os.WriteFile(notes, []byte("mine"), 0o666))
	must(t, os.WriteFile(newer, []byte("unknown"), 0o666))

	_, _, errGet := open(t, folder).Get(t.Context(), entry(0, 10).Key)
	_, errClear := answers.Clear(t.Context(), l, false)
	_, errDelete := deleteRows(t, l, false, 0)

	for _, err := range []error{errGet, errClear, errDelete, answers.Tidy(t.Context(), l)} {
		if !errors.Is(err, lake.ErrRefused) || !strings.Contains(err.Error(), newer) {
			t.Errorf("got %v", err)
		}
	}

	must(t, os.Remove(newer))

	if n, err := answers.Clear(t.Context(), l, false); n != 2 || err != nil || len(segments(t, folder)) > 0 {
		t.Errorf("Clear gives %d, %v", n, err)
	}

	must(t, os.Remove(notes))
}
