// Package synthetic makes up the traces of a shop's support agent, with a ledger of outcomes and an evaluation set.
// No person or model wrote any of it. It has the flaws of real traces on purpose, so that every step of the demo
// has something to do.
package synthetic

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
)

const notice = `# Synthetic sample

Rowmill made these files up. No real person, shop, model or credential is behind them.

- traces/: OTLP/JSON of a support agent, in three instrumentations
- tickets.jsonl: how each task ended, as a ticket system would record it
- runs.jsonl: the same runs as transcripts, each with its ticket's outcome
- code.jsonl: a few answers to one coding task, some of them unsafe
- eval.jsonl: questions that the agent is to be tested on, and so must not be trained on
- tokenizer/: a toy tokenizer that was learned from such conversations, with a chat template
`

// Sample returns the files of a sample with about that many tasks, by path. They depend on nothing else.
func Sample(tasks int) map[string][]byte {
	s := &sample{random: rand.New(rand.NewPCG(2026, 3)), files: map[string]*bytes.Buffer{}}

	for i := range 12 {
		s.line("eval.jsonl", object{"id": fmt.Sprintf("eval-%02d", i+1), "question": evalQuestion(i)})
	}

	for _, answer := range codeAnswers() {
		s.line("code.jsonl", answer)
	}

	var earlier []task

	for number := range tasks {
		t := s.nextTask(earlier)
		t.id = fmt.Sprintf("T-%04d", number+1)
		earlier = append(earlier, t)

		s.record(number, t)
	}

	files := map[string][]byte{"README.md": []byte(notice)}
	for path, content := range s.files {
		files[path] = content.Bytes()
	}

	return files
}

type object = map[string]any

type sample struct {
	random *rand.Rand
	files  map[string]*bytes.Buffer
}

// chance is true that many times in a hundred.
func (s *sample) chance(percent int) bool {
	return s.random.IntN(100) < percent
}

func pick[T any](s *sample, from ...T) T {
	return from[s.random.IntN(len(from))]
}

func (s *sample) line(path string, value any) {
	if s.files[path] == nil {
		s.files[path] = &bytes.Buffer{}
	}

	s.files[path].WriteString(text(value) + "\n")
}

// text returns the JSON of maps, slices, strings and numbers.
func text(value any) string {
	encoded, _ := json.Marshal(value) // those cannot fail

	return string(encoded)
}

// nextTask returns a new task, or now and then an earlier one that was sent again.
func (s *sample) nextTask(earlier []task) task {
	if len(earlier) == 0 || !s.chance(15) {
		return s.newTask()
	}

	again := pick(s, earlier...)
	if s.chance(55) {
		again.request = pick(s, "Hello? ", "Second try. ", "Urgent: ", "Me again. ") + again.request
	}

	return again
}

// record writes a task's spans, its ticket and its transcript.
func (s *sample) record(number int, t task) {
	instrumentation := dialects[number%len(dialects)]
	path := "traces/" + instrumentation.name + ".jsonl"
	spans := t.spans(2*number+1, instrumentation)

	s.line(path, export(spans))

	if s.chance(3) { // an exporter that timed out and sent its batch again
		s.line(path, export(spans))
	}

	if s.chance(6) {
		s.line(path, export(healthCheck(2*number+2)))
	}

	run := object{"task_id": t.id, "messages": transcript(t.conversation())}

	if s.chance(88) { // the rest are still open
		outcome := "accepted"
		if t.failure != "" || s.chance(10) {
			outcome = "failed"
		}

		ticket := object{"task_id": t.id, "outcome": outcome, "outcome_source": "business_system"}
		s.line("tickets.jsonl", ticket)
		maps.Copy(run, ticket)
	}

	s.line("runs.jsonl", run)
}
