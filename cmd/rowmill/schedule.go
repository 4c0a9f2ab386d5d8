package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/cmd/rowmill/internal/metrics"
	"github.com/rowmill/rowmill/internal/calendar"
	"github.com/rowmill/rowmill/pipelines"
)

func (a *app) scheduleCommand() *cobra.Command {
	var (
		once         bool
		address      string
		since, until momentText
		limits       limits
	)

	command := &cobra.Command{
		Use:   "schedule [PIPELINE...]",
		Short: "Run the windows of online pipelines as they end",
		Long: `Run the due windows of the versions that are online: those that are missing, and those in each
schedule's lookback. Then erase the rows that are past their datasets' retention. Any number of
schedulers may share a lake.

It goes on until it is stopped, and then exits with 0. With --once it exits as backfill does.`,
		Example: "  rowmill schedule --metrics 127.0.0.1:9464 --log json\n  rowmill schedule --once nightly",
		RunE: func(command *cobra.Command, args []string) error {
			config := a.readyToRun(limits.on(pipelines.Config{}))
			options := pipelines.ScheduleOptions{
				Pipelines: args, Since: string(since), Until: string(until), Ran: a.logWindow,
				Warn: func(message string) { a.log(slog.LevelWarn, message) },
			}

			switch {
			case once && address != "":
				return exitf(exitMisused, "--metrics is for a scheduler that keeps running, not for --once")
			case once:
				return a.scheduleOnce(command.Context(), config, options)
			case until != "":
				return exitf(exitMisused, "--until goes with --once")
			default:
				return a.schedule(command.Context(), config, options, address)
			}
		},
	}

	command.Flags().BoolVar(&once, "once", false, "run what is due now, and exit")
	command.Flags().Var(&since, "since", "leave alone the windows that had ended by this date or time")
	command.Flags().Var(&until, "until", "with --once, run what was due at this date or time")
	command.Flags().StringVar(&address, "metrics", "", "serve /metrics for Prometheus, and /healthz, at `HOST:PORT`")
	limits.addFlags(command)

	return command
}

func (a *app) scheduleOnce(ctx context.Context, config pipelines.Config, options pipelines.ScheduleOptions) error {
	options.Tidied = func(expired int64, _ error) { a.logExpiry(expired, nil) }

	round, err := pipelines.RunDue(ctx, config, options)
	if errors.Is(err, pipelines.ErrFuture) {
		return exitError{exitMisused, err}
	} else if round == nil {
		return err
	}

	for _, p := range round.Pipelines {
		if p.Error != "" {
			err = errors.Join(err, fmt.Errorf("%s v%d cannot run: %s", p.Pipeline, p.Version, p.Error))
		}
	}

	unprinted := a.show(round, func(w io.Writer) { display.Round(w, round) })

	if err != nil {
		return exitError{exitFailed, errors.Join(err, verdictOn(ctx, round.Windows), unprinted)}
	}

	return errors.Join(verdictOn(ctx, round.Windows), unprinted)
}

func (a *app) schedule(
	ctx context.Context, config pipelines.Config, options pipelines.ScheduleOptions, address string,
) error {
	counts, logLook := metrics.New(), a.lookLogger()

	options.Ran = func(result pipelines.WindowResult) { counts.Ran(result); a.logWindow(result) }
	options.Looked = func(all []pipelines.Standing, err error) { counts.Looked(all, err); logLook(all, err) }
	options.Tidied = func(expired int64, err error) { counts.Tidied(expired, err); a.logExpiry(expired, err) }

	if address != "" {
		server, err := a.serve(ctx, address, counts.Handler())
		if err != nil {
			return err
		}
		defer server.Close()
	}

	if err := pipelines.Schedule(ctx, config, options); err != nil {
		return err
	}

	a.log(slog.LevelInfo, "stopped")

	return a.show(map[string]string{"status": "stopped"}, func(io.Writer) {})
}

// serve answers requests at an address until the server is closed.
func (a *app) serve(ctx context.Context, address string, handler http.Handler) (*http.Server, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, exitf(exitMisused, "--metrics takes HOST:PORT, such as 127.0.0.1:9464, not %q", address)
	}

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve metrics: %w", err)
	}

	server := &http.Server{Handler: handler, ReadTimeout: time.Minute, ErrorLog: log.New(a.stderr, warningPrefix, 0)}
	a.log(slog.LevelInfo, "metrics are at http://"+listener.Addr().String()+"/metrics",
		"address", listener.Addr().String())

	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			a.log(slog.LevelError, "metrics are no longer served: "+err.Error())
		}
	}()

	return server, nil
}

// lookLogger returns a function that logs what has changed since the last look at the lake.
func (a *app) lookLogger() func([]pipelines.Standing, error) {
	var (
		before  []pipelines.Standing
		failing bool
	)

	lacks := func(all []pipelines.Standing, p pipelines.Standing) bool {
		return !slices.ContainsFunc(all, func(q pipelines.Standing) bool {
			return q.Pipeline == p.Pipeline && q.Version == p.Version && q.Error == p.Error
		})
	}

	return func(standings []pipelines.Standing, err error) {
		if err != nil && !failing {
			a.log(slog.LevelError, "cannot read the lake, and will keep trying: "+err.Error())
		} else if err == nil && failing {
			a.log(slog.LevelInfo, "the lake can be read again")
		}

		for _, p := range before {
			if lacks(standings, p) {
				a.log(slog.LevelInfo, fmt.Sprintf("%s v%d has gone offline", p.Pipeline, p.Version),
					"pipeline", p.Pipeline, "version", p.Version)
			}
		}

		for _, p := range standings {
			if level := slog.LevelInfo; lacks(before, p) {
				if p.Error != "" {
					level = slog.LevelError
				}

				a.log(level, display.Standing(p), "pipeline", p.Pipeline, "version", p.Version)
			}
		}

		before, failing = standings, err != nil
	}
}

func (a *app) logExpiry(expired int64, err error) {
	if err != nil {
		a.log(slog.LevelError, err.Error())
	} else if expired > 0 {
		a.log(slog.LevelInfo, display.Expired(expired), "rows", expired)
	}
}

// momentText is the value of --since or --until. Only each pipeline's spec knows the zone that it is in.
type momentText string

func (m *momentText) String() string { return "" }
func (m *momentText) Type() string   { return "TIME" }

func (m *momentText) Set(text string) error {
	*m = momentText(text)
	_, err := calendar.ParseMoment(text, time.UTC)

	return err
}
