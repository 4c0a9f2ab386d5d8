// Package ppo trains small decision policies by proximal policy optimization, under limits on their costs.
//
// [Online] learns from an [Env], and [Logged] from the [Rollouts] of another policy. Both run on one goroutine, and
// the same seed and input give the same bits on processors of one kind.
package ppo

import (
	"errors"
	"math/rand/v2"
)

// Config says how to train. The settings that Stable-Baselines3 has mean what they do there.
type Config struct {
	// LearningRate is the rate at the start. It falls in a line to 0, unless it is a ConstantRate.
	LearningRate float64
	ConstantRate bool

	NSteps, BatchSize, NEpochs int
	Gamma, GAELambda           float64
	ClipRange, EntCoef, VFCoef float64
	MaxGradNorm                float64

	// TargetKL ends an update early. Zero means never.
	TargetKL float64

	// Rounds is the number of updates on logged rollouts.
	Rounds int

	// Limits has the most that each cost may be, as a mean over steps.
	Limits []float64

	// Schedule has limits that tighten. Its last stage has most of the training.
	// A stage of one number stands for all costs.
	Schedule [][]float64

	// PenaltyCoef weighs the squared excess cost of an episode. If Lagrangian is set, multipliers take the penalty's
	// place, and move by MultiplierRate times that excess.
	PenaltyCoef    float64
	Lagrangian     bool
	MultiplierRate float64

	Seed int64

	// Start, if set, is the policy to go on from. It is not changed.
	Start *Policy

	// Report, if set, is given each point of the curves as soon as it is known.
	Report func(Point)
}

// Defaults returns the usual settings, with no limits.
func Defaults() Config {
	return Config{
		LearningRate: 3e-4, NSteps: 2048, BatchSize: 64, NEpochs: 10, Gamma: 0.99, GAELambda: 0.95, ClipRange: 0.2,
		EntCoef: 0.01, VFCoef: 0.5, MaxGradNorm: 0.5, TargetKL: 0.01, Rounds: 40, PenaltyCoef: 20, MultiplierRate: 1,
	}
}

// looseShare is how much of a training goes to the stages before a schedule's last. A policy that has had longer
// hardly takes the safe actions any more, and so does not find its way back to them.
const looseShare = 0.2

// limitsAt returns the limits that hold when a share of the training, less than 1, is done.
func (c *Config) limitsAt(done float64) []float64 {
	if len(c.Schedule) == 0 {
		return c.Limits
	}

	last := len(c.Schedule) - 1
	stage, limits := c.Schedule[min(int(done/looseShare*float64(last)), last)], make([]float64, len(c.Limits))
	for k, limit := range c.Limits {
		limits[k] = max(limit, stage[k%len(stage)])
	}

	return limits
}

func (c *Config) rateAt(done float64) float64 {
	if c.ConstantRate {
		return c.LearningRate
	}

	return c.LearningRate * (1 - done)
}

func (c *Config) random() *rand.Rand {
	return rand.New(rand.NewPCG(uint64(c.Seed), 0))
}

// Point is how a policy did, and what the update that followed made of that.
type Point struct {
	// Updates counts those that the policy has had, and Steps the steps that were collected or logged.
	Updates, Steps int

	// Return and Length are means over episodes. From logs they are estimates, and the return is discounted.
	Return, Length float64

	// Costs are means over steps, and Limits those that were in force.
	Costs, Limits []float64

	// Update is nil in the last point, which is that of the trained policy.
	Update *Update
}

// Update sums up the gradient steps on one set of advantages. Its losses are means over them.
type Update struct {
	Minibatches  int
	StoppedEarly bool
	LearningRate float64

	PolicyLoss, ValueLoss, Penalty, Entropy, KL, ClipFraction float64

	// Multipliers is nil unless the training is Lagrangian.
	Multipliers []float64
}

// Result is a trained policy, with the curves that led to it.
type Result struct {
	Policy *Policy
	Curves []Point

	// Coverage is the mean of the capped importance weights. It is near 1 if the logs have the actions that the policy
	// takes. Effective is the number of the policy's own steps that the last point is worth.
	Coverage, Effective float64

	// Astray says that the last estimate of some cost was impossible, and that the point has a cruder one.
	Astray bool

	// From logs, these are the discounted returns of their worst and best episodes, or infinite if one was cut off.
	WorstReturn, BestReturn float64

	// From an environment, Episodes is how many ended while the last point was measured, and MostCosts has the most that
	// each of its costs can truly be, at 95% confidence.
	Episodes  int
	MostCosts []float64
}

func (r *Result) record(c *Config, point Point) {
	if r.Curves = append(r.Curves, point); c.Report != nil {
		c.Report(point)
	}
}

// ErrDiverged says that the numbers of a training are no longer finite.
var ErrDiverged = errors.New("the training has diverged; scale down `obs`, `reward` and `costs`, or the learning rate")
