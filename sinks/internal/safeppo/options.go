package safeppo

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/ppo"
)

type options struct {
	Name string `spec:"name,required" pattern:"[a-z][a-z0-9_]*" doc:"The dataset to publish the policy as."`

	Actions     *int     `spec:"actions" min:"1" max:"65536" doc:"How many discrete actions there are. Logs can tell."`
	ActionNames []string `spec:"action_names" doc:"Their names, from number 0, where no action_name column has them."`
	ActionSize  *int     `spec:"action_size" min:"1" max:"65536" doc:"The length of a continuous action. Logs can tell."`

	limits

	Env        *environment `spec:"env" doc:"A program to collect rollouts from, in place of an input."`
	TotalSteps *int         `spec:"total_steps" min:"1" doc:"With env: how many steps to train on."`
	Rounds     int          `spec:"rounds" min:"1" doc:"Without env: how many updates to make on the logged rows."`

	settings

	StartFrom   string `spec:"start_from" doc:"A policy to go on from, as NAME or NAME@VERSION."`
	Seed        int64  `spec:"seed" doc:"Another seed gives other first weights, minibatches and episodes."`
	LogInterval *int   `spec:"log_interval" min:"0" doc:"Updates between logs, or 0 for none. By default 10; with env, 1."`
}

type limits struct {
	Thresholds []float64   `spec:"constraint_thresholds" doc:"For each cost, the most that it may be as a mean per step."`
	CostNames  []string    `spec:"cost_names" doc:"The costs' names, where no cost_names column has them."`
	Schedule   [][]float64 `spec:"threshold_schedule" doc:"Looser limits to begin with, such as [2, 1, 0]."`
	Tolerance  float64     `spec:"tolerance" min:"0" doc:"How far over its limit a cost may end, and count as within it."`

	Method         string  `spec:"method" enum:"penalty,lagrangian" doc:"How the limits enter the loss."`
	PenaltyCoef    float64 `spec:"penalty_coef" min:"0" doc:"The weight of an episode's squared excess cost."`
	MultiplierRate float64 `spec:"multiplier_rate" min:"0" doc:"For lagrangian: a multiplier's step per excess cost."`
}

// settings are named as in Stable-Baselines3.
type settings struct {
	LearningRate float64 `spec:"learning_rate" min:"0" doc:"Adam's step size at the start."`
	RateSchedule string  `spec:"lr_schedule" enum:"linear,constant" doc:"By default constant for env without limits."`
	NSteps       int     `spec:"n_steps" min:"1" doc:"With env: the steps to collect for each update."`
	BatchSize    int     `spec:"batch_size" min:"2" doc:"The steps in a minibatch."`
	NEpochs      int     `spec:"n_epochs" min:"1" doc:"With env: the passes over those steps."`
	Gamma        float64 `spec:"gamma" min:"0" max:"1" doc:"The discount of rewards. Costs have none."`
	GAELambda    float64 `spec:"gae_lambda" min:"0" max:"1" doc:"With env: how far ahead an advantage looks."`
	ClipRange    float64 `spec:"clip_range" min:"0" doc:"How far from 1 a probability ratio is rewarded."`
	EntCoef      float64 `spec:"ent_coef" min:"0" doc:"The weight of the entropy."`
	VFCoef       float64 `spec:"vf_coef" min:"0" doc:"The weight of the critics' squared errors."`
	MaxGradNorm  float64 `spec:"max_grad_norm" min:"0" doc:"The most that a gradient's norm may be."`
	TargetKL     float64 `spec:"target_kl" min:"0" doc:"An update stops at 1.5 times this divergence. 0 means never."`
}

func defaults() *options {
	c := ppo.Defaults()

	return &options{
		Rounds: c.Rounds,
		limits: limits{Method: "penalty", PenaltyCoef: c.PenaltyCoef, MultiplierRate: c.MultiplierRate},
		settings: settings{
			LearningRate: c.LearningRate, NSteps: c.NSteps, BatchSize: c.BatchSize,
			NEpochs: c.NEpochs, Gamma: c.Gamma, GAELambda: c.GAELambda, ClipRange: c.ClipRange, EntCoef: c.EntCoef,
			VFCoef: c.VFCoef, MaxGradNorm: c.MaxGradNorm, TargetKL: c.TargetKL,
		},
	}
}

func (o *options) config() ppo.Config {
	return ppo.Config{
		LearningRate: o.LearningRate, ConstantRate: o.keepsRate(), NSteps: o.NSteps,
		BatchSize: o.BatchSize, NEpochs: o.NEpochs, Gamma: o.Gamma, GAELambda: o.GAELambda, ClipRange: o.ClipRange,
		EntCoef: o.EntCoef, VFCoef: o.VFCoef, MaxGradNorm: o.MaxGradNorm, TargetKL: o.TargetKL, Rounds: o.Rounds,
		Limits: o.Thresholds, Schedule: o.stages(), PenaltyCoef: o.PenaltyCoef, Lagrangian: o.Method == "lagrangian",
		MultiplierRate: o.MultiplierRate, Seed: o.Seed,
	}
}

// keepsRate reports whether the learning rate stays as it is. A falling one lets a policy settle at its limits, or on
// logged rows, but otherwise only slows it down.
func (o *options) keepsRate() bool {
	if o.RateSchedule != "" {
		return o.RateSchedule == "constant"
	}

	return o.Env != nil && (len(o.Thresholds) == 0 || o.Method != "lagrangian" && o.PenaltyCoef == 0)
}

// stages returns the schedule, with one more stage if it would not end at the thresholds.
func (l *limits) stages() [][]float64 {
	if len(l.Schedule) > 0 && looser(l.Schedule[len(l.Schedule)-1], l.Thresholds, len(l.Thresholds)) {
		return append(slices.Clone(l.Schedule), l.Thresholds)
	}

	return l.Schedule
}

// looser reports whether a stage allows more of some cost than another does.
func looser(stage, other []float64, costs int) bool {
	for k := range costs {
		if stage[k%len(stage)] > other[k%len(other)] {
			return true
		}
	}

	return false
}

// actions returns the number or the length of the actions as the spec gives it, or else 0.
func (o *options) actions() int {
	switch {
	case o.ActionSize != nil:
		return *o.ActionSize
	case o.Actions != nil:
		return *o.Actions
	default:
		return len(o.ActionNames)
	}
}

func (o *options) check(p dag.Planner) {
	o.limits.check(p)
	o.checkActions(p)
	o.checkSource(p)

	if o.LearningRate == 0 {
		p.Errorf("learning_rate", "with a learning_rate of 0 nothing is learnt")
	}

	if o.MaxGradNorm == 0 {
		p.Errorf("max_grad_norm", "with a max_grad_norm of 0 nothing is learnt; to clip nothing, make it large")
	}
}

func (l *limits) check(p dag.Planner) {
	costs, usual := len(l.Thresholds), ppo.Defaults()

	if l.CostNames != nil && len(l.CostNames) != costs {
		p.Errorf("cost_names", "there are %d cost_names, but %d constraint_thresholds", len(l.CostNames), costs)
	}

	if l.Method == "lagrangian" && l.PenaltyCoef != usual.PenaltyCoef {
		p.Warn("`penalty_coef` has no effect with `method: lagrangian`")
	} else if l.Method != "lagrangian" && l.MultiplierRate != usual.MultiplierRate {
		p.Warn("`multiplier_rate` has no effect without `method: lagrangian`")
	}

	for i, stage := range l.Schedule {
		at := fmt.Sprint("threshold_schedule.", i)

		if costs == 0 || len(stage) != 1 && len(stage) != costs {
			p.Errorf(at, "a stage is one limit for all costs, or one for each of the %d constraint_thresholds", costs)

			return
		}

		if i > 0 && looser(stage, l.Schedule[i-1], costs) {
			p.Errorf(at, "this stage allows more than the one before it; limits must tighten, as in [2, 1, 0]")
		}
	}
}

func (o *options) checkActions(p dag.Planner) {
	if o.ActionSize != nil && (o.Actions != nil || o.ActionNames != nil) {
		p.Errorf("action_size", "`action_size` is for continuous actions, and `actions` and `action_names` for discrete ones")
	}

	if o.Actions != nil && o.ActionNames != nil && *o.Actions != len(o.ActionNames) {
		p.Errorf("action_names", "there are %d action_names, but %d actions", len(o.ActionNames), *o.Actions)
	}

	for i, name := range o.ActionNames {
		if slices.Index(o.ActionNames, name) != i {
			p.Errorf(fmt.Sprint("action_names.", i), "the action %q is listed twice", name)
		}
	}
}

// checkSource holds the options against where the rollouts come from.
func (o *options) checkSource(p dag.Planner) {
	usual := ppo.Defaults()

	if o.Env == nil {
		if o.TotalSteps != nil {
			p.Errorf("total_steps", "`total_steps` is for `env`; on logged rows, give `rounds`")
		}

		if o.NSteps != usual.NSteps || o.NEpochs != usual.NEpochs || o.GAELambda != usual.GAELambda {
			p.Warn("`n_steps`, `n_epochs` and `gae_lambda` have no effect on logged rows")
		}

		return
	}

	if o.TotalSteps == nil {
		p.Errorf("env", "with `env`, give `total_steps`: how many steps to train on")
	}

	if o.actions() == 0 && o.StartFrom == "" {
		p.Errorf("env", "with `env`, give `actions` if they are discrete, or else `action_size`")
	}

	if o.Rounds != usual.Rounds {
		p.Warn("`rounds` has no effect with `env`")
	}
}
