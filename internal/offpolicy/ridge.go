package offpolicy

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

const (
	mostInputs = 256

	// noiseRatio is the belief that sets the penalty: the inputs together explain a third of a target's variance.
	noiseRatio = 2
)

// narrow returns an observation as at most mostInputs numbers. A longer one is wrapped around.
func narrow(obs []float32) []float64 {
	inputs := make([]float64, min(len(obs), mostInputs))
	for i, value := range obs {
		inputs[i%mostInputs] += float64(value)
	}

	return inputs
}

// ridge is a ridge regression on fixed observations, which can be fitted to one set of targets after another.
type ridge struct {
	// The design has the inputs less their centres and times their scales, and then a 1.
	centres, scales []float64
	design          *mat.Dense
	normal          mat.Cholesky

	// A prediction keeps each input within these, as one that hardly varied here can be far off elsewhere.
	lows, highs, inputs []float64

	// slopes has a row for each output, and applies to the inputs as they are.
	slopes     mat.Dense
	intercepts []float64
}

func newRidge(observations [][]float32) *ridge {
	width := min(len(observations[0]), mostInputs)
	r := &ridge{design: mat.NewDense(len(observations), width+1, nil)}

	for i, obs := range observations {
		r.design.SetRow(i, append(narrow(obs), 1))
	}

	varying := r.standardize(width)

	var normal mat.SymDense

	normal.SymOuterK(1, r.design.T())

	for i := range width {
		normal.SetSym(i, i, normal.At(i, i)+noiseRatio*max(1, varying))
	}

	normal.SetSym(width, width, normal.At(width, width)+1)

	// The penalty makes the matrix positive definite and well conditioned, so neither this nor a solve can fail.
	r.normal.Factorize(&normal)

	return r
}

// standardize centres and scales the design's first columns, and returns how many of them vary.
func (r *ridge) standardize(width int) (varying float64) {
	var column []float64

	r.centres, r.scales = make([]float64, width), make([]float64, width)

	for i := range width {
		column = mat.Col(column, i, r.design)
		least, most := floats.Min(column), floats.Max(column)
		r.lows, r.highs = append(r.lows, 2*least-most), append(r.highs, 2*most-least)

		if least < most {
			centre, variance := stat.PopMeanVariance(column, nil)
			r.centres[i], r.scales[i] = centre, 1/math.Sqrt(variance)
			varying++
		}

		floats.AddConst(-r.centres[i], column)
		floats.Scale(r.scales[i], column)
		r.design.SetCol(i, column)
	}

	return varying
}

// fit takes a row of targets for each observation.
func (r *ridge) fit(targets *mat.Dense) {
	var moments, solution mat.Dense

	moments.Mul(r.design.T(), targets)
	_ = r.normal.SolveTo(&solution, &moments)

	width := len(r.centres)
	r.intercepts = mat.Row(nil, width, &solution)
	r.slopes.CloneFrom(solution.Slice(0, width, 0, len(r.intercepts)).T())

	for output := range r.intercepts {
		slopes := r.slopes.RawRowView(output)
		floats.Mul(slopes, r.scales)
		r.intercepts[output] -= floats.Dot(slopes, r.centres)
	}
}

func (r *ridge) predict(outputs, inputs []float64) {
	r.inputs = r.inputs[:0]
	for i, input := range inputs {
		r.inputs = append(r.inputs, min(max(input, r.lows[i]), r.highs[i]))
	}

	for output, intercept := range r.intercepts {
		outputs[output] = intercept + floats.Dot(r.slopes.RawRowView(output), r.inputs)
	}
}
