package receipt

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	// FlushEvery is how often receipts are written. A whole batch of them is written at once.
	FlushEvery = time.Minute
	batchSize  = 10_000

	// mostWaiting bounds the memory that a lake which takes no writes can cost.
	mostWaiting = 10 * batchSize
)

// Log gathers receipts and writes them in batches, so that no reply waits for the lake. It is safe for many goroutines.
type Log struct {
	write func(context.Context, []Receipt) error

	whole, closing chan struct{}
	writer         sync.WaitGroup

	mutex   sync.Mutex
	waiting []Receipt
	failure error // of the last write

	// tried is the length of a batch whose write has failed. It may be in the lake all the same, and only the very same
	// batch takes its place there.
	tried int
}

// StartLog returns a log that the caller must Close. A write that fails is told to warn, and tried again.
// Cancelling ctx stops nothing, as what was served must still be written.
func StartLog(ctx context.Context, write func(context.Context, []Receipt) error, warn func(string)) *Log {
	l := &Log{write: write, whole: make(chan struct{}, 1), closing: make(chan struct{})}

	l.writer.Go(func() {
		for ticks := time.Tick(FlushEvery); ; {
			select {
			case <-l.closing:
				return
			case <-ticks:
			case <-l.whole:
			}

			if err := l.flush(ctx); err != nil {
				warn(err.Error() + "; trying again in a minute")
			}
		}
	})

	return l
}

// Add takes a receipt. If that fails, the request must not be served.
func (l *Log) Add(r Receipt) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()

	if l.failure != nil && len(l.waiting) >= mostWaiting {
		return l.backlog()
	}

	if l.waiting = append(l.waiting, r); len(l.waiting) == batchSize {
		select {
		case l.whole <- struct{}{}:
		default:
		}
	}

	return nil
}

// Close writes what is left. Nothing may be added afterwards.
func (l *Log) Close(ctx context.Context) error {
	close(l.closing)
	l.writer.Wait()

	return l.flush(ctx)
}

// flush writes the receipts that are waiting as it starts, and whole batches of those that come meanwhile.
func (l *Log) flush(ctx context.Context) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()

	for due := len(l.waiting); due > 0 || len(l.waiting) >= batchSize; {
		if l.tried == 0 {
			l.tried = min(len(l.waiting), batchSize)
		}

		batch := l.waiting[:l.tried]

		l.mutex.Unlock()
		err := l.write(context.WithoutCancel(ctx), batch)
		l.mutex.Lock()

		if l.failure = err; err != nil {
			return l.backlog()
		}

		l.waiting, l.tried, due = l.waiting[len(batch):], 0, due-len(batch)
	}

	return nil
}

func (l *Log) backlog() error {
	return fmt.Errorf("%s could not be written, and lacks %d of the requests: %w", Dataset, len(l.waiting), l.failure)
}
