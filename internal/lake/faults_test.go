package lake_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/lake/storetest"
)

func publishTwo(ctx context.Context, store lake.Store) error {
	l, err := lake.On(ctx, store)
	if err != nil {
		return err
	}

	a, errA := write(ctx, l, "a", []string{"1"})
	b, errB := write(ctx, l, "b", []string{"2"})

	if err = errors.Join(errA, errB); err == nil {
		_, err = publish(ctx, l, a, b)
	}

	return err
}

// The sweeps of whole operations are in pipelines. This one is of the commit that also writes a checkpoint.
func TestWhicheverCallFailsOutputsAppearTogetherAndOnlyOnSuccess(t *testing.T) {
	t.Parallel()

	base := t.TempDir()
	for day := range 63 {
		must(t, commit(t.Context(), open(t, base), fmt.Sprint(day), rows(fmt.Sprint(day), "p", days(day, day+1))))
	}

	for _, fault := range []storetest.Fault{storetest.Unanswered, storetest.Last} {
		storetest.Sweep(fault, func(store *storetest.Faulty) {
			folder := t.TempDir()
			must(t, os.CopyFS(folder, os.DirFS(base)))

			store.Store = lake.Folder(folder)

			want := 3

			switch err := publishTwo(t.Context(), store); {
			case errors.Is(err, lake.ErrUnsettled):
			case errors.Is(err, storetest.ErrInjected):
				want = 1
			default:
				must(t, err)
			}

			if got, err := catalog(t, open(t, folder)).Datasets(t.Context()); len(got) != want || err != nil {
				t.Fatalf("%s call %d: the lake has %v, want %v", fault, store.At, got, want)
			}

			must(t, publishTwo(t.Context(), lake.Folder(folder)))

			if found, err := open(t, folder).Verify(t.Context()); err != nil || found.Files != 2 || len(found.Damaged) > 0 {
				t.Fatalf("%s call %d: after a rerun, Verify gives %+v, %v", fault, store.At, found, err)
			}
		})
	}
}
