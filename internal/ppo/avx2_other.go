//go:build !amd64 || purego

package ppo

// addTo adds the product to c.
func (p product) addTo(c []float32) { p.addPortably(c) }

func squash(values []float32) { squashPortably(values) }

func squares(values []float32) float64 { return squaresPortably([squareLanes]float64{}, values) }

func (s stride) move(t tensor, first, second []float32) { s.movePortably(t, first, second, 0) }

func (g *gaussian) distance(action []float32) float64 {
	return g.distancePortably([4]float64{}, action, 0)
}

func (g *gaussian) derive(out, action []float32, byLogProb, byEntropy float64) {
	g.derivePortably(out, action, byLogProb, byEntropy, 0)
}
