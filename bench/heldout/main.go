// Heldout measures recall on the runs of a benchmark that tried each task several times, such as tau-bench's.
// Each trial is held out in turn, and the others are the memory. docs/cases.md has the current figures.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"

	"github.com/rowmill/rowmill/internal/privacy"
	"github.com/rowmill/rowmill/internal/recall"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/transcript"
)

func main() {
	path := flag.String("runs", "", "a JSON array of runs, each with a task_id, a trial and a reward")
	embedded := flag.String("vectors", "", "a JSON object with the embedding of each task's text, if any")
	flag.Parse()

	if err := measure(context.Background(), *path, *embedded); err != nil {
		fmt.Fprintln(os.Stderr, "heldout:", err)
		os.Exit(1)
	}
}

func measure(ctx context.Context, path, embedded string) error {
	if path == "" {
		return errors.New("-runs is missing")
	}

	trials, err := readTrials(path)
	if err != nil {
		return err
	}

	if embedded != "" {
		if err := addVectors(trials, embedded); err != nil {
			return err
		}
	}

	var all []result

	for _, trial := range slices.Sorted(maps.Keys(trials)) {
		results, err := holdOut(ctx, trials, trial)
		if err != nil {
			return err
		}

		printFinding(fmt.Sprint("trial ", trial), results)
		all = append(all, results...)
	}

	printFinding("all", all)
	printTelling(all)

	return nil
}

func addVectors(trials map[int64][]*recall.Case, path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}

	var vectors map[string][]float64
	if err := json.Unmarshal(text, &vectors); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}

	for _, cases := range trials {
		for _, c := range cases {
			if c.Vector = vectors[c.Text]; c.Vector == nil {
				return fmt.Errorf("%s has no vector for the text of run %s", path, c.ID)
			}
		}
	}

	return nil
}

// readTrials returns the cases of each trial, as read_chats and cases would make them.
func readTrials(path string) (map[int64][]*recall.Case, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}

	var records []json.RawMessage
	if err := json.Unmarshal(text, &records); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}

	trials := map[int64][]*recall.Case{}

	for i, record := range records {
		read, err := new(transcript.Reader).Read(record)
		if err == nil {
			err = read[0].Err
		}

		if err != nil {
			return nil, fmt.Errorf("%s: run %d: %w", path, i+1, err)
		}

		t := read[0].Trajectory(strconv.Itoa(i+1), privacy.New(nil, trajectory.FullContent))
		if t.Trial == nil || t.TaskID == "" {
			return nil, fmt.Errorf("%s: run %d has no task_id or no trial", path, i+1)
		}

		trials[*t.Trial] = append(trials[*t.Trial], recall.CaseOf(t))
	}

	if len(trials) < 2 {
		return nil, fmt.Errorf("%s has fewer than two trials", path)
	}

	return trials, nil
}
