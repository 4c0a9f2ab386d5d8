package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/pipelines"
)

// The gateway that a model step is measured against.
const (
	concurrency  = 256
	usualLatency = 200 * time.Millisecond
	slowLatency  = 5 * time.Second
	slowEvery    = 100
)

const (
	questionsFile = "questions.jsonl"
	askingFile    = "asking.yaml"

	askingSpec = `name: bench
models:
  judge: {base_url: %q, model: small, concurrency: %d}
steps:
  - {uses: read, with: {path: ` + questionsFile + `}}
  - uses: llm
    with:
      model: judge
      prompt: "{{ n }} {{ text }}"
      schema: {type: object, properties: {double: {type: integer}}, required: [double]}
      output: said
  - {uses: assert, with: {rows: said.double = 2 * n}}
  - {uses: dataset, with: {name: doubles}}
`
)

// measureGateway takes one round of each, as nearly all of the time is the gateway's.
func (b *bench) measureGateway() error {
	var (
		paced, few, many cost
		busy             time.Duration
	)

	for n := range b.questions {
		busy += latencyOf(n)
	}

	err := paced.ask(b, b.questions, latencyOf)

	for _, each := range []struct {
		*cost
		rows int
	}{{&few, b.questions}, {&many, 4 * b.questions}} {
		if err == nil {
			err = each.ask(b, each.rows, func(int) time.Duration { return 0 })
		}
	}

	if err != nil {
		return err
	}

	rate := ratio{above: busy / concurrency, below: paced.wall[0], target: 0.9}
	out := newTable("GATEWAY\tROWS\tSECONDS\tROWS/S\tCPU SECONDS\tPEAK MiB\tOF THE IDEAL RATE\tTARGET")

	line := func(name string, rows int, c cost, verdict string) {
		fmt.Fprintf(out, "%s\t%d\t%.1f\t%.0f\t%.1f\t%d\t%s\n", name, rows, c.wall[0].Seconds(),
			float64(rows)/c.wall[0].Seconds(), c.cpu[0].Seconds(), c.memory[0]>>20, verdict)
	}

	line(fmt.Sprintf("%v, and %v for one in %d", usualLatency, slowLatency, slowEvery), b.questions, paced, rate.verdict())
	line("no latency", b.questions, few, "\t")
	line("no latency", 4*b.questions, many, "\t")
	fmt.Fprintln(out)

	return out.Flush()
}

// latencyOf makes the very last row a slow one, which is the worst for a run's end.
func latencyOf(row int) time.Duration {
	if row%slowEvery == slowEvery-1 {
		return slowLatency
	}

	return usualLatency
}

// ask runs a model step over so many rows, and checks that each was asked about once. The spec checks the answers.
func (c *cost) ask(b *bench, rows int, latency func(row int) time.Duration) error {
	gateway := gatewaytest.Start(func(r gatewaytest.Request) gatewaytest.Reply {
		number, _, _ := strings.Cut(r.Last(), " ")
		n, _ := strconv.Atoi(number)

		return gatewaytest.Say(fmt.Sprintf(`{"double":%d}`, 2*n)).After(latency(n))
	})
	defer gateway.Close()

	gateway.Forget()

	var (
		printed bytes.Buffer
		record  pipelines.Record
	)

	command := exec.Command(b.rowmill, "run", askingFile, "--json", "--lake", outFolder)
	command.Stdout = &printed

	err := errors.Join(writeQuestions(filepath.Join(b.folder, questionsFile), rows),
		os.WriteFile(filepath.Join(b.folder, askingFile), fmt.Appendf(nil, askingSpec, gateway.URL, concurrency), 0o666))
	if err == nil {
		err = c.run(b.folder, command)
	}

	if err == nil {
		err = json.Unmarshal(printed.Bytes(), &record)
	}

	if err == nil && (record.OutputCount != int64(rows) || gateway.Count() != rows) {
		err = fmt.Errorf("%d rows took %d requests, and gave %d", rows, gateway.Count(), record.OutputCount)
	}

	return err
}

// writeQuestions writes rows of about a kilobyte.
func writeQuestions(path string, rows int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}

	out, text := bufio.NewWriter(file), strings.Repeat("Say what the number before this is, twice over. ", 21)
	for n := range rows {
		fmt.Fprintf(out, "{\"n\":%d,\"text\":%q}\n", n, text)
	}

	return errors.Join(out.Flush(), file.Close())
}
