package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/bench/internal/corpus"
)

// traceSpec takes the folder of a corpus.
const traceSpec = `name: bench
steps:
  - {uses: read_traces, with: {path: %s/traces}}
  - {uses: assemble}
  - {uses: dataset, with: {name: trajectories}}
`

// unnestSpans hashes every field of every span, so that none is left unread, and keeps nothing. It takes more options
// for read_json.
const unnestSpans = `
WITH resources AS (SELECT unnest(resourceSpans) AS r FROM read_json('corpus/traces/*.jsonl' %s)),
	scopes AS (SELECT r.resource, unnest(r.scopeSpans) AS s FROM resources),
	spans AS (SELECT unnest(s.spans, max_depth := 2), resource, s.scope FROM scopes)
SELECT count(*), bit_xor(hash(spans)) FROM spans`

func traceJob(a *arena) (*match, error) {
	const work = "OTLP JSONL → redacted trajectories in Parquet"

	written, err := a.writeTraces("corpus", a.size(1e9), (*corpus.Author).WriteTraces)
	if err != nil {
		return nil, err
	}

	ours := &side{name: "Rowmill", command: a.run("corpus.yaml"), check: a.checkTrajectories(written)}
	one, scaling := scales(work, ours)

	// By default DuckDB parses files of this size twice, first to find their schema. Here a few lines show all of it.
	tuned, errTuned := a.unnesting("DuckDB, told to sample 4 lines", ", sample_size = 4", written)
	plain, errPlain := a.unnesting("DuckDB with its defaults", "", written)

	return &match{
		input: describeTraces(written),
		sides: []*side{ours, tuned, plain, one},
		claims: []claim{
			within(work, "DuckDB only reading and unnesting the spans, at its fastest", 1.5, wallTime, ours, tuned),
			within(work, "the same with DuckDB's default settings", 1.5, wallTime, ours, plain),
			scaling,
		},
	}, errors.Join(errTuned, errPlain)
}

func (a *arena) unnesting(name, options string, written corpus.Traces) (*side, error) {
	command, err := a.duckDB(fmt.Sprintf(unnestSpans, options))

	return &side{name: name, command: command, check: func(printed []byte) (findings, error) {
		if spans, _, _ := strings.Cut(string(lastLine(printed)), ","); spans != fmt.Sprint(written.Spans) {
			return findings{}, fmt.Errorf("it found %s spans of %d", spans, written.Spans)
		}

		return findings{}, nil
	}}, err
}

// traceWriter writes some amount of traces to a folder.
type traceWriter func(author *corpus.Author, folder string, amount int64) (corpus.Traces, error)

// writeTraces writes a corpus to a folder, and the spec of the trace job on it to FOLDER.yaml.
func (a *arena) writeTraces(folder string, amount int64, write traceWriter) (corpus.Traces, error) {
	author, err := a.author()
	if err != nil {
		return corpus.Traces{}, err
	}

	written, err := write(author, a.path(folder), amount)

	return written, errors.Join(err, a.write(folder+".yaml", fmt.Sprintf(traceSpec, folder)))
}

func describeTraces(t corpus.Traces) string {
	return fmt.Sprintf("%s of traces in %d spans", megabytes(t.Bytes), t.Spans)
}

// checkTrajectories wants a whole trajectory of each task, with every call in it and every secret replaced.
func (a *arena) checkTrajectories(written corpus.Traces) func([]byte) (findings, error) {
	const counts = `SELECT count(*), sum(model_calls + len(tool_calls) + 1), sum(len(gaps)),
		count(*) FILTER (contains(t::VARCHAR, '` + corpus.SecretMark + `')),
		count(*) FILTER (contains(input, '[REDACTED:')) FROM trajectories AS t`

	return func([]byte) (found findings, err error) {
		got, err := a.query(counts)
		if err != nil {
			return found, err
		}

		if want := fmt.Sprintf("%d,%d,0,0,%d", written.Tasks, written.Spans, written.Secrets); string(lastLine(got)) != want {
			return found, fmt.Errorf("its tasks, spans, gaps, secrets and placeholders are %s, not %s", lastLine(got), want)
		}

		found.FileBytes, err = a.parquetBytes("out/datasets")

		return found, err
	}
}
