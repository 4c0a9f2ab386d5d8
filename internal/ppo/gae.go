package ppo

// outlook says how a signal counts the future.
type outlook struct {
	gamma float64

	// outlasts says that it goes on past the point where an episode was cut off.
	outlasts bool
}

// outlookOf returns that of the reward, which is signal 0, or of a cost. A limit is on what an episode costs while it
// lasts, so a cost is not discounted, and stops at either kind of end.
func (c *Config) outlookOf(signal int) outlook {
	if signal == 0 {
		return outlook{gamma: c.Gamma, outlasts: true}
	}

	return outlook{gamma: 1}
}

// follows reports whether the value of a step's next observation counts.
func (o outlook) follows(l link) bool {
	return !l.terminated && (!l.truncated || o.outlasts)
}

// gae writes the generalized advantage of each step for a signal, given a value for each observation.
func (r *Rollouts) gae(advantages []float64, signal int, values []float32, o outlook, lambda float64) {
	var later float64

	for step := r.Len() - 1; step >= 0; step-- {
		l := r.links[step]
		surprise := r.payoffs[step*r.signals+signal] - float64(values[l.from])

		if o.follows(l) {
			surprise += o.gamma * float64(values[l.to])
		}

		if l.ends() {
			later = 0
		}

		later = surprise + o.gamma*lambda*later
		advantages[step] = later
	}
}
