package corpus

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// SecretMark starts every planted secret, and occurs nowhere else.
	SecretMark = "ghp_pLanted"

	tasksAtOnce  = 64
	spansInBatch = 64

	// fileBytes is where the Collector's file exporter rotates by default.
	fileBytes = 100 << 20
)

// Traces counts what [Author.WriteTraces] or [Author.WriteLongTask] wrote.
type Traces struct {
	Bytes, Spans, Tasks int64

	// Secrets counts the tasks in which a user pastes a token. Copies counts those that repeat an earlier task, half
	// of them with a few more words.
	Secrets, Copies int64
}

// WriteTraces writes about that many bytes of a coding agent's traces to the folder's traces/, as the file exporter
// of OpenTelemetry's Collector would: each line is a batch of spans from the tasks that were under way. Beside that
// go outcomes.jsonl, the ledger of the tasks, and eval.jsonl, with questions that some tasks happen to quote.
func (a *Author) WriteTraces(folder string, size int64) (Traces, error) {
	c := a.newCollector(folder)

	for c.err == nil && (c.Bytes < size || len(c.running) > 0) {
		for c.Bytes < size && len(c.running) < tasksAtOnce {
			c.start(conventions()[c.Tasks%2], c.nextChat())
		}

		c.step()
	}

	return c.finish()
}

// WriteLongTask writes one task of about that many spans. Its agent starts on a fresh context every few turns, as it
// must for the history to fit a model.
func (a *Author) WriteLongTask(folder string, spans int64) (Traces, error) {
	c := a.newCollector(folder)
	t := c.start(conventions()[0], c.chat())

	for c.err == nil && len(c.running) > 0 {
		if len(t.coming) == 0 && c.Spans < spans {
			t.begin(c.chat())
		}

		c.step()
	}

	return c.finish()
}

// collector runs tasks side by side, and writes their spans in batches.
type collector struct {
	*Author
	Traces

	folder, system string
	running        []*task
	recent         []Chat
	ledger         strings.Builder

	// batch has the spans of each service that wait for the next line, and now is the time in nanoseconds.
	batch map[string][]byte
	now   int64

	file *os.File
	out  *bufio.Writer
}

func (a *Author) newCollector(folder string) *collector {
	c := &collector{Author: a, folder: folder, batch: map[string][]byte{}, now: 1_772_000_000e9}

	for len(c.system) < 2000 {
		c.system += a.Chat(0, 1).Messages[0].Content + "\n\n"
	}

	c.keep(os.RemoveAll(filepath.Join(folder, "traces")))
	c.keep(os.MkdirAll(filepath.Join(folder, "traces"), 0o777))

	return c
}

func (c *collector) keep(err error) {
	if c.err == nil {
		c.err = err
	}
}

// chat returns a conversation under the system prompt that all tasks share.
func (c *collector) chat() Chat {
	chat := c.Usual()
	chat.Messages[0].Content = c.system

	return chat
}

// nextChat makes one task in ten a copy of a recent one, and puts a secret in one in twenty of the others.
func (c *collector) nextChat() Chat {
	const remembered = 500

	if len(c.recent) > 0 && c.random.IntN(10) == 0 {
		at := c.random.IntN(len(c.recent))
		chat := c.recent[at]
		c.recent, chat.Messages = slices.Delete(c.recent, at, at+1), slices.Clone(chat.Messages)

		if c.Copies++; c.Copies%2 == 0 {
			chat.Messages[1].Content += " Thank you."
		}

		return chat
	}

	chat := c.chat()

	if c.random.IntN(20) == 0 {
		c.Secrets++
		chat.Messages[1].Content += fmt.Sprintf("\n\nPush with %s%016x%013x", SecretMark, c.random.Uint64(), c.Secrets)
	} else {
		c.recent = append(c.recent[max(0, len(c.recent)-remembered):], chat)
	}

	return chat
}

func (c *collector) start(in convention, chat Chat) *task {
	c.Tasks++

	t := &task{
		convention: in, id: fmt.Sprint("TASK-", c.Tasks), started: c.now, now: c.now,
		traceID: fmt.Sprintf("%016x%016x", c.random.Uint64(), c.random.Uint64()), rootID: c.spanID(),
	}
	t.begin(chat)
	c.running = append(c.running, t)

	outcome := []string{"accepted", "accepted", "accepted", "failed"}[c.random.IntN(4)]
	fmt.Fprintf(&c.ledger, `{"task_id":%q,"outcome":%q,"outcome_source":"business_system"}`+"\n", t.id, outcome)

	return t
}

func (c *collector) spanID() string { return fmt.Sprintf("%016x", c.random.Uint64()) }

// step ends a span of one of the running tasks.
func (c *collector) step() {
	const longestWait = 100e6

	at := c.random.IntN(len(c.running))
	t := c.running[at]
	c.now += 1 + c.random.Int64N(longestWait)

	spans := c.batch[t.service]
	if len(spans) > 0 {
		spans = append(spans, ',')
	}

	if len(t.coming) > 0 {
		c.batch[t.service] = t.appendNext(spans, c.spanID(), c.now)
	} else {
		c.batch[t.service], c.running = t.appendRoot(spans, c.now), slices.Delete(c.running, at, at+1)
	}

	if c.Spans++; c.Spans%spansInBatch == 0 {
		c.export()
	}
}

// export writes the waiting spans as one line.
func (c *collector) export() {
	if c.file == nil {
		c.file, c.err = os.Create(filepath.Join(c.folder, "traces", fmt.Sprintf("traces-%09d.jsonl", c.Spans)))
		c.out = bufio.NewWriter(c.file)
	}

	before, opening := c.Bytes, `{"resourceSpans":[`

	for _, in := range conventions() {
		if spans := c.batch[in.service]; len(spans) > 0 {
			c.write([]byte(opening+in.envelope()), spans, []byte("]}]}"))
			c.batch[in.service], opening = spans[:0], ","
		}
	}

	if c.write([]byte("]}\n")); before/fileBytes != c.Bytes/fileBytes {
		c.rotate()
	}
}

func (c *collector) write(pieces ...[]byte) {
	for _, piece := range pieces {
		n, _ := c.out.Write(piece) // Flush has the error.
		c.Bytes += int64(n)
	}
}

func (c *collector) rotate() {
	if c.file != nil {
		c.keep(errors.Join(c.out.Flush(), c.file.Close()))
		c.file = nil
	}
}

func (c *collector) finish() (Traces, error) {
	const questions = 40

	if c.err == nil && c.Spans%spansInBatch != 0 {
		c.export()
	}

	c.rotate()

	var eval strings.Builder
	for i := range questions {
		fmt.Fprintf(&eval, `{"id":"eval-%d","question":%s}`+"\n", i, asJSON(c.prose(1)))
	}

	return c.Traces, errors.Join(c.err,
		os.WriteFile(filepath.Join(c.folder, "outcomes.jsonl"), []byte(c.ledger.String()), 0o666),
		os.WriteFile(filepath.Join(c.folder, "eval.jsonl"), []byte(eval.String()), 0o666))
}
