package gateway

import (
	"context"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

// grace is how long a reply is still waited for when a run stops. It is paid for either way.
const grace = 4 * time.Second

// linger returns a context for one request. It ends with ctx, or a grace later if the request has left by then.
func linger(ctx context.Context) (_ context.Context, release func()) {
	if ctx.Err() != nil {
		return ctx, func() {}
	}

	var left atomic.Bool

	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))

	stop := context.AfterFunc(ctx, func() {
		if left.Load() {
			time.AfterFunc(grace, cancel)
		} else {
			cancel()
		}
	})

	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { left.Store(true) }}

	return httptrace.WithClientTrace(lingering, trace), func() {
		stop()
		cancel()
	}
}
