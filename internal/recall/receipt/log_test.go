package receipt_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rowmill/rowmill/internal/recall/receipt"
)

var errFull = errors.New("the disk is full")

// disk notes the length of each batch that it is offered.
type disk struct {
	sync.Mutex

	fault    error
	offered  []int
	warnings []string
}

func (d *disk) write(ctx context.Context, batch []receipt.Receipt) error {
	d.Lock()
	defer d.Unlock()

	d.offered = append(d.offered, len(batch))

	return errors.Join(d.fault, ctx.Err())
}

func (d *disk) warn(text string) { d.warnings = append(d.warnings, text) }

func (d *disk) expect(t *testing.T, want ...int) {
	t.Helper()
	synctest.Wait()

	d.Lock()
	defer d.Unlock()

	if !slices.Equal(d.offered, want) {
		t.Fatalf("batches of %v were offered, want %v", d.offered, want)
	}
}

func add(t *testing.T, log *receipt.Log, count int) {
	t.Helper()

	for range count {
		if err := log.Add(receipt.Receipt{}); err != nil {
			t.Fatal(err)
		}
	}
}

func TestReceiptsAreWrittenInBatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d disk

		ctx, interrupt := context.WithCancel(t.Context())
		log := receipt.StartLog(ctx, d.write, d.warn)

		add(t, log, 3)
		d.expect(t)

		time.Sleep(5 * receipt.FlushEvery)
		d.expect(t, 3)

		add(t, log, 10_000)
		d.expect(t, 3, 10_000)

		add(t, log, 2)
		interrupt()

		if err := log.Close(ctx); err != nil {
			t.Error(err)
		}

		d.expect(t, 3, 10_000, 2)
	})
}

func TestABatchThatFailedIsOfferedAgainAsItWas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := disk{fault: errFull}
		log := receipt.StartLog(t.Context(), d.write, d.warn)

		add(t, log, 3)
		time.Sleep(receipt.FlushEvery)
		d.expect(t, 3)

		if len(d.warnings) != 1 || !strings.Contains(d.warnings[0], "lacks 3 of the requests: the disk is full") {
			t.Errorf("the warnings are %q", d.warnings)
		}

		d.fault = nil

		add(t, log, 2)

		if err := log.Close(t.Context()); err != nil {
			t.Error(err)
		}

		d.expect(t, 3, 3, 2)
	})
}

func TestALogThatCannotBeWrittenStopsTheServingInTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := disk{fault: errFull}
		log := receipt.StartLog(t.Context(), d.write, d.warn)

		add(t, log, 100_000)
		d.expect(t, 10_000)

		if added, closed := log.Add(receipt.Receipt{}), log.Close(t.Context()); !errors.Is(added, errFull) ||
			!errors.Is(closed, errFull) {
			t.Errorf("Add gave %v, and Close %v", added, closed)
		}
	})
}
