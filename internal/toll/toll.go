// Package toll lets a command count, and refuse, every paid call that is made on its behalf, however deep in a
// pipeline or a trial that happens.
package toll

import "context"

// Booth is asked before each call. It must be safe for many goroutines.
type Booth interface {
	// Pay counts a call that is about to be made. An *llm.Failure refuses that call, and any other error stops the run.
	Pay(ctx context.Context) error

	// Refund takes back the count of a call that reached nobody.
	Refund()
}

type key struct{}

// With returns a context whose calls pass a booth.
func With(ctx context.Context, booth Booth) context.Context {
	return context.WithValue(ctx, key{}, booth)
}

// Of returns the booth of a context, or one that lets all pass.
func Of(ctx context.Context) Booth {
	if booth, found := ctx.Value(key{}).(Booth); found {
		return booth
	}

	return free{}
}

type free struct{}

func (free) Pay(context.Context) error { return nil }
func (free) Refund()                   {}
