package peek

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/internal/container"
	"github.com/rowmill/rowmill/internal/records"
	"github.com/rowmill/rowmill/internal/transcript"
)

// sampled is how many of a file's records tell its kind.
const sampled = 20

// file is what one file turned out to be.
type file struct {
	records.File

	// instead says what it is if it cannot be read. Otherwise it has a kind, and its layout is the usual one of its
	// records, if they are in a known one.
	instead, layout string
	kind            Kind
	format          records.Format
	rows            int64
}

// sortFiles returns a report that has the files of a path, by kind.
func sortFiles(ctx context.Context, source, encoding string) (*Report, error) {
	listing, err := records.Find(ctx, []string{source})
	if err != nil {
		return nil, err
	}

	if err := listing.Problems[0]; err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnfit, err)
	}

	how := records.Options{Encoding: encoding, Protobuf: true, Whole: transcript.IsPiece}
	files := make([]file, len(listing.Files))

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))

	for i := range files {
		files[i].File = listing.Files[i]

		group.Go(func() error { return files[i].survey(ctx, how) })
	}

	if err := group.Wait(); err != nil {
		return nil, err
	}

	report := &Report{}

	for _, f := range files {
		if f.instead != "" {
			report.Unread, report.Tried = append(report.Unread, Unread{f.Name, f.instead}), how.Readable()
		}
	}

	for _, kind := range []Kind{Traces, Chats, Rows} {
		if found := findingOf(kind, source, files); found.Files > 0 {
			report.Findings = append(report.Findings, found)
		}
	}

	switch {
	case len(report.Findings) > 0:
		return report, nil
	case len(report.Unread) == 0:
		return nil, fmt.Errorf("%w: %s has no records", ErrUnfit, files[0].Name)
	default:
		return nil, fmt.Errorf("%w: %s is %s; the formats that were tried are %s",
			ErrUnfit, report.Unread[0].File, report.Unread[0].Is, report.Tried)
	}
}

// survey counts the file's records, and tells its kind by a vote of the first. An empty file has none.
func (f *file) survey(ctx context.Context, how records.Options) error {
	tasks, err := records.Divide([]records.File{f.File}, max(f.Size, 1), how)
	if err != nil {
		return err
	}

	v := vote{layouts: map[Kind]Counts{Traces: {}, Chats: {}, Rows: {}}}

	for _, task := range tasks {
		pieces, err := task.Survey(ctx, records.Observer{JSON: v.take})
		if err != nil {
			return err
		}

		for _, piece := range pieces {
			f.instead, f.format, f.rows = piece.Instead, piece.Format, f.rows+piece.Rows
		}
	}

	if f.instead == "" && f.rows > 0 {
		f.kind, f.layout = v.winner()
	}

	return nil
}

// vote counts some records by kind and layout.
type vote struct {
	layouts map[Kind]Counts
	taken   int
	chats   transcript.Reader
}

func (v *vote) take(record records.Record) {
	if v.taken == sampled || record.Fault != nil {
		return
	}

	v.taken++

	if record.Binary {
		v.layouts[Traces]["OTLP"]++
	} else if spans, _ := container.Read(string(record.Text)); spans.Format != "" {
		v.layouts[Traces][spans.Format]++
	} else if format := v.chats.Format(record.Text); format != "" {
		v.layouts[Chats][format]++
	} else {
		v.layouts[Rows][""]++
	}
}

func (v *vote) winner() (kind Kind, layout string) {
	kind = Rows

	for _, other := range []Kind{Chats, Traces} {
		if n := v.layouts[other].Sum(); n > 0 && n >= v.layouts[kind].Sum() {
			kind = other
		}
	}

	return kind, append(v.layouts[kind].Ranked(), "")[0]
}

func findingOf(kind Kind, source string, files []file) *Finding {
	found := &Finding{Kind: kind, Formats: Counts{}, Drops: []Drop{}}

	var own, others []string

	layouts := Counts{}

	for _, f := range files {
		if f.kind != kind {
			others = append(others, f.Path)

			continue
		}

		format := f.format.String()
		if f.layout != "" {
			format = f.layout + " in " + format
		}

		found.Files, found.Bytes, found.Records = found.Files+1, found.Bytes+f.Size, found.Records+f.rows
		found.Formats[format]++
		layouts[f.layout]++
		own = append(own, f.Path)
	}

	if found.paths = pathsOf(source, own, others); len(layouts) == 1 {
		found.judged = preferenceFormats[layouts.Ranked()[0]]
	}

	return found
}

// preferenceFormats gives the format of the `preference` sink for the transcripts that are made for it.
var preferenceFormats = map[string]string{"preference pair": "dpo", "KTO": "kto"}

// pathsOf returns few paths that name some of a source's files, and none of the others.
func pathsOf(source string, own, others []string) []string {
	if len(others) == 0 || len(own) == 0 {
		return []string{source}
	}

	top := strings.TrimSuffix(source, "/")
	if !strings.Contains(source, "://") {
		top = path.Clean(filepath.ToSlash(source))
	}

	// Below a pattern, a folder may hold files that the pattern leaves out.
	if top != "." && !strings.HasPrefix(own[0], top+"/") {
		return own
	}

	mixed := map[string]bool{top: true, ".": true}

	for _, other := range others {
		for folder := parent(other); !mixed[folder]; folder = parent(folder) {
			mixed[folder] = true
		}
	}

	for i := range own {
		for !mixed[parent(own[i])] {
			own[i] = parent(own[i])
		}
	}

	return slices.Compact(own)
}

// parent is like [path.Dir], but keeps the two slashes of a URL.
func parent(name string) string {
	if last := strings.LastIndex(name, "/"); last >= 0 {
		return name[:last]
	}

	return "."
}
