package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/pq"
	"github.com/rowmill/rowmill/internal/synthetic"
)

// folder is a working folder for the rowmill command. It is the home of its temporary files too.
type folder struct {
	t    *testing.T
	path string
}

func newFolder(t *testing.T) folder {
	t.Helper()

	f := folder{t, t.TempDir()}
	f.must(os.Mkdir(filepath.Join(f.path, "tmp"), 0o777))

	return f
}

func (f folder) must(err error) {
	f.t.Helper()

	if err != nil {
		f.t.Fatal(err)
	}
}

func (f folder) write(name, content string) {
	f.t.Helper()
	f.must(os.MkdirAll(filepath.Dir(filepath.Join(f.path, name)), 0o777))
	f.must(os.WriteFile(filepath.Join(f.path, name), []byte(content), 0o666))
}

func (f folder) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(f.t.Context(), program, args...)
	command.Dir = f.path
	command.Env = append(os.Environ(), "ROWMILL_LAKE=lake", "TMPDIR="+filepath.Join(f.path, "tmp"))

	return command
}

// run returns what a program that must succeed printed to stdout.
func (f folder) run(program string, args ...string) string {
	f.t.Helper()

	var complaints bytes.Buffer

	command := f.command(program, args...)
	command.Stderr = &complaints

	printed, err := command.Output()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", command, err, &complaints)
	}

	return string(printed)
}

func (f folder) files(below string) []string {
	var paths []string

	_ = filepath.WalkDir(filepath.Join(f.path, below), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}

		return nil // files come and go while a run is on
	})

	return paths
}

// holds reports whether any file that Rowmill wrote has the text in it, as it is or once Parquet is decoded.
func (f folder) holds(text string) (found bool) {
	f.t.Helper()

	for _, path := range append(f.files("lake"), f.files("tmp")...) {
		content, err := os.ReadFile(path)
		f.must(err)

		found = found || bytes.Contains(content, []byte(text))

		if file, err := pq.Open(bytes.NewReader(content), int64(len(content))); err == nil {
			f.must(file.Read(f.t.Context(), nil, nil, func(rows arrow.RecordBatch) error {
				found = found || strings.Contains(fmt.Sprint(rows.Columns()), text)

				return nil
			}))
		}
	}

	return found
}

var largeSample = sync.OnceValue(func() map[string][]byte { return synthetic.Sample(3000) })

// withTraces returns a folder with a spec that takes a second or so.
func withTraces(t *testing.T) folder {
	t.Helper()

	f := newFolder(t)
	for path, content := range largeSample() {
		f.write(path, string(content))
	}

	f.write("spec.yaml", `
name: stopped
params: {redact: true}
steps:
  - {uses: read_traces, with: {path: traces, redact: "${redact}"}}
  - {id: spans, uses: dataset, with: {name: spans}}
  - uses: assemble
  - {uses: filter, with: {where: "length(input) < 5000"}}
  - uses: dedup_minhash
  - {uses: dataset, with: {name: unique}}
`)

	return f
}

// stopInMidShuffle starts a run, sends it a signal once assemble has shuffled some of the spans, and returns its
// exit code and the rest of what it printed to stderr.
func (f folder) stopInMidShuffle(signal os.Signal, args ...string) (int, string) {
	f.t.Helper()

	command := f.command("rowmill", append([]string{"run", "spec.yaml", "--threads", "1"}, args...)...)
	stderr, err := command.StderrPipe()
	f.must(err)
	f.must(command.Start())

	progress := bufio.NewReader(stderr)
	for line := ""; !strings.HasPrefix(line, "[2/"); {
		line, err = progress.ReadString('\n')
		f.must(err)
	}

	for before := len(f.files("lake/work/shared")); len(f.files("lake/work/shared")) == before; {
		f.must(f.t.Context().Err())
	}

	f.must(command.Process.Signal(signal))

	rest, err := io.ReadAll(progress)
	f.must(err)

	_ = command.Wait()

	return command.ProcessState.ExitCode(), string(rest)
}

const datasets = "select name, item_count, content_sha256 from meta.datasets"

func TestAKilledRunLeavesNoSecretAndResumes(t *testing.T) {
	t.Parallel()

	const secret = "spokes-" // how the sample's passwords start

	f, exposed := withTraces(t), withTraces(t)
	f.stopInMidShuffle(os.Kill)
	exposed.stopInMidShuffle(os.Kill, "--set", "redact=false")

	if f.holds(secret) || !f.holds("[REDACTED:") || !exposed.holds(secret) {
		t.Errorf("a password is on disk with redaction: %t, and without: %t", f.holds(secret), exposed.holds(secret))
	}

	if got := f.run("rowmill", "sql", datasets, "--format", "jsonl"); got != "" {
		t.Errorf("the killed run published %s", got)
	}

	f.run("rowmill", "verify")

	if resumed := f.run("rowmill", "run", "spec.yaml"); !strings.Contains(resumed, "had been done before") {
		t.Errorf("nothing was used again:\n%s", resumed)
	}

	f.run("rowmill", "run", "spec.yaml", "--lake", "clean")

	if got, want := f.run("rowmill", "sql", datasets), f.run("rowmill", "sql", datasets, "--lake", "clean"); got != want {
		t.Errorf("resumed:\n%s\nin one go:\n%s", got, want)
	}
}

func TestCtrlCStopsCleanly(t *testing.T) {
	t.Parallel()

	f := withTraces(t)

	code, said := f.stopInMidShuffle(os.Interrupt)
	if code != exitFailed || !strings.HasSuffix(said, "rowmill: interrupted\n") {
		t.Errorf("exit code %d, and:\n%s", code, said)
	}

	if left := append(f.files("tmp"), f.files("lake/work/unfinished")...); len(left) > 0 {
		t.Errorf("it left %v", left)
	}

	const query = "select status, error, (select count(*) from meta.datasets) from meta.runs"
	if got := f.run("rowmill", "sql", query, "--format", "csv"); !strings.Contains(got, "\nfailed,interrupted,0") {
		t.Errorf("the lake has %s", got)
	}
}
