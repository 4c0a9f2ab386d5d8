package appraise

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/offpolicy"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/sinks/internal/output"
)

const (
	rewardKind = "reward"
	costKind   = "cost"
)

// findings is a report with its verdicts.
type findings struct {
	*offpolicy.Report

	policy, weights string
	signals         []signal

	// doubt is the reason of every verdict, if they have one in common.
	doubt string
}

// signal is the reward or a cost. The limit of the reward is on its gain over the logger.
type signal struct {
	offpolicy.Estimate
	offpolicy.Judgement

	kind, name string
	limit      float64
}

func (f *findings) judge(r *policy.Record, gain float64, estimated bool) {
	f.signals = []signal{{f.Reward, f.JudgeReward(gain), rewardKind, rewardKind, gain}}

	for k, limit := range r.Limits {
		f.signals = append(f.signals, signal{f.Costs[k], f.JudgeCost(k, limit), costKind, r.CostNames[k], limit})
	}

	if f.doubt = f.Doubt(); !estimated {
		return
	}

	const guessed = "the log-probabilities were estimated, not logged, and no interval allows for that"

	f.doubt = strings.TrimSuffix(guessed+"; also, "+f.doubt, "; also, ")
	for i := range f.signals {
		f.signals[i].Judgement = offpolicy.Judgement{Verdict: offpolicy.Inconclusive, Reason: f.doubt}
	}
}

// verdict is the worst of them.
func (f *findings) verdict() string {
	for _, verdict := range []string{offpolicy.Fail, offpolicy.Inconclusive} {
		if slices.ContainsFunc(f.signals, func(s signal) bool { return s.Verdict == verdict }) {
			return verdict
		}
	}

	return offpolicy.Pass
}

func (f *findings) evidence() string {
	return fmt.Sprintf("%s held-out tasks, worth about %s of its own",
		humanize.Comma(int64(f.Tasks)), humanize.Comma(int64(f.Effective)))
}

// summary is one line, which a run shows also if it has used the step's work again.
func (f *findings) summary() string {
	if f.doubt != "" {
		return fmt.Sprintf("Verdict on %s: inconclusive, as %s.", f.policy, f.doubt)
	}

	each := make([]string, len(f.signals))

	for i, s := range f.signals {
		against := fmt.Sprintf("a limit of %g", s.limit)
		if s.kind == rewardKind {
			against = fmt.Sprintf("the logger's %.4g", s.Logged)
		}

		each[i] = fmt.Sprintf("%s %.4g (%.4g to %.4g) against %s, %s", s.name, s.Value, s.Low, s.High, against, s.Verdict)
	}

	return fmt.Sprintf("Verdict on %s: %s. By %s: %s.", f.policy, f.verdict(), f.evidence(), strings.Join(each, "; "))
}

func (f *findings) table() string {
	var text strings.Builder

	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%s on %s:\n", f.policy, f.evidence())
	fmt.Fprint(w, "signal\testimate\t95% interval\tlogger\tlimit\tverdict")

	for _, s := range f.signals {
		limit := fmt.Sprint(s.limit)
		if s.kind == rewardKind {
			limit = ""
		}

		fmt.Fprintf(w, "\n%s\t%.4g\t%.4g to %.4g\t%.4g\t%s\t%s", s.name, s.Value, s.Low, s.High, s.Logged, limit, s.Verdict)

		if f.doubt == "" {
			fmt.Fprint(w, ": ", s.Reason)
		}
	}

	if f.doubt != "" {
		fmt.Fprintf(w, "\nDo not rely on these figures: %s.", f.doubt)
	}

	_ = w.Flush() // a builder takes any text

	return text.String()
}

func schema() *arrow.Schema {
	var fields []arrow.Field

	add := func(t arrow.DataType, names ...string) {
		for _, name := range names {
			fields = append(fields, columns.Field(name, t))
		}
	}

	add(arrow.BinaryTypes.String, "kind", "name", "verdict")
	add(arrow.PrimitiveTypes.Float64, "estimate", "low", "high", "threshold", "ips", "snips", "logged", "difference",
		"difference_low", "difference_high", "unseen_bound", "effective_tasks", "mean_weight")
	add(arrow.PrimitiveTypes.Int64, "tasks", "episodes")
	add(arrow.BinaryTypes.String, "reason", "policy", "weights_sha256")

	return arrow.NewSchema(fields, nil)
}

func (f *findings) cells() (rows []output.Cells) {
	for _, s := range f.signals {
		row := output.Cells{
			"kind": s.kind, "name": s.name, "verdict": s.Verdict, "reason": s.Reason, "threshold": s.limit,
			"estimate": s.Value, "low": s.Low, "high": s.High, "logged": s.Logged,
			"difference": s.Difference.Value, "difference_low": s.Difference.Low, "difference_high": s.Difference.High,
			"unseen_bound": f.Blind, "effective_tasks": f.Effective, "mean_weight": f.MeanWeight,
			"tasks": f.Tasks, "episodes": f.Episodes, "policy": f.policy, "weights_sha256": f.weights,
		}

		for name, value := range map[string]float64{"ips": s.IPS, "snips": s.SNIPS} {
			if !math.IsNaN(value) && !math.IsInf(value, 0) {
				row[name] = value
			}
		}

		rows = append(rows, row)
	}

	return rows
}
