// Package experience holds the modules that let an agent learn from past runs without training. All that they write
// is a candidate: nothing reaches a live agent until a person chooses to serve or adopt it.
package experience
