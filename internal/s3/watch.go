package s3

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"
)

// silenceKey is the key of a context's value that says how long a request may go without progress.
type silenceKey struct{}

func (b *Bucket) watch(ctx context.Context) context.Context {
	return context.WithValue(ctx, silenceKey{}, b.patience.silence)
}

// watchful ends a request that makes no progress. A deadline would also end a large transfer on a slow line.
type watchful struct {
	next http.RoundTripper
}

// RoundTrip implements [http.RoundTripper].
func (w watchful) RoundTrip(request *http.Request) (*http.Response, error) {
	silence, _ := request.Context().Value(silenceKey{}).(time.Duration)
	ctx, cancel := context.WithCancelCause(request.Context())
	stalled := func() { cancel(fmt.Errorf("nothing arrived for %s", silence)) }

	sending := time.AfterFunc(silence, stalled)
	defer sending.Stop()

	request = request.WithContext(ctx)
	answered := make(chan struct{})

	if request.Body != nil {
		request.Body = &sentBody{ReadCloser: request.Body, alarm: sending, silence: silence, answered: answered}
	}

	response, err := w.next.RoundTrip(request)
	close(answered)

	if err != nil {
		cancel(nil)

		return nil, err
	}

	receiving := time.AfterFunc(silence, stalled)
	receiving.Stop()

	response.Body = &receivedBody{ReadCloser: response.Body, alarm: receiving, silence: silence, cancel: cancel}

	return response, nil
}

type sentBody struct {
	io.ReadCloser
	alarm    *time.Timer
	silence  time.Duration
	answered <-chan struct{}
}

func (b *sentBody) Read(p []byte) (int, error) {
	select {
	case <-b.answered:
	default:
		b.alarm.Reset(b.silence)
	}

	return b.ReadCloser.Read(p)
}

// receivedBody counts only the time that is spent waiting for it, so its reader may pause.
type receivedBody struct {
	io.ReadCloser
	alarm   *time.Timer
	silence time.Duration
	cancel  context.CancelCauseFunc
}

func (b *receivedBody) Read(p []byte) (int, error) {
	b.alarm.Reset(b.silence)
	defer b.alarm.Stop()

	return b.ReadCloser.Read(p)
}

func (b *receivedBody) Close() error {
	defer b.cancel(nil)

	return b.ReadCloser.Close()
}
