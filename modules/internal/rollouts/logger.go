package rollouts

import (
	"context"
	"iter"
	"math"
	"slices"
)

const (
	folds      = 5
	mostPasses = 30
	stepSize   = 0.5
	leastGain  = 1e-3

	// inertia is the sum of squared gradients that a weight starts with. It keeps the first steps of rare features small.
	inertia = 100.0

	// smoothing is the share of probability that is spread evenly, which bounds every importance weight.
	smoothing = 0.01
)

type feature struct {
	slot  int32
	value float32
}

// example is a step. All those of an episode have one fold.
type example struct {
	features     []feature
	action, fold int
}

// logger is an estimate of the policy that acted: a logistic regression for each fold, fitted to the other folds, so
// that no step is judged by a model which has seen its episode. It is for one goroutine.
//
// Products are converted to float64 before they are added, which keeps a compiler from fusing the two.
type logger struct {
	// scales brings each slot into -1 to 1.
	scales []float64

	// weights has, for each fold, a row of one number for each action: for each slot, and then for the bias.
	weights [folds][]float64

	// probs is the result of the last predict.
	probs []float64
}

// fitLogger runs AdaGrad over the examples, in their order, for as long as that predicts the held-out folds better.
func fitLogger(ctx context.Context, examples []example, actions int) (*logger, error) {
	l := &logger{scales: scalesOf(examples), probs: make([]float64, actions)}

	var squares, best [folds][]float64

	for fold := range folds {
		l.weights[fold] = make([]float64, (len(l.scales)+1)*actions)
		squares[fold] = slices.Repeat([]float64{inertia}, len(l.weights[fold]))
	}

	for pass, loss := 0, l.loss(examples); pass < mostPasses; pass++ {
		for fold := range folds {
			if err := ctx.Err(); err != nil {
				return nil, err
			}

			best[fold] = append(best[fold][:0], l.weights[fold]...)
			l.train(fold, examples, squares[fold])
		}

		before := loss
		if loss = l.loss(examples); loss > before {
			l.weights = best
		}

		if before-loss < leastGain {
			break
		}
	}

	return l, nil
}

func scalesOf(examples []example) (scales []float64) {
	for _, e := range examples {
		for _, f := range e.features {
			for int(f.slot) >= len(scales) {
				scales = append(scales, 1)
			}

			scales[f.slot] = min(scales[f.slot], 1/math.Abs(float64(f.value)))
		}
	}

	return scales
}

// inputs yields where each of an example's rows of weights starts, and what it is multiplied by.
func (l *logger) inputs(e example) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		for _, f := range e.features {
			if slot := int(f.slot); slot < len(l.scales) && !yield(slot*len(l.probs), float64(f.value)*l.scales[slot]) {
				return
			}
		}

		yield(len(l.scales)*len(l.probs), 1)
	}
}

func (l *logger) predict(fold int, e example) {
	probs := l.probs
	clear(probs)

	for row, input := range l.inputs(e) {
		for action, weight := range l.weights[fold][row:][:len(probs)] {
			probs[action] += float64(weight * input)
		}
	}

	top, sum := slices.Max(probs), 0.0

	for action, logit := range probs {
		probs[action] = math.Exp(logit - top)
		sum += probs[action]
	}

	for action := range probs {
		probs[action] /= sum
	}
}

func (l *logger) train(fold int, examples []example, squares []float64) {
	for _, e := range examples {
		if e.fold == fold {
			continue
		}

		l.predict(fold, e)
		l.probs[e.action]--

		for row, input := range l.inputs(e) {
			weights, squares := l.weights[fold][row:][:len(l.probs)], squares[row:][:len(l.probs)]

			for action, miss := range l.probs {
				gradient := float64(miss * input)
				squares[action] += float64(gradient * gradient)
				weights[action] -= stepSize * gradient / math.Sqrt(squares[action])
			}
		}
	}
}

func (l *logger) loss(examples []example) (mean float64) {
	for _, e := range examples {
		mean -= l.logprob(e) / float64(len(examples))
	}

	return mean
}

// logprob is rounded, as the last bit of an exponential differs between processors.
func (l *logger) logprob(e example) float64 {
	const places = 1e6

	l.predict(e.fold, e)
	smoothed := float64((1-smoothing)*l.probs[e.action]) + smoothing/float64(len(l.probs))

	return math.Round(math.Log(smoothed)*places) / places
}
