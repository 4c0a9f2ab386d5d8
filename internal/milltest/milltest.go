// Package milltest runs specs in tests, on the real engine and a lake of their own.
package milltest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/history"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/modules"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/sinks"
)

// Mill is a temporary folder with a lake in it. Its methods fail the test on any error that they do not return.
type Mill struct {
	// Dir is the folder, and Lake the lake's.
	Dir, Lake string

	t       testing.TB
	modules *dag.Registry
	files   int
	roles   map[string]string
}

// New returns an empty mill that has the built-in modules, and any others given.
func New(t testing.TB, extra ...dag.Module) *Mill {
	t.Helper()

	registry, err := dag.NewRegistry(modules.All(), sinks.All(), extra)
	m := &Mill{Dir: t.TempDir(), t: t, modules: registry, roles: map[string]string{}}
	m.Lake = filepath.Join(m.Dir, "lake")
	m.must(err)

	return m
}

func (m *Mill) must(err error) {
	m.t.Helper()

	if err != nil {
		m.t.Fatal(err)
	}
}

// Write writes a file below the folder, and returns its absolute path.
func (m *Mill) Write(name, text string) string {
	m.t.Helper()

	path := filepath.Join(m.Dir, name)
	m.must(os.MkdirAll(filepath.Dir(path), 0o777))
	m.must(os.WriteFile(path, []byte(text), 0o666))

	return path
}

// JSONL writes each element of a slice as a line of a new file, and returns its absolute path.
func (m *Mill) JSONL(rows any) string {
	m.t.Helper()

	var text strings.Builder

	encoder, slice := json.NewEncoder(&text), reflect.ValueOf(rows)
	encoder.SetEscapeHTML(false)

	for i := range slice.Len() {
		m.must(encoder.Encode(slice.Index(i).Interface()))
	}

	m.files++

	return m.Write(fmt.Sprintf("rows%d.jsonl", m.files), text.String())
}

// Option changes how a spec runs.
type Option func(*pipelines.Config)

// Threads sets the number of threads.
func Threads(n int) Option { return func(c *pipelines.Config) { c.Threads = n } }

// Memory sets the memory limit.
func Memory(bytes int64) Option { return func(c *pipelines.Config) { c.Memory = bytes } }

// Window sets the window, as FROM..TO.
func Window(window string) Option { return func(c *pipelines.Config) { c.Window = window } }

// Spec writes a spec whose steps are the given YAML list, and returns its path. The list starts on line 4.
func (m *Mill) Spec(steps string) string {
	m.t.Helper()

	text := "name: test\nversion: 1\nsteps:\n" + outdent(steps) + "\n"

	if len(m.roles) > 0 {
		var roles []string
		for _, name := range slices.Sorted(maps.Keys(m.roles)) {
			roles = append(roles, name+": "+m.roles[name])
		}

		text += "models: {" + strings.Join(roles, ", ") + "}\n"
	}

	return m.Write("spec.yaml", text)
}

// Role gives later specs a role that asks a gateway for the model "small". Settings are such as "max_calls: 5".
func (m *Mill) Role(name, baseURL string, settings ...string) {
	m.roles[name] = fmt.Sprintf("{base_url: %q, model: small, %s}", baseURL, strings.Join(settings, ", "))
}

// outdent removes blank lines at the start, and the first line's indentation from every line.
func outdent(text string) string {
	lines := strings.Split(strings.TrimRight(strings.TrimLeft(text, "\n"), " \t\n"), "\n")
	indent := lines[0][:len(lines[0])-len(strings.TrimLeft(lines[0], " \t"))]

	for i, line := range lines {
		lines[i] = strings.TrimPrefix(line, indent)
	}

	return strings.Join(lines, "\n")
}

// Config returns what the mill's specs run with.
func (m *Mill) Config(options ...Option) pipelines.Config {
	config := pipelines.Config{Modules: m.modules, Lake: m.Lake}
	for _, option := range options {
		option(&config)
	}

	return config
}

// Try runs steps. A mistake in them, like a failed run, is an error.
func (m *Mill) Try(steps string, options ...Option) (*pipelines.Record, error) {
	m.t.Helper()

	return pipelines.Run(m.t.Context(), m.Spec(steps), m.Config(options...))
}

// Run runs steps that must publish.
func (m *Mill) Run(steps string, options ...Option) *pipelines.Record {
	m.t.Helper()

	record, err := m.Try(steps, options...)
	m.must(err)

	return record
}

// Around returns steps between a read of the rows, whose id is "rows" and whose id_column is k, and a dataset "out".
func (m *Mill) Around(rows any, steps string) string {
	m.t.Helper()

	read := fmt.Sprintf("- {id: rows, uses: read, with: {path: %q, id_column: k}}\n", m.JSONL(rows))

	return read + outdent(steps) + "\n- {uses: dataset, with: {name: out}}"
}

// Through runs rows through steps, as [Mill.Around] lays out, and returns what came out.
func (m *Mill) Through(rows any, steps string, options ...Option) (*pipelines.Record, []map[string]any) {
	m.t.Helper()

	return m.Run(m.Around(rows, steps), options...), m.Rows("out")
}

// Rows returns a dataset's rows, as encoding/json decodes them.
func (m *Mill) Rows(dataset string) []map[string]any {
	m.t.Helper()

	return RowsAs[map[string]any](m, dataset)
}

// RowsAs returns a dataset's rows: those of a Parquet dataset as DuckDB reads them, and lines of JSONL as written.
func RowsAs[T any](m *Mill, dataset string) []T {
	m.t.Helper()

	past, version := m.History(), m.Version(dataset)

	if version.Format == lake.Parquet {
		return query[T](m, "SELECT * FROM "+duck.Ident(dataset))
	}

	var lines []byte

	for _, shard := range version.Shards() {
		content, err := os.ReadFile(past.Lake.Locate(shard.File))
		m.must(err)

		lines = append(lines, content...)
	}

	return decode[T](m, lines)
}

// History opens the lake.
func (m *Mill) History() *history.History {
	m.t.Helper()

	past, err := history.Open(m.t.Context(), m.Lake)
	m.must(err)

	return past
}

// Record adds an event to a journal of the lake.
func (m *Mill) Record(topic, name, kind string, body any) {
	m.t.Helper()

	l, err := lake.Open(m.t.Context(), m.Lake)
	m.must(err)

	catalog, err := l.Catalog(m.t.Context())
	m.must(err)

	event := lake.NewEvent{Journal: lake.Journal{Topic: topic, Name: name}, Kind: kind, Body: body}
	m.must(l.Record(m.t.Context(), catalog, func() ([]lake.NewEvent, error) { return []lake.NewEvent{event}, nil }))
}

// Version returns the version that NAME or NAME@VERSION stands for.
func (m *Mill) Version(ref string) *lake.Version {
	m.t.Helper()

	version, err := m.History().Catalog.Find(m.t.Context(), ref)
	m.must(err)

	return version
}

// Versions returns NAME@VERSION for every version of every dataset.
func (m *Mill) Versions() (refs []string) {
	m.t.Helper()

	for version, err := range m.History().Catalog.Versions(m.t.Context(), "") {
		m.must(err)

		refs = append(refs, version.Ref())
	}

	return refs
}

// SQL returns the rows of a query over the lake.
func (m *Mill) SQL(sql string) []map[string]any {
	m.t.Helper()

	return query[map[string]any](m, sql)
}

// Drop is a row of meta.drops. What is null there is zero here.
type Drop struct {
	Step      string  `json:"step"`
	RowID     string  `json:"row_id"`
	Reason    string  `json:"reason"`
	RelatedID string  `json:"related_id"`
	Score     float64 `json:"score"`
	Detail    string  `json:"detail"`
}

// Drops returns a run's drops, by step and row id.
func (m *Mill) Drops(run *pipelines.Record) []Drop {
	m.t.Helper()

	return query[Drop](m, "SELECT * FROM meta.drops WHERE run_id = "+duck.Literal(run.RunID)+" ORDER BY ALL")
}

func query[T any](m *Mill, sql string) []T {
	m.t.Helper()

	var lines bytes.Buffer

	m.must(m.History().Query(m.t.Context(), &lines, "jsonl", sql))

	return decode[T](m, lines.Bytes())
}

func decode[T any](m *Mill, lines []byte) []T {
	m.t.Helper()

	var rows []T

	for line := range bytes.Lines(lines) {
		var row T

		m.must(json.Unmarshal(line, &row))
		rows = append(rows, row)
	}

	return rows
}
