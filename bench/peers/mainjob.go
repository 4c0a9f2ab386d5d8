package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/rowmill/rowmill/bench/internal/corpus"
)

// mainSpec takes the tokenizer's folder.
const mainSpec = `name: bench
steps:
  - {id: ledger, uses: read, with: {path: corpus/outcomes.jsonl}}
  - {id: eval, uses: read, with: {path: corpus/eval.jsonl, id_column: id}}
  - {uses: read_traces, with: {path: corpus/traces}}
  - {uses: assemble}
  - {uses: outcomes, with: {ledger: ledger}}
  - {uses: filter, with: {where: "outcome = 'accepted'"}}
  - {uses: dedup_exact}
  - {uses: dedup_minhash}
  - {uses: decontaminate, with: {against: [{step: eval, text: question}]}}
  - {uses: sample, with: {fraction: 0.8}}
  - {uses: sft, with: {name: samples, format: tokens, tokenizer: %q}}
`

// sampleCounts is the rows of some samples, and the mean count of their tokens and of those that are trained on.
const sampleCounts = `SELECT count(*), avg(len(input_ids)), avg(len(list_filter(labels, lambda id: id >= 0))) FROM '%s'`

func mainJob(a *arena) (*match, error) {
	const work = "the whole main job, traces to `tokens` export"

	if a.tokenizer == "" {
		return nil, errNoTokenizer
	}

	written, err := a.writeTraces("corpus", a.size(1e9), (*corpus.Author).WriteTraces)
	if err = errors.Join(err, a.write("main.yaml", fmt.Sprintf(mainSpec, a.tokenizer))); err != nil {
		return nil, err
	}

	script, err := a.python("main-job", "main_job.py", "corpus", a.tokenizer, outFolder+"/samples.parquet")

	var made samples

	ours := &side{name: "Rowmill", command: a.run("main.yaml"), check: func(printed []byte) (_ findings, err error) {
		made, err = a.readSamples(printed, "out/datasets/samples/**/*.parquet")

		return findings{}, err
	}}

	theirs := &side{name: "plain Python", command: script, check: func(printed []byte) (findings, error) {
		other, err := a.readSamples(lastLine(printed), "out/samples.parquet")
		if err == nil && !made.resembles(other) {
			err = fmt.Errorf("it made %+v, and Rowmill %+v", other, made)
		}

		return findings{}, err
	}}

	return &match{
		input:  describeTraces(written),
		sides:  []*side{ours, theirs},
		claims: []claim{faster(work, "the same in Python, with datasketch and transformers", 15, wallTime, ours, theirs)},
	}, err
}

// samples is what a side of the main job dropped and wrote.
type samples struct {
	DropReasons map[string]int64 `json:"drop_reasons"`

	rows, tokens, trained float64
}

func (a *arena) readSamples(printed []byte, files string) (e samples, err error) {
	if err := json.Unmarshal(printed, &e); err != nil {
		return e, err
	}

	counts, err := a.askDuckDB(fmt.Sprintf(sampleCounts, files))
	if err == nil {
		_, err = fmt.Sscanf(string(counts), "%g,%g,%g", &e.rows, &e.tokens, &e.trained)
	}

	return e, err
}

// resembles allows for datasketch missing a few copies, and for each side drawing a sample of its own.
func (e samples) resembles(other samples) bool {
	near := func(a, b, slack float64) bool { return math.Abs(a-b) <= slack }
	dropsAlike := func(slack float64, reasons ...string) bool {
		var more int64
		for _, reason := range reasons {
			more += e.DropReasons[reason] - other.DropReasons[reason]
		}

		return near(float64(more), 0, slack)
	}

	chance := 2 / math.Sqrt(e.rows)

	return dropsAlike(0, "filtered") && dropsAlike(0, "exact_duplicate") &&
		dropsAlike(1+e.rows/200, "near_duplicate") && dropsAlike(1+e.rows/200, "contaminated", "suspected") &&
		near(other.rows/e.rows, 1, chance) && near(other.tokens/e.tokens, 1, chance) &&
		near(other.trained/e.trained, 1, chance)
}
