// Rowmill turns the traces of AI agents into Parquet datasets and training exports.
//
// This package holds flags and printing, one file for each command, and no logic.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	os.Exit(execute(interruptible(), os.Args[1:], os.Stdout, os.Stderr))
}

// interruptible returns a context that the first Ctrl-C cancels. A second one ends the process at once.
func interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)

	// Under nohup it must stay ignored.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}

	go func() {
		<-signals
		signal.Stop(signals)
		cancel(errors.New("interrupted"))
	}()

	return ctx
}
