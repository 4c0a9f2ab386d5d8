// Package peek says what some files are, and what a run would make of them. Its figures come from the modules that a
// spec would use, run into a lake that is thrown away.
package peek

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/rowmill/rowmill/internal/records"
	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/unfit"
	"github.com/rowmill/rowmill/pipelines"
)

// Kind is what a file holds.
type Kind string

// The kinds, each of which has a module that reads it.
const (
	Traces Kind = "traces"
	Chats  Kind = "chats"
	Rows   Kind = "rows"
)

// ErrUnfit is for a path that gives nothing which can be read.
var ErrUnfit = unfit.Errorf("nothing to read")

// Report is what a path holds.
type Report struct {
	Path string `json:"path"`

	// Findings has one entry for each kind of file.
	Findings []*Finding `json:"findings"`

	// Unread lists the files in no known format, and Tried the formats.
	Unread []Unread `json:"unread,omitempty"`
	Tried  string   `json:"tried,omitempty"`

	// Spec is YAML that reads all the findings.
	Spec string `json:"spec"`
}

// Unread is a file that no module reads, and what it is instead.
type Unread struct {
	File string `json:"file"`
	Is   string `json:"is"`
}

// Finding describes the files of one kind.
type Finding struct {
	Kind    Kind  `json:"kind"`
	Files   int   `json:"files"`
	Bytes   int64 `json:"bytes"`
	Records int64 `json:"records"`

	// Formats counts files by what their first records are, such as "Jaeger in JSON".
	Formats Counts `json:"formats"`

	// Spans is set for traces, Runs for traces and chats, and Columns for rows.
	Spans   *Spans             `json:"spans,omitempty"`
	Runs    *Runs              `json:"trajectories,omitempty"`
	Columns []pipelines.Column `json:"columns,omitempty"`

	Drops    []Drop   `json:"drops"`
	Warnings []string `json:"warnings,omitempty"`

	// Missing says what stands between these files and training, and how to mend it.
	Missing []string `json:"missing"`

	// paths is how a spec names the files, and judged says that they are preference pairs or labelled replies.
	paths  []string
	judged string
}

// Drop counts what a run would drop for one reason.
type Drop struct {
	Reason string `json:"reason"`
	Count  int64  `json:"count"`

	// Example is the detail of one such drop, if they have any.
	Example string `json:"example,omitempty"`
}

// Options says how to read.
type Options struct {
	// Config has the modules and the limits of the runs. Its lake is not used.
	Config pipelines.Config

	Encoding string

	// Stdin is what the path "-" reads.
	Stdin io.Reader
}

// Look reads all of a file, a folder or a glob.
func Look(ctx context.Context, path string, o Options) (*Report, error) {
	if err := records.CheckEncoding(o.Encoding); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnfit, err)
	}

	scratch, err := os.MkdirTemp("", "rowmill-peek-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)

	source, err := o.spool(path, scratch)
	if err != nil {
		return nil, err
	}

	report, err := sortFiles(ctx, source, o.Encoding)
	if err != nil {
		return nil, err
	}

	for _, found := range report.Findings {
		if err := found.try(ctx, filepath.Join(scratch, string(found.Kind)), o); err != nil {
			return nil, err
		}

		found.redact()

		if found.Missing = found.missing(); source != path {
			found.paths = []string{path}
		}
	}

	report.Path, report.Spec = path, specOf(report.Findings, o.Encoding)

	return report, nil
}

// redact removes credentials from what is told of plain rows: a file without a header has its data for names.
func (f *Finding) redact() {
	redactor := redact.BuiltIn()

	for i := range f.Columns {
		f.Columns[i].Name = redactor.Text(f.Columns[i].Name)
	}

	for i := range f.Warnings {
		f.Warnings[i] = redactor.Text(f.Warnings[i])
	}
}

// spool returns a path that can be read twice: the one given, or that of a copy of what comes through a pipe.
func (o Options) spool(path, scratch string) (string, error) {
	from := o.Stdin

	if info, err := os.Stat(path); path != "-" && (err != nil || info.Mode()&os.ModeNamedPipe == 0) {
		return path, nil
	} else if path != "-" {
		pipe, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer pipe.Close()

		from = pipe
	}

	copied, err := os.Create(filepath.Join(scratch, "stdin"))
	if err != nil {
		return "", err
	}

	_, err = io.Copy(copied, from)

	return copied.Name(), errors.Join(err, copied.Close())
}
