package ppo

import "math"

// adam is the optimizer of some tensors, whose gradients it clips together.
type adam struct {
	tensors       []tensor
	first, second [][]float32
	maxNorm       float64
	steps         float64
}

const (
	firstDecay  = 0.9
	secondDecay = 0.999
	epsilon     = 1e-5

	// faded is where a moment counts as zero. It would otherwise end as a denormal number, and those are slow.
	faded = 1e-30
)

func newAdam(tensors []tensor, maxNorm float64) *adam {
	a := &adam{tensors: tensors, maxNorm: maxNorm}

	for _, t := range tensors {
		a.first, a.second = append(a.first, make([]float32, len(t.values))), append(a.second, make([]float32, len(t.values)))
	}

	return a
}

// step moves the tensors against their gradients, and clears those.
func (a *adam) step(rate float64) error {
	norm := a.norm()
	if !finite(norm) {
		return ErrDiverged
	}

	a.steps++

	clip := float32(min(1, a.maxNorm/(norm+1e-6)))
	stride := float32(rate / (1 - math.Pow(firstDecay, a.steps)))
	unbias := float32(1 / math.Sqrt(1-math.Pow(secondDecay, a.steps)))

	for i, t := range a.tensors {
		first, second := a.first[i], a.second[i]

		for j, g := range t.gradient {
			g *= clip
			m, v := firstDecay*first[j]+(1-firstDecay)*g, secondDecay*second[j]+(1-secondDecay)*g*g

			if g == 0 {
				m, v = unlessFaded(m), unlessFaded(v)
			}

			first[j], second[j] = m, v
			t.values[j] -= stride * m / (float32(math.Sqrt(float64(v)))*unbias + epsilon)
		}

		clear(t.gradient)
	}

	return nil
}

func (a *adam) norm() float64 {
	var squares float64

	for _, t := range a.tensors {
		for _, g := range t.gradient {
			squares += float64(g) * float64(g)
		}
	}

	return math.Sqrt(squares)
}

func unlessFaded(moment float32) float32 {
	if math.Abs(float64(moment)) < faded {
		return 0
	}

	return moment
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
