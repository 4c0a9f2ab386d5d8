package ppo

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// hidden is the width of both hidden layers.
const hidden = 64

// tensor is some parameters, and the gradient that has been added up for them.
type tensor struct {
	values, gradient []float32
}

func newTensor(n int) tensor {
	return tensor{values: make([]float32, n), gradient: make([]float32, n)}
}

// layer has a row of weights for each input.
type layer struct {
	in, out         int
	weights, biases tensor
}

// network is two tanh layers and a linear one.
type network [3]layer

func newNetwork(in, out int) *network {
	var n network

	for i, size := range [][2]int{{in, hidden}, {hidden, hidden}, {hidden, out}} {
		n[i] = layer{in: size[0], out: size[1], weights: newTensor(size[0] * size[1]), biases: newTensor(size[1])}
	}

	return &n
}

// randomize makes the weights orthogonal, with the given gain in the last layer.
func (n *network) randomize(rng *rand.Rand, gain float64) *network {
	n[0].randomize(rng, math.Sqrt2)
	n[1].randomize(rng, math.Sqrt2)
	n[2].randomize(rng, gain)

	return n
}

// randomize applies Gram-Schmidt to random rows, or to columns if those are fewer.
func (l *layer) randomize(rng *rand.Rand, gain float64) {
	count, length, down, along := l.in, l.out, l.out, 1
	if l.out < l.in {
		count, length, down, along = l.out, l.in, 1, l.out
	}

	basis := make([]float64, count*length)

	for i := range count {
		vector := rowOf(basis, i, length)
		for j := range vector {
			vector[j] = rng.NormFloat64()
		}

		for earlier := range i {
			other := rowOf(basis, earlier, length)
			floats.AddScaled(vector, -floats.Dot(vector, other), other)
		}

		floats.Scale(1/math.Sqrt(floats.Dot(vector, vector)), vector)

		for j, value := range vector {
			l.weights.values[i*down+j*along] = float32(gain * value)
		}
	}
}

func (n *network) tensors() (all []tensor) {
	for _, l := range n {
		all = append(all, l.weights, l.biases)
	}

	return all
}

// pass holds what one goroutine needs to take batches through a network and back. Its buffers only grow.
type pass struct {
	*network

	// flows has the input of each layer, and then the output. Slopes has the loss's gradient by each but the first.
	flows, slopes [4][]float32
	flipped, ones []float32
}

// forward returns a row of outputs for each row of inputs. They are valid until the next call.
func (p *pass) forward(inputs []float32) []float32 {
	rows := len(inputs) / p.network[0].in
	p.flows[0] = inputs

	for i, l := range p.network {
		out := sized(p.flows[i+1], rows*l.out)
		for row := range rows {
			copy(out[row*l.out:], l.biases.values)
		}

		product{a: p.flows[i], b: l.weights.values, m: rows, k: l.in, n: l.out}.addTo(out)

		if p.flows[i+1] = out; i+1 < len(p.network) {
			squash(out)
		}
	}

	return p.outputs()
}

func (p *pass) outputs() []float32 { return p.flows[len(p.network)] }

// outputSlopes returns the place for the loss's gradient by the latest outputs, which backward starts from.
func (p *pass) outputSlopes() []float32 {
	last := len(p.network)
	p.slopes[last] = sized(p.slopes[last], len(p.outputs()))

	return p.slopes[last]
}

// backward adds to the gradients of the network's tensors.
func (p *pass) backward() {
	rows := len(p.flows[0]) / p.network[0].in
	for len(p.ones) < rows {
		p.ones = append(p.ones, 1)
	}

	for i := len(p.network) - 1; i >= 0; i-- {
		l, above := &p.network[i], p.slopes[i+1]

		product{a: p.flows[i], b: above, m: l.in, k: rows, n: l.out, flipped: true}.addTo(l.weights.gradient)
		product{a: p.ones, b: above, m: 1, k: rows, n: l.out}.addTo(l.biases.gradient)

		if i == 0 {
			return
		}

		below := sized(p.slopes[i], rows*l.in)
		p.slopes[i], p.flipped = below, sized(p.flipped, l.in*l.out)

		clear(below)
		transpose(p.flipped, l.weights.values, l.in)
		product{a: above, b: p.flipped, m: rows, k: l.out, n: l.in}.addTo(below)

		for j, tanh := range p.flows[i] {
			below[j] *= 1 - tanh*tanh
		}
	}
}

// forwardAll is forward for any number of rows. It appends the outputs, and keeps the buffers small.
func (p *pass) forwardAll(outputs, inputs []float32) []float32 {
	const rowsAtOnce = 256

	for size := rowsAtOnce * p.network[0].in; len(inputs) > 0; inputs = inputs[min(size, len(inputs)):] {
		outputs = append(outputs, p.forward(inputs[:min(size, len(inputs))])...)
	}

	return outputs
}
