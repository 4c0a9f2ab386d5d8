//go:build integration

package integration

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	stored "github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/lake"
)

func answer(n int) stored.Entry {
	id := fmt.Sprint("row-", n)

	return stored.Entry{Key: sha256.Sum256([]byte(id)), Value: bytes.Repeat([]byte(id), 500), Rows: []string{id}}
}

// lacking returns which of the first so many answers a cache does not find.
func lacking(t *testing.T, c *stored.Cache, count int) (lacks []int) {
	for n := range count {
		value, found, err := c.Get(t.Context(), answer(n).Key)
		if must(t, err); !found {
			lacks = append(lacks, n)
		} else if !bytes.Equal(value, answer(n).Value) {
			t.Fatalf("answer %d is %.30q", n, value)
		}
	}

	return lacks
}

func TestRunsShareAnswersInABucket(t *testing.T) {
	startMinIO(t)

	const runs, callers, each = 2, 16, 30

	prefix := rand.Text()
	open := func() *lake.Lake {
		l, err := lake.On(t.Context(), connect(t, prefix))
		must(t, err)

		return l
	}

	var processes errgroup.Group

	for run := range runs {
		c := stored.Open(open())

		processes.Go(func() error {
			var calls errgroup.Group

			for caller := range callers {
				calls.Go(func() error { return askAndStore(t, c, (run*callers+caller)*each, each) })
			}

			if err := calls.Wait(); err != nil {
				return err
			}

			return c.Close(t.Context())
		})
	}

	must(t, processes.Wait())

	reader := stored.Open(open())
	if lacks := lacking(t, reader, runs*callers*each); len(lacks) > 0 {
		t.Errorf("answers %v are missing", lacks)
	}

	deletion := stored.NewDeletion(open(), false)
	deletion.AddRow("row-7")
	must(t, deletion.Run(t.Context()))
	must(t, stored.Tidy(t.Context(), open()))

	// A file that the reader knows has gone under it.
	if lacks := lacking(t, reader, runs*callers*each); len(lacks) > 1 || len(lacks) == 1 && lacks[0] != 7 {
		t.Errorf("after a deletion, answers %v are missing", lacks)
	}

	if lacks := lacking(t, stored.Open(open()), 10); fmt.Sprint(lacks) != "[7]" {
		t.Errorf("a new reader lacks %v", lacks)
	}

	if files, err := open().AnswerFiles().List(t.Context()); len(files) > 5 || err != nil {
		t.Errorf("the bucket has %v, %v", files, err)
	}
}

func askAndStore(t *testing.T, c *stored.Cache, from, count int) error {
	for n := from; n < from+count; n++ {
		if err := c.Put(t.Context(), answer(n)); err != nil {
			return err
		}

		earlier := (from + n) / 2
		if _, found, err := c.Get(t.Context(), answer(earlier).Key); err != nil || !found {
			return fmt.Errorf("answer %d is not found: %w", earlier, err)
		}
	}

	return nil
}
