package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/bench/internal/corpus"
	"github.com/rowmill/rowmill/bench/internal/timed"
)

const tokensSpec = `name: bench
steps:
  - {uses: read_chats, with: {path: chats.jsonl}}
  - {uses: sft, with: {name: tokens, format: tokens, tokenizer: %q, verified: "true"}}
`

var errNoTokenizer = errors.New("-tokenizer is missing; make bench-peers fetches one")

// export is the tokenizing of one kind of conversations.
type export struct {
	chats  string
	target float64
	source func(*corpus.Author) func() corpus.Chat

	// digest is that of the samples in Rowmill's latest round, and stop the token that they end with.
	digest, stop []byte

	// inside has the seconds that transformers spent in apply_chat_template, for each round.
	inside []float64
}

func sharingChats(a *arena) (*match, error) {
	e := &export{chats: "chats that share a system prompt", target: 20, source: (*corpus.Author).Sharing}

	return e.match(a)
}

func otherChats(a *arena) (*match, error) {
	usual := func(author *corpus.Author) func() corpus.Chat { return author.Usual }
	e := &export{chats: "chats that begin differently", target: 15, source: usual}

	return e.match(a)
}

func (e *export) match(a *arena) (*match, error) {
	if a.tokenizer == "" {
		return nil, errNoTokenizer
	}

	size, err := e.writeChats(a)
	if err != nil {
		return nil, err
	}

	script, err := a.python("transformers", "with_transformers.py", a.tokenizer, "chats.jsonl", outFolder)
	if err = errors.Join(err, a.write("tokens.yaml", fmt.Sprintf(tokensSpec, a.tokenizer))); err != nil {
		return nil, err
	}

	work := "`tokens` export, " + e.chats
	ours := &side{name: "Rowmill", command: a.run("tokens.yaml"), check: e.checkOurs(a)}
	theirs := &side{name: "transformers", command: script, check: e.checkTheirs(a)}

	inside := func() Verdict {
		value := timed.Median(e.inside) / ours.result.Seconds

		return Verdict{Work: work, Beside: "only its `apply_chat_template`", Value: value, Unit: times}
	}

	return &match{
		input:  megabytes(size) + " of " + e.chats,
		sides:  []*side{ours, theirs},
		claims: []claim{faster(work, "`transformers`", e.target, wallTime, ours, theirs), inside},
	}, nil
}

func (e *export) writeChats(a *arena) (size int64, err error) {
	author, err := a.author()
	if err != nil {
		return 0, err
	}

	return author.Write(a.path("chats.jsonl"), a.size(100e6), e.source(author))
}

// digestOfSamples counts and hashes some lists of ids in the Parquet files of a folder.
const digestOfSamples = "SELECT count(*), sum(len(ids)), sum(hash(ids)) FROM (SELECT %s AS ids FROM '%s/*.parquet')"

// checkOurs notes what Rowmill wrote, which transformers then has to match.
func (e *export) checkOurs(a *arena) func([]byte) (findings, error) {
	const folder = outFolder + "/datasets/tokens"

	return func([]byte) (found findings, err error) {
		var digestErr, stopErr error

		e.digest, digestErr = a.askDuckDB(fmt.Sprintf(digestOfSamples, "input_ids", folder))
		e.stop, stopErr = a.askDuckDB("SELECT input_ids[-1] FROM '" + folder + "/*.parquet' LIMIT 1")
		found.FileBytes, err = a.parquetBytes(folder)

		return found, errors.Join(digestErr, stopErr, err)
	}
}

// checkTheirs passes over the line break that a template may put after the last stop token, where our samples end.
func (e *export) checkTheirs(a *arena) func([]byte) (findings, error) {
	return func(printed []byte) (found findings, err error) {
		ids := fmt.Sprintf("if(input_ids[-1] = %s, input_ids, input_ids[:-2])", bytes.TrimSpace(e.stop))

		digest, err := a.askDuckDB(fmt.Sprintf(digestOfSamples, ids, outFolder))
		if err != nil {
			return found, err
		}

		if !bytes.Equal(digest, e.digest) {
			return found, fmt.Errorf("the counts and hash of its ids are %q, and Rowmill's %q", digest, e.digest)
		}

		var inside struct{ Seconds float64 }
		if err := json.Unmarshal(lastLine(printed), &inside); err != nil {
			return found, err
		}

		e.inside = append(e.inside, inside.Seconds)
		found.FileBytes, err = a.parquetBytes(outFolder)

		return found, err
	}
}
