package arm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rowmill/rowmill/internal/program"
)

const (
	// pipeDelay is how long a process that has left the command's group may hold its streams open.
	pipeDelay = time.Second

	// mostLog is how much of the end of standard error is kept.
	mostLog = 64 << 10
)

// The statuses by which a shell or env says that it could not start a program.
const (
	notExecutable = 126
	notFound      = 127
)

// command is a program that is started for each trial.
type command struct {
	*Spec

	path, dir string
	timeout   time.Duration
	secrets   *secrets
}

func openCommand(s *Spec, dir string, timeout time.Duration, secrets *secrets) (*command, error) {
	path := program.From(dir, s.Command[0])
	_, err := program.Find(path)

	return &command{s, path, dir, timeout, secrets}, errors.Join(append(program.Unset(s.Env), err)...)
}

func (c *command) try(ctx context.Context, request Request) (*Reply, error) {
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()

	cmd := exec.CommandContext(limited, c.path, c.Command[1:]...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = c.dir, bytes.NewReader(request.line(c.Columns)), pipeDelay
	cmd.Env = slices.Concat(program.Environment(c.Env), request.Variables(), assetVariables(request.Assets))
	program.LeadGroup(cmd)

	ran, err := run(cmd, cancel)
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", c.Command[0], err)
	}

	var reply *Reply

	switch state := cmd.ProcessState; {
	case len(ran.stdout) > mostReply:
		reply = tooLarge()
	case limited.Err() != nil && !state.Exited():
		reply = tooSlow(c.timeout)
	case state.ExitCode() == notFound || state.ExitCode() == notExecutable:
		return nil, fmt.Errorf("%s could not start a program (%s)%s", c.Command[0], state, c.lastWords(ran.stderr))
	case !state.Success():
		reply = crashed(ran.stdout, "the command ended with "+state.String()+c.lastWords(ran.stderr))
	default:
		reply = readReply(ran.stdout)
	}

	reply.Took = ran.took

	return reply, nil
}

// crashed keeps the JSON that an agent has sent as it failed, so that its cost and violations still count.
func crashed(body []byte, detail string) *Reply {
	reply := &Reply{}
	if _, is := envelope(string(body)); is {
		reply = readReply(body)
	}

	if reply.Failure == nil || reply.Failure.Reason != GaveUp {
		reply.Failure = &Failure{Crashed, detail}
	}

	return reply
}

// lastWords returns the last line of a log, after a colon, or nothing.
func (c *command) lastWords(log []byte) string {
	text := strings.TrimSpace(c.secrets.without(strings.ToValidUTF8(string(log), "\ufffd")))
	if text == "" {
		return ""
	}

	return ": " + c.secrets.quote(text[strings.LastIndexByte(text, '\n')+1:])
}

// ran is what a command has left.
type ran struct {
	stdout, stderr []byte
	took           time.Duration
}

// run runs a command to its end, and then kills its group. It calls stop if the output passes its limit.
//
// The pipes are its own, as those of package exec would make the trial last as long as any child holds them.
func run(cmd *exec.Cmd, stop func()) (r ran, err error) {
	out, childOut, err := os.Pipe()
	if err != nil {
		return r, err
	}
	defer out.Close()
	defer childOut.Close()

	log, childLog, err := os.Pipe()
	if err != nil {
		return r, err
	}
	defer log.Close()
	defer childLog.Close()

	cmd.Stdout, cmd.Stderr = childOut, childLog
	began := time.Now()

	if err := errors.Join(cmd.Start(), childOut.Close(), childLog.Close()); cmd.Process == nil {
		return r, err
	}

	var reading sync.WaitGroup

	reading.Go(func() { r.stderr = tail(log) })
	reading.Go(func() {
		if r.stdout, _ = io.ReadAll(io.LimitReader(out, mostReply+1)); len(r.stdout) > mostReply {
			stop()
		}
	})

	err = cmd.Wait()
	r.took = time.Since(began)
	_ = cmd.Cancel() // Mostly nothing is left of the group.

	deadline := time.Now().Add(pipeDelay)
	_, _ = out.SetReadDeadline(deadline), log.SetReadDeadline(deadline)

	if reading.Wait(); cmd.ProcessState == nil {
		return r, err
	}

	return r, nil
}

// tail reads a stream to its end, and returns at least its last mostLog bytes.
func tail(from io.Reader) []byte {
	var kept bytes.Buffer

	for {
		if _, err := io.CopyN(&kept, from, mostLog); err != nil {
			return kept.Bytes()
		}

		kept.Next(kept.Len() - mostLog)
	}
}
