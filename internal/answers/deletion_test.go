package answers_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/lake"
)

// deleteRows deletes the answers about the rows of some entries, and returns their count.
func deleteRows(t *testing.T, l *lake.Lake, dryRun bool, numbers ...int) (int, error) {
	d := answers.NewDeletion(l, dryRun)
	for _, n := range numbers {
		d.AddRow(entry(n, 0).Rows[0])
	}

	err := d.Run(t.Context())

	return d.Count(), err
}

func expectAllBut(t *testing.T, store lake.Store, all []answers.Entry, deleted ...int) {
	t.Helper()

	c := open(t, store)

	for n, e := range all {
		if lacks := missing(t, c, e) == 1; lacks != slices.Contains(deleted, n) {
			t.Errorf("that entry %d is missing is %v", n, lacks)
		}
	}
}

func TestADeletionThatIsCutShortCanBeRepeated(t *testing.T) {
	t.Parallel()

	all := entries(0, 7, 30_000)

	sweep(t, leave(t, all[:4], all[4:5], all[5:]), func(l *lake.Lake, folder lake.Folder) error {
		_, err := deleteRows(t, l, false, 1, 4)
		if err != nil {
			_, again := deleteRows(t, lakeOn(t, folder), false, 1, 4)
			must(t, again)
		}

		expectAllBut(t, folder, all, 1, 4)

		return err
	})
}

func TestAMergeBringsNoDeletedAnswerBack(t *testing.T) {
	t.Parallel()

	all := entries(0, 4, 10)

	merge := func(store lake.Store) { must(t, answers.Tidy(t.Context(), lakeOn(t, store))) }
	erase := func(store lake.Store) {
		if n, err := deleteRows(t, lakeOn(t, store), false, 0); n != 1 || err != nil {
			t.Errorf("the deletion gives %d, %v", n, err)
		}
	}

	for _, c := range [][2]func(lake.Store){{merge, erase}, {erase, merge}} {
		for _, early := range []bool{true, false} {
			folder := leave(t, all[:2], all[2:])
			store, meanwhile := &watched{Store: folder}, sync.OnceFunc(func() { c[1](folder) })

			if early {
				store.beforeCommit = meanwhile
			} else {
				store.afterCommit = meanwhile
			}

			c[0](store)
			expectAllBut(t, folder, all, 0)
		}
	}
}

func TestADeletionEndsBesideARunThatKeepsStoringWhatItDeletes(t *testing.T) {
	t.Parallel()

	all := entries(0, 2, 10)
	folder := leave(t, all)
	run, next := open(t, folder), 2

	store := &watched{Store: folder, listed: func(found []lake.Listed) []lake.Listed {
		e := entry(next, 10)
		e.Rows, next = all[0].Rows, next+1
		must(t, run.Put(t.Context(), e))

		return found
	}}

	_, err := deleteRows(t, lakeOn(t, store), false, 0)
	must(t, err)
	must(t, run.Close(t.Context()))
	expectAllBut(t, folder, all, 0)
}
