package safeppo

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/ppo"
)

// reporter returns the function that logs some of the points, and always the first and the last. It is nil for none.
func (t *trainer) reporter(out dag.Fitted, costNames []string) func(ppo.Point) {
	const usualOnLogs = 10

	interval, began := 1, time.Now()

	if t.LogInterval != nil {
		interval = *t.LogInterval
	} else if t.Env == nil {
		interval = usualOnLogs
	}

	if interval == 0 {
		return nil
	}

	return func(p ppo.Point) {
		if p.Updates%interval == 0 || p.Update == nil {
			out.Log(logOf(p, costNames, t.Env != nil, time.Since(began)).String())
		}
	}
}

// board is names and values under headings, laid out as Stable-Baselines3 does.
type board [][2]string

func (b *board) heading(name string)    { *b = append(*b, [2]string{name + "/", ""}) }
func (b *board) add(name, value string) { *b = append(*b, [2]string{"   " + name, value}) }

func logOf(p ppo.Point, costNames []string, online bool, elapsed time.Duration) (b board) {
	if online {
		b.heading("rollout")
	} else {
		b.heading("estimate")
	}

	b.add("ep_len_mean", figure(p.Length))
	b.add("ep_rew_mean", figure(p.Return))

	if len(costNames) > 0 {
		b.heading("cost")
	}

	for k, name := range costNames {
		b.add(name, fmt.Sprintf("%s (limit %s)", figure(p.Costs[k]), figure(p.Limits[k])))
	}

	if b.heading("time"); online {
		b.add("fps", fmt.Sprintf("%.0f", float64(p.Steps)/elapsed.Seconds()))
	}

	b.add("iterations", strconv.Itoa(p.Updates))
	b.add("time_elapsed", fmt.Sprintf("%.0f", elapsed.Seconds()))
	b.add("total_timesteps", strconv.Itoa(p.Steps))

	if p.Update != nil {
		b.train(p.Update, costNames)
	}

	return b
}

func (b *board) train(u *ppo.Update, costNames []string) {
	b.heading("train")
	b.add("approx_kl", figure(u.KL))
	b.add("clip_fraction", figure(u.ClipFraction))
	b.add("entropy_loss", figure(-u.Entropy))
	b.add("learning_rate", figure(u.LearningRate))
	b.add("minibatches", strconv.Itoa(u.Minibatches))

	if u.Multipliers == nil {
		b.add("penalty", figure(u.Penalty))
	}

	for k, multiplier := range u.Multipliers {
		b.add("lambda_"+costNames[k], figure(multiplier))
	}

	b.add("policy_gradient_loss", figure(u.PolicyLoss))
	b.add("value_loss", figure(u.ValueLoss))
}

func (b board) String() string {
	var names, values int
	for _, line := range b {
		names, values = max(names, utf8.RuneCountInString(line[0])), max(values, len(line[1]))
	}

	rule := strings.Repeat("-", names+values+len("|  |  |"))
	lines := []string{rule}

	for _, line := range b {
		lines = append(lines, fmt.Sprintf("| %-*s | %-*s |", names, line[0], values, line[1]))
	}

	return strings.Join(append(lines, rule), "\n")
}
