package main

import (
	"bytes"
	"fmt"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/rowmill/rowmill/bench/internal/timed"
)

const (
	cartPole      = "CartPole-v1"
	cartPoleSteps = 30_720
	cartPoleSeeds = 5
)

// measureCartPole compares what the two sides learn. One program plays the final policies of both.
func (b *bench) measureCartPole() error {
	if err := b.copyPrograms(); err != nil {
		return err
	}

	fmt.Printf("%s after %d steps; mean return of 100 episodes, of at most 500\n\n", cartPole, cartPoleSteps)

	out := newTable("LEARNER\tBY SEED\tMEAN\tSTANDARD ERROR\tGRADIENT STEPS\tSECONDS")

	for threads, name := range []string{"Rowmill", "Stable-Baselines3"} {
		l := &learner{training: training{cartPole, packed, cartPoleSteps, usualKL, int(b.seed)}, threads: threads}
		if threads > 0 {
			l.link = inProcess
		}

		returns, minibatches := make([]float64, cartPoleSeeds), 0

		for i := range returns {
			var err error
			if returns[i], err = b.learnAndPlay(l); err != nil {
				return err
			}

			l.seed, minibatches = l.seed+1, minibatches+l.minibatches
		}

		mean, deviation := stat.MeanStdDev(returns, nil)
		fmt.Fprintf(out, "%s\t%.0f\t%.1f\t%.1f\t%d\t%.2f\n", name, returns, mean, stat.StdErr(deviation, cartPoleSeeds),
			minibatches/cartPoleSeeds, timed.Median(l.learning).Seconds())
	}

	fmt.Fprintln(out)

	return out.Flush()
}

func (b *bench) learnAndPlay(l *learner) (meanReturn float64, err error) {
	if err := b.learn(l); err != nil {
		return 0, err
	}

	policy := peerPolicy

	if l.threads == 0 {
		const pulled = outFolder + "/pulled"

		policy = pulled + "/policy.safetensors"
		if _, err := output(b.folder, b.rowmill, "dataset", "pull", "policy", pulled, "--lake", outFolder); err != nil {
			return 0, err
		}
	}

	printed, err := output(b.folder, b.python, "with_sb3.py", "judge", "--env", l.env, "--policy", policy)
	if err != nil {
		return 0, err
	}

	return strconv.ParseFloat(string(bytes.TrimSpace(printed)), 64)
}
