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

	s := stride{
		clip:   float32(min(1, a.maxNorm/(norm+1e-6))),
		length: float32(rate / (1 - math.Pow(firstDecay, a.steps))),
		unbias: float32(1 / math.Sqrt(1-math.Pow(secondDecay, a.steps))),
	}

	for i, t := range a.tensors {
		s.move(t, a.first[i], a.second[i])
	}

	return nil
}

// stride has the factors that all numbers of one step share.
type stride struct {
	clip, length, unbias float32
}

// movePortably takes the step for a tensor's numbers from one on.
func (s stride) movePortably(t tensor, first, second []float32, from int) {
	for j := from; j < len(t.values); j++ {
		g := t.gradient[j] * s.clip
		m := unlessFaded(firstDecay*first[j] + (1-firstDecay)*g)
		v := unlessFaded(secondDecay*second[j] + (1-secondDecay)*g*g)

		first[j], second[j], t.gradient[j] = m, v, 0
		t.values[j] -= s.length * m / (float32(math.Sqrt(float64(v)))*s.unbias + epsilon)
	}
}

func (a *adam) norm() float64 {
	var sum float64
	for _, t := range a.tensors {
		sum += squares(t.gradient)
	}

	return math.Sqrt(sum)
}

// squareLanes is the number of sums that squares are dealt to in turn, so that no addition waits for the one before.
const squareLanes = 16

// squaresPortably adds the squares of the values to some sums, and returns the total.
func squaresPortably(sums [squareLanes]float64, values []float32) (total float64) {
	for i, value := range values {
		sums[i%squareLanes] += float64(value) * float64(value)
	}

	for _, sum := range sums {
		total += sum
	}

	return total
}

func unlessFaded(moment float32) float32 {
	if -faded < moment && moment < faded {
		return 0
	}

	return moment
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
