package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
)

// longestCall is how long after its first fault a call may still start another try.
const longestCall = 30 * time.Second

// patience bounds a call. No clock decides what a call did, only how long it goes on asking.
type patience struct {
	tries int

	// pause comes before the second try, and doubles up to longestPause.
	pause, longestPause time.Duration

	// silence is how long a try may go without a byte in either direction.
	silence time.Duration

	// rest is how long calls fail at once when the store is taken for dead.
	rest time.Duration
}

func newPatience(tries int) patience {
	return patience{
		tries: cmp.Or(max(tries, 0), 8), pause: 100 * time.Millisecond, longestPause: 5 * time.Second,
		silence: 20 * time.Second, rest: 5 * time.Second,
	}
}

// errAdvanced is returned by a try that failed after it got somewhere. The next starts at once, and counts as a first.
var errAdvanced = errors.New("advanced")

// try calls attempt until it works, fails for good, or has failed too often.
func (b *Bucket) try(ctx context.Context, verb, key string, attempt func(context.Context, *client) error) error {
	if err := b.persist(b.watch(ctx), attempt); err != nil {
		return fmt.Errorf("%s %s: %w", verb, b.URL(key), err)
	}

	return nil
}

func (b *Bucket) persist(ctx context.Context, attempt func(context.Context, *client) error) error {
	allowed, err := b.outage.allow(b.patience)
	if err != nil {
		return err
	}

	var (
		failures int
		since    time.Time
	)

	for {
		err := b.once(ctx, attempt)
		f, _ := errors.AsType[*fault](err)

		switch {
		case errors.Is(err, errAdvanced):
			failures = 0

			continue
		case err == nil || f != nil && !f.passing:
			b.outage.end()

			return err
		case f == nil:
			return err
		case failures == 0:
			since = time.Now()
		}

		if failures++; failures >= allowed || time.Since(since) > longestCall {
			b.outage.note(f)

			return f
		}

		pause := min(b.patience.pause<<min(failures-1, 16), b.patience.longestPause)

		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause/2 + rand.N(pause/2+1)):
		}
	}
}

// once makes one try, and another if the store says that the bucket is in another region.
func (b *Bucket) once(ctx context.Context, attempt func(context.Context, *client) error) error {
	if err := b.settings.keys.refresh(ctx); err != nil {
		return cmp.Or(ctx.Err(), err)
	}

	c := b.client.Load()
	err := attempt(ctx, c)

	if region := redirection(err); region != "" && region != c.region && b.moveTo(region) == nil {
		c = b.client.Load()
		err = attempt(ctx, c)
	}

	switch {
	case err == nil || errors.Is(err, errAdvanced):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return b.explain(c, err)
	}
}

var regionName = regexp.MustCompile(`^[\w-]+$`)

func redirection(err error) string {
	answer, ok := errors.AsType[minio.ErrorResponse](err)
	if !ok || answer.StatusCode < http.StatusMultipleChoices || answer.StatusCode > http.StatusBadRequest {
		return ""
	}

	return regionName.FindString(answer.Region)
}

// outage remembers the calls in a row that gave up. A failed run has many files to remove, and would otherwise wait
// for a dead store over each of them.
type outage struct {
	mutex sync.Mutex
	calls int
	last  *fault
	at    time.Time
}

// allow returns how many tries a call may make: one after a call gave up, and none for a while if that went unanswered.
func (o *outage) allow(p patience) (tries int, err error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()

	switch since := time.Since(o.at); {
	case o.calls == 0 || since > longestCall:
		return p.tries, nil
	case o.calls > 1 && o.last.status == 0 && since < p.rest:
		return 0, &fault{text: o.last.text, passing: true}
	default:
		return 1, nil
	}
}

func (o *outage) note(f *fault) {
	o.mutex.Lock()
	defer o.mutex.Unlock()

	o.calls, o.last, o.at = o.calls+1, f, time.Now()
}

func (o *outage) end() {
	o.mutex.Lock()
	defer o.mutex.Unlock()

	o.calls = 0
}
