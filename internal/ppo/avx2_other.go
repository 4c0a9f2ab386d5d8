//go:build !amd64 || purego

package ppo

// addTo adds the product to c.
func (p product) addTo(c []float32) { p.addPortably(c) }
