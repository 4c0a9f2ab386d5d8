package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/rowmill/rowmill/bench/internal/timed"
)

const (
	wideEnv   = "wide_env:Wide"
	wideSteps = 10_240

	// usualKL is the default target_kl, and 0 runs every epoch.
	usualKL = 0.01

	ppoSpecFile = "ppo.json"
	peerPolicy  = outFolder + "/policy.safetensors"
)

// The ways to reach an environment: in the learner's own process, or through the bridge.
const (
	inProcess = "none"
	packed    = "packed"
	asText    = "text"
)

// training is what both sides are told. All else is Rowmill's defaults.
type training struct {
	env, link string
	steps     int
	targetKL  float64
	seed      int
}

// learner is one way to train, and what its rounds took.
type learner struct {
	training

	// threads is PyTorch's, and 0 stands for Rowmill.
	threads int

	cost
	learning    []time.Duration
	minibatches int
}

// measurePPO holds Rowmill's whole command against only the time inside Stable-Baselines3's learn.
func (b *bench) measurePPO() error {
	if err := b.copyPrograms(); err != nil {
		return err
	}

	wide := func(link string, targetKL float64) *learner {
		return &learner{training: training{wideEnv, link, wideSteps, targetKL, int(b.seed)}}
	}

	ours, theirs, stopping := wide(packed, 0), wide(inProcess, 0), wide(packed, usualKL)
	pairs := [][2]*learner{
		{ours, theirs},
		{ours, wide(packed, 0)},
		{stopping, wide(inProcess, usualKL)},
		{stopping, wide(packed, usualKL)},
		{wide(asText, 0), wide(asText, 0)},
	}

	for _, pair := range pairs {
		if err := b.chooseThreads(pair[1]); err != nil {
			return err
		}
	}

	if err := b.takeTurns(pairs); err != nil {
		return err
	}

	fmt.Printf("%d steps of 778 observations and 768 actions, on %d cores; medians of %d rounds, but one as text\n\n",
		wideSteps, runtime.GOMAXPROCS(0), b.rounds)

	err := reportPPO(pairs)
	if ours.minibatches != theirs.minibatches {
		err = errors.New("the two sides have not made the same number of gradient steps")
	}

	return err
}

// takeTurns runs each learner once a round. Text is too slow for more than one.
func (b *bench) takeTurns(pairs [][2]*learner) error {
	for round := range b.rounds {
		for _, pair := range pairs {
			for _, l := range pair {
				if len(l.learning) > round || l.link == asText && round > 0 {
					continue
				}

				if err := b.learn(l); err != nil {
					return err
				}
			}
		}
	}

	return nil
}

func reportPPO(pairs [][2]*learner) error {
	out := newTable("ROWMILL / STABLE-BASELINES3\tTARGET KL\tGRADIENT STEPS\tSECONDS\tSTEPS A SECOND\t" +
		"PEER'S THREADS\tPEER WITH IMPORTS\tCPU SECONDS\tRESULT\tTARGET")
	links := map[string]string{inProcess: "in process", packed: "bridge, packed", asText: "bridge, text"}

	for i, pair := range pairs {
		ours, theirs := pair[0], pair[1]
		r := ratio{above: timed.Median(theirs.learning), below: timed.Median(ours.learning), target: 3}
		a, b := r.below.Seconds(), r.above.Seconds()

		result := fmt.Sprintf("%.2f×\t", b/a)
		if i == 0 {
			result = r.verdict()
		}

		fmt.Fprintf(out, "%s / %s\t%g\t%d / %d\t%.2f / %.2f\t%.0f / %.0f\t%d\t%.2f\t%.2f / %.2f\t%s\n",
			links[ours.link], links[theirs.link], ours.targetKL, ours.minibatches, theirs.minibatches, a, b,
			wideSteps/a, wideSteps/b, theirs.threads, timed.Median(theirs.wall).Seconds(),
			timed.Median(ours.cpu).Seconds(), timed.Median(theirs.cpu).Seconds(), result)
	}

	fmt.Fprintln(out)

	return out.Flush()
}

// copyPrograms puts the bridge, as the binary writes it, beside the programs of the benchmark.
func (b *bench) copyPrograms() error {
	if _, err := os.Stat(filepath.Join(b.folder, "gym_bridge.py")); err != nil {
		if _, err := output(b.folder, b.rowmill, "init", "gymnasium"); err != nil {
			return err
		}
	}

	for _, name := range []string{"wide_env.py", "with_sb3.py"} {
		text, err := os.ReadFile(filepath.Join("bench", name))
		if err != nil {
			return err
		}

		if err := os.WriteFile(filepath.Join(b.folder, name), text, 0o666); err != nil {
			return err
		}
	}

	return nil
}

// chooseThreads makes a learner the peer, with the fastest of 1, 2, 4 and so on in a trial of two updates.
func (b *bench) chooseThreads(peer *learner) error {
	var best time.Duration

	for threads := 1; threads <= runtime.GOMAXPROCS(0); threads *= 2 {
		trial := &learner{training: peer.training, threads: threads}
		trial.steps = 4096

		if err := b.learn(trial); err != nil {
			return err
		}

		if threads == 1 || trial.learning[0] < best {
			best, peer.threads = trial.learning[0], threads
		}
	}

	return nil
}

func (b *bench) learn(l *learner) error {
	if l.threads == 0 {
		return b.learnWithRowmill(l)
	}

	var (
		printed bytes.Buffer
		result  struct {
			Seconds     float64
			Minibatches int
		}
	)

	command := exec.Command(b.python, "with_sb3.py", "learn", "--env", l.env, "--link", l.link, "--policy", peerPolicy,
		"--steps", strconv.Itoa(l.steps), "--target-kl", fmt.Sprint(l.targetKL), "--threads", strconv.Itoa(l.threads),
		"--seed", strconv.Itoa(l.seed))
	command.Stdout = &printed

	if err := l.run(b.folder, command); err != nil {
		return err
	}

	err := json.Unmarshal(printed.Bytes(), &result)
	l.learning, l.minibatches = append(l.learning, time.Duration(result.Seconds*1e9)), result.Minibatches

	return err
}

func (b *bench) learnWithRowmill(l *learner) error {
	type object = map[string]any

	bridge := []string{b.python, "gym_bridge.py", l.env}
	if l.link == packed {
		bridge = append(bridge, "--packed")
	}

	with := object{
		"name": "policy", "env": object{"command": bridge}, "total_steps": l.steps, "target_kl": l.targetKL,
		"seed": l.seed,
	}

	if l.env == wideEnv {
		with["action_size"] = 768
	} else {
		with["actions"] = 2
	}

	spec, err := json.Marshal(object{"name": "bench", "steps": []object{{"uses": "safe_ppo", "with": with}}})
	if err = errors.Join(err, os.WriteFile(filepath.Join(b.folder, ppoSpecFile), spec, 0o666)); err != nil {
		return err
	}

	if err := l.run(b.folder, exec.Command(b.rowmill, "run", ppoSpecFile, "--lake", outFolder)); err != nil {
		return err
	}

	l.learning = l.wall

	printed, err := output(b.folder, b.rowmill, "sql", "--lake", outFolder, "--format", "jsonl",
		"SELECT sum(minibatches)::BIGINT AS minibatches FROM policy_curves")
	if err != nil {
		return err
	}

	_, err = fmt.Sscanf(string(printed), `{"minibatches":%d}`, &l.minibatches)

	return err
}
