package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/specs"
)

// logFormat is the value of --log.
type logFormat string

func (f *logFormat) String() string { return "" }
func (f *logFormat) Type() string   { return "text|json" }

func (f *logFormat) Set(format string) error {
	if format != "text" && format != "json" {
		return errors.New("give text or json")
	}

	*f = logFormat(format)

	return nil
}

// logsJSON finds --log json ahead of the flags' parser, whose own errors must be in that form too.
func logsJSON(args []string) (wanted bool) {
	for i, arg := range args {
		if format, joined := strings.CutPrefix(arg, "--log="); joined {
			wanted = format == "json"
		} else if arg == "--log" && i+1 < len(args) {
			wanted = args[i+1] == "json"
		}
	}

	return wanted
}

// jsonLog stands in for standard error under --log json. Whatever a command writes there for people becomes a record,
// so no line can be anything else.
type jsonLog struct {
	logger *slog.Logger

	mutex sync.Mutex
	run   []any // what each record says of the run at hand
}

func newJSONLog(w io.Writer) *jsonLog {
	inUTC := func(_ []string, a slog.Attr) slog.Attr {
		if a.Value.Kind() == slog.KindTime {
			a.Value = slog.TimeValue(a.Value.Time().UTC())
		}

		return a
	}

	return &jsonLog{logger: slog.New(slog.NewJSONHandler(w, &slog.HandlerOptions{ReplaceAttr: inUTC}))}
}

func (l *jsonLog) Write(text []byte) (int, error) {
	level, message := slog.LevelInfo, strings.TrimSpace(string(text))
	if rest, isWarning := strings.CutPrefix(message, warningPrefix); isWarning {
		level, message = slog.LevelWarn, rest
	}

	if message != "" {
		l.record(level, message)
	}

	return len(text), nil
}

func (l *jsonLog) record(level slog.Level, message string, fields ...any) {
	l.mutex.Lock()
	defer l.mutex.Unlock()

	l.logger.With(l.run...).Log(context.Background(), level, message, fields...)
}

const warningPrefix = "warning: "

// log writes a message to standard error. The fields, which are as in package slog, appear only in JSON.
func (a *app) log(level slog.Level, message string, fields ...any) {
	if l, isJSON := a.stderr.(*jsonLog); isJSON {
		l.record(level, message, fields...)

		return
	}

	prefix := map[slog.Level]string{slog.LevelWarn: warningPrefix, slog.LevelError: "rowmill: "}[level]
	fmt.Fprintln(a.stderr, prefix+display.Lines(message))
}

// logAbout sets the fields of all records from here on.
func (a *app) logAbout(fields ...any) {
	if l, isJSON := a.stderr.(*jsonLog); isJSON {
		l.mutex.Lock()
		defer l.mutex.Unlock()

		l.run = fields
	}
}

// logAboutRun makes all records from here on name a run.
func (a *app) logAboutRun(run pipelines.Record) {
	a.logAbout(runFields(run.Pipeline, run.Version, run.Window, run.RunID)...)
}

func runFields(pipeline string, version int, window pipelines.Window, runID string) []any {
	fields := []any{"pipeline", pipeline, "version", version}
	if window != (pipelines.Window{}) {
		fields = append(fields, "window", window.String())
	}

	if runID != "" {
		fields = append(fields, "run_id", runID)
	}

	return fields
}

// logFailure reports the error that a command ends with.
func (a *app) logFailure(err error, code int) {
	problems, inSpec := errors.AsType[specs.Problems](err)
	_, isJSON := a.stderr.(*jsonLog)

	switch {
	case inSpec && isJSON:
		for _, p := range problems {
			a.log(slog.LevelError, p.Message, "file", p.File, "line", p.Line, "column", p.Column, "exit_code", code)
		}
	case inSpec:
		fmt.Fprintln(a.stderr, display.Lines(err.Error()))
	default:
		a.log(slog.LevelError, err.Error(), "exit_code", code)
	}
}
