package hub

import "time"

// Hasty returns options with which retries hardly wait.
func Hasty(options Options) Options {
	options.pause = time.Millisecond

	return options
}
