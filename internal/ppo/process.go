package ppo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/program"
)

const (
	mostLineBytes = 64 << 20
	tailBytes     = 2000

	// grace is how long a program may take to end by itself.
	grace = time.Second
)

// Command describes a program that is an environment.
type Command struct {
	// Argv is the program and its arguments, and Variables all of its environment variables, as NAME=VALUE.
	Argv, Variables []string

	// Timeout is how long one answer may take.
	Timeout time.Duration

	// Space need not have Obs. Costs is how many each step has.
	Space Space
	Costs int

	// Ask, if set, replies to a line with the key `ask`, of which the program may send any number before an answer. The
	// time that it takes is not the program's.
	Ask func(line []byte) (reply []byte, err error)
}

// Process is an [Env] that speaks JSON lines to a program.
type Process struct {
	command Command
	cmd     *exec.Cmd

	in, out *os.File
	lines   *bufio.Scanner
	stderr  tail
	ended   chan struct{}

	request []byte
	parser  parser
	answers int
}

// Start runs the program in a process group of its own. The caller must Close the result.
func (c Command) Start(ctx context.Context) (*Process, error) {
	stdin, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()

	out, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	defer stdout.Close()

	p := &Process{command: c, in: in, out: out, lines: bufio.NewScanner(out), ended: make(chan struct{})}
	p.parser = parser{space: c.Space, costs: c.Costs}
	p.lines.Buffer(nil, mostLineBytes)

	p.cmd = exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr, p.cmd.Env = stdin, stdout, &p.stderr, c.Variables
	p.cmd.WaitDelay = grace
	program.LeadGroup(p.cmd)

	if err := p.cmd.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the environment: %w", err), in.Close(), out.Close())
	}

	// What it started may hold its output open, and would keep a read waiting.
	go func() {
		_ = p.cmd.Wait()
		_ = p.cmd.Cancel()

		close(p.ended)
	}()

	return p, nil
}

// Close ends the program's input, and soon after that its process group. It may be called again.
func (p *Process) Close() {
	p.in.Close()

	select {
	case <-p.ended:
	case <-time.After(grace):
		_ = p.cmd.Cancel()

		<-p.ended
	}

	p.out.Close()
}

// Reset implements [Env].
func (p *Process) Reset(seed int64) (Outcome, error) {
	p.request = fmt.Appendf(p.request[:0], "{\"reset\": %d}\n", seed)

	return p.exchange(true)
}

// Step implements [Env].
func (p *Process) Step(action []float32) (Outcome, error) {
	if continuous := p.command.Space.Continuous; continuous && p.parser.packed {
		p.request = p.parser.packer.appendAction(p.request[:0], action)
	} else {
		p.request = appendAction(p.request[:0], action, continuous)
	}

	return p.exchange(false)
}

func (p *Process) exchange(resets bool) (Outcome, error) {
	p.answers++

	for deadline := time.Now().Add(p.command.Timeout); ; {
		line, err := p.ask(deadline)
		if err != nil {
			return p.failToRead(err)
		}

		outcome, err := p.parser.parse(line, resets)
		if err == nil {
			return outcome, nil
		} else if !errors.Is(err, errAsks) || p.command.Ask == nil {
			return p.fail("gave a wrong answer to request %d: %v", p.answers, err)
		}

		began := time.Now()

		reply, err := p.command.Ask(line)
		if err != nil {
			return Outcome{}, fmt.Errorf("at request %d to the environment: %w", p.answers, err)
		}

		p.request, deadline = append(append(p.request[:0], reply...), '\n'), deadline.Add(time.Since(began))
	}
}

func (p *Process) failToRead(err error) (Outcome, error) {
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return p.fail("gave no answer to request %d within %s; it must flush each line, or needs a longer `timeout`",
			p.answers, p.command.Timeout)
	case errors.Is(err, bufio.ErrTooLong):
		return p.fail("answered request %d with a line of more than %d MiB", p.answers, mostLineBytes>>20)
	default:
		p.Close()

		return p.fail("ended before it answered request %d (%s)", p.answers, p.cmd.ProcessState)
	}
}

func (p *Process) ask(deadline time.Time) ([]byte, error) {
	if err := errors.Join(p.in.SetDeadline(deadline), p.out.SetDeadline(deadline)); err != nil {
		return nil, err
	}

	if _, err := p.in.Write(p.request); err != nil {
		return nil, err
	}

	if scanned := p.lines.Scan(); scanned || p.lines.Err() != nil {
		return p.lines.Bytes(), p.lines.Err()
	}

	return nil, io.EOF
}

// fail ends the program, and says what it did and what its last words were.
func (p *Process) fail(format string, args ...any) (Outcome, error) {
	p.Close()

	message := "the environment " + fmt.Sprintf(format, args...)
	if said := strings.TrimSpace(strings.ToValidUTF8(string(p.stderr), "")); said != "" {
		message += ". Its standard error ends with:\n" + said
	}

	return Outcome{}, errors.New(message)
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(more []byte) (int, error) {
	*t = append(*t, more...)
	*t = (*t)[max(0, len(*t)-tailBytes):]

	return len(more), nil
}
