package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// logRecord is a line of --log json.
type logRecord struct {
	Time       time.Time
	Level, Msg string

	Address, Status, File string
	Line                  int
	ExitCode              int `json:"exit_code"`
}

// withYears returns a folder with an online pipeline that has published 2020. Each year since is due, and 2021 fails.
func withYears(t *testing.T) folder {
	t.Helper()

	f := newFolder(t)
	f.write("rows.jsonl", `{"day": "2021-06-01", "n": 0}`+"\n"+`{"day": "2022-06-01", "n": 1}`)
	f.write("spec.yaml", `
name: yearly
schedule: {cron: "@yearly"}
steps:
  - {uses: read, with: {path: rows.jsonl}}
  - {uses: window, with: {time: '"day"'}}
  - {uses: assert, with: {rows: n > 0}}
  - {uses: dataset, with: {name: out, mode: append}}
`)
	f.run("rowmill", "run", "spec.yaml", "--window", "2020-01-01..2021-01-01")
	f.run("rowmill", "pipeline", "promote", "spec.yaml", "--to", "online")

	return f
}

func (f folder) get(url string) []byte {
	f.t.Helper()

	response, err := http.Get(url)
	f.must(err)

	defer response.Body.Close()

	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		f.t.Fatalf("%s: %s, %v", url, response.Status, err)
	}

	return body
}

func TestASchedulerServesMetricsUntilItIsTerminated(t *testing.T) {
	t.Parallel()

	f := withYears(t)
	command := f.command("rowmill", "schedule", "--log", "json", "--metrics", "127.0.0.1:0")
	stderr, err := command.StderrPipe()
	f.must(err)
	f.must(command.Start())

	records := json.NewDecoder(stderr)
	await := func(wanted func(logRecord) bool) logRecord {
		for {
			var record logRecord
			if f.must(records.Decode(&record)); wanted(record) {
				return record
			}
		}
	}

	address := await(func(r logRecord) bool { return r.Address != "" }).Address
	await(func(r logRecord) bool { return r.Status == "failed" })
	await(func(r logRecord) bool { return r.Status == "completed" })

	page, parser := f.get("http://"+address+"/metrics"), expfmt.NewTextParser(model.LegacyValidation)
	_, err = parser.TextToMetricFamilies(bytes.NewReader(page))
	f.must(err)

	for _, sample := range []string{
		`rowmill_runs_total{pipeline="yearly",status="failed"} 1`, `rowmill_runs_total{pipeline="yearly",status="partial"} 0`,
		`rowmill_rows_written_total{dataset="out",pipeline="yearly"} 1`, `rowmill_pipeline_up{pipeline="yearly"} 1`,
		`rowmill_lake_up 1`,
	} {
		if !bytes.Contains(page, []byte("\n"+sample+"\n")) {
			t.Errorf("no %s in:\n%s", sample, page)
		}
	}

	f.get("http://" + address + "/healthz")
	f.must(command.Process.Signal(syscall.SIGTERM))
	await(func(r logRecord) bool { return r.Msg == "stopped" })
	f.must(command.Wait())

	if got := f.run("rowmill", "sql", "from meta.runs where status = 'running'", "--format", "jsonl"); got != "" {
		t.Errorf("it left %s", got)
	}
}

func TestSchedulerProcessesPublishEachWindowOnce(t *testing.T) {
	t.Parallel()

	f := withYears(t)

	var schedulers []*exec.Cmd

	for range 3 {
		command := f.command("rowmill", "schedule", "--once", "--since", "2022-01-01", "--until", "2026-01-01")
		f.must(command.Start())
		schedulers = append(schedulers, command)
	}

	for _, command := range schedulers {
		f.must(command.Wait())
	}

	const query = "select year(window_from), output_count from meta.runs where status <> 'superseded' order by all"

	_, got, _ := strings.Cut(f.run("rowmill", "sql", query, "--format", "csv"), "\n")
	if want := "2020,0\n2022,1\n2023,0\n2024,0\n2025,0\n"; got != want {
		t.Errorf("the runs are:\n%swant:\n%s", got, want)
	}
}

func TestEachLineOfAJSONLogIsARecord(t *testing.T) {
	t.Parallel()

	f := withYears(t)
	f.write("wrong.yaml", "name: wrong\nsteps:\n  - uses: raed\n  - uses: fitler\n")

	for args, want := range map[string]string{
		"run spec.yaml --window 2022-01-01..2023-01-01": "",
		"run spec.yaml --window 2021-01-01..2022-01-01": "1 :0;",
		"run wrong.yaml":   "2 wrong.yaml:3;2 wrong.yaml:4;",
		"run --no-such":    "2 :0;",
		"shedule":          "2 :0;",
		"sql select(\x1b(": "2 :0;",
	} {
		var stderr bytes.Buffer

		command := f.command("rowmill", append(strings.Fields(args), "--log", "json")...)
		command.Stderr = &stderr

		if _, exited := errors.AsType[*exec.ExitError](command.Run()); exited != (want != "") || stderr.Len() == 0 {
			t.Errorf("%s: %s, with %q", args, command.ProcessState, &stderr)
		}

		var failures strings.Builder

		for line := range bytes.Lines(stderr.Bytes()) {
			var record logRecord

			if err := json.Unmarshal(line, &record); err != nil || record.Time.IsZero() || record.Msg == "" {
				t.Errorf("%s: %q is no record: %v", args, line, err)
			} else if record.Level == "ERROR" {
				fmt.Fprintf(&failures, "%d %s:%d;", record.ExitCode, record.File, record.Line)
			}
		}

		if failures.String() != want {
			t.Errorf("%s: the errors are %q, want %q, in:\n%s", args, &failures, want, &stderr)
		}
	}
}
