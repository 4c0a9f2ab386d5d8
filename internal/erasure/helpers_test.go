package erasure_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/erasure"
	"github.com/rowmill/rowmill/internal/milltest"
)

type mill struct {
	*milltest.Mill

	t *testing.T
}

func newMill(t *testing.T, extra ...dag.Module) mill {
	t.Parallel()

	return mill{milltest.New(t, extra...), t}
}

func (m mill) must(err error) {
	m.t.Helper()

	if err != nil {
		m.t.Fatal(err)
	}
}

func (m mill) check(what string, got, want any) {
	m.t.Helper()

	if diff := cmp.Diff(want, got); diff != "" {
		m.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// people writes a file of rows, each given as USER:TEXT, and returns the step that reads it.
func (m mill) people(name, options string, rows ...string) string {
	var lines strings.Builder

	for _, row := range rows {
		who, text, _ := strings.Cut(row, ":")
		fmt.Fprintf(&lines, "{\"k\": \"%s-%s\", \"who\": %[1]q, \"text\": %[2]q}\n", who, text)
	}

	return fmt.Sprintf("- {uses: read, with: {path: %q, %s}}\n", m.Write(name, lines.String()), options)
}

func into(dataset string, options ...string) string {
	return fmt.Sprintf("- {id: to_%s, uses: dataset, with: {name: %[1]s, %s}}\n", dataset, strings.Join(options, ", "))
}

func (m mill) erase(where string) erasure.Report {
	m.t.Helper()

	report, err := erasure.Erase(m.t.Context(), m.History().Lake, where, erasure.Options{})
	m.must(err)
	m.verify()

	return report
}

func (m mill) verify() {
	m.t.Helper()

	found, err := m.History().Lake.Verify(m.t.Context())
	if m.must(err); len(found.Damaged) > 0 {
		m.t.Errorf("verify: %+v", found)
	}
}

// has checks the values of an expression over a table, in order and with spaces between them.
func (m mill) has(table, expression, want string) {
	m.t.Helper()

	var got []string
	for _, row := range m.SQL(fmt.Sprintf("SELECT (%s)::VARCHAR AS v FROM %s", expression, table)) {
		got = append(got, fmt.Sprint(row["v"]))
	}

	m.check(table, strings.Join(got, " "), want)
}

// traces lists the lake's files that hold a text, published or not. It looks into Parquet through DuckDB.
func (m mill) traces(text string) (paths []string) {
	m.t.Helper()

	m.must(filepath.WalkDir(m.Lake, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}

		content, err := os.ReadFile(path)
		if filepath.Ext(path) == ".parquet" {
			content = fmt.Append(nil, m.SQL("FROM read_parquet("+duck.Literal(path)+")"))
		}

		if bytes.Contains(content, []byte(text)) {
			paths = append(paths, path)
		}

		return err
	}))

	return paths
}

func (m mill) forgets(texts ...string) {
	m.t.Helper()

	for _, text := range texts {
		if paths := m.traces(text); len(paths) > 0 {
			m.t.Errorf("%q is still in %q", text, paths)
		}
	}
}

// contents returns the bytes of each of the lake's files.
func (m mill) contents() map[string]string {
	all := map[string]string{}

	m.must(filepath.WalkDir(m.Lake, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var content []byte

			content, err = os.ReadFile(path)
			all[path] = string(content)
		}

		return err
	}))

	return all
}
