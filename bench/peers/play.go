package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/rowmill/rowmill/bench/internal/timed"
)

// Outcome is what came of one contest.
type Outcome struct {
	Contest  string    `json:"contest"`
	Input    string    `json:"input"`
	Rounds   int       `json:"rounds"`
	Sides    []Result  `json:"sides"`
	Verdicts []Verdict `json:"verdicts"`
}

// Result is the median times of a side's rounds, the most memory that any of them took, and the last one's findings.
type Result struct {
	Name       string  `json:"name"`
	Seconds    float64 `json:"seconds"`
	CPUSeconds float64 `json:"cpu_seconds"`
	PeakBytes  int64   `json:"peak_bytes"`

	findings
}

// play has the sides of a contest take turns, so that a slow spell of the machine falls on all of them.
func (a *arena) play(c contest) (Outcome, error) {
	progress("%s: writing the input", c.name)

	m, err := c.prepare(a)
	if err != nil {
		return Outcome{}, err
	}

	outcome := Outcome{Contest: c.name, Input: m.input, Rounds: a.rounds}
	if m.once {
		outcome.Rounds = 1
	}

	rounds := map[*side][]Result{}

	for round := range outcome.Rounds {
		for _, s := range m.sides {
			result, err := a.turn(s)
			if err != nil {
				return Outcome{}, fmt.Errorf("%s: %w", s.name, err)
			}

			progress("%s, round %d: %s took %.2f s", c.name, round+1, s.name, result.Seconds)
			rounds[s] = append(rounds[s], result)
		}
	}

	for _, s := range m.sides {
		s.result = summarize(rounds[s])
		outcome.Sides = append(outcome.Sides, s.result)
	}

	for _, verdict := range m.claims {
		outcome.Verdicts = append(outcome.Verdicts, verdict())
	}

	return outcome, nil
}

// turn runs a side once, and checks what it made.
func (a *arena) turn(s *side) (Result, error) {
	out := a.path(outFolder)
	if err := errors.Join(os.RemoveAll(out), os.Mkdir(out, 0o777), a.warm(s)); err != nil {
		return Result{}, err
	}

	syscall.Sync() // so that no side pays for writing out the files of another

	var printed bytes.Buffer

	command := a.command(s.command)
	command.Stdout = &printed

	cost, err := timed.Run(command)
	if err != nil {
		return Result{}, err
	}

	result := Result{Name: s.name, Seconds: cost.Wall.Seconds(), CPUSeconds: cost.CPU.Seconds(), PeakBytes: cost.Memory}

	if s.selfTimed {
		if result.Seconds, result.CPUSeconds, err = ownTimes(printed.Bytes()); err != nil {
			return Result{}, err
		}
	}

	result.findings, err = s.check(printed.Bytes())

	return result, err
}

// lastLine returns the end of a command's output, after whatever a peer has logged.
func lastLine(printed []byte) []byte {
	printed = bytes.TrimSpace(printed)

	return printed[bytes.LastIndexByte(printed, '\n')+1:]
}

func ownTimes(printed []byte) (wall, cpu float64, err error) {
	var own Result

	if err := json.Unmarshal(lastLine(printed), &own); err != nil || own.Seconds <= 0 || own.CPUSeconds <= 0 {
		return 0, 0, fmt.Errorf("its last line does not give seconds and cpu_seconds: %q", lastLine(printed))
	}

	return own.Seconds, own.CPUSeconds, nil
}

func summarize(rounds []Result) Result {
	var walls, cpus []float64

	summary := rounds[len(rounds)-1]

	for _, r := range rounds {
		walls, cpus = append(walls, r.Seconds), append(cpus, r.CPUSeconds)
		summary.PeakBytes = max(summary.PeakBytes, r.PeakBytes)
	}

	summary.Seconds, summary.CPUSeconds = timed.Median(walls), timed.Median(cpus)

	return summary
}
