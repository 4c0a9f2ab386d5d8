package words

// MaxGram is the most words that a gram can have.
const MaxGram = 64

// A gram's hash is a polynomial in the hashes of its words, so that each takes one step from the one before.
const base = 0xA24B_AED4_963E_E40B

// mostSummed is the most words for which it is quicker to sum eight grams afresh than to take eight such steps.
const mostSummed = 12

// Grams calls visit with the hashes of a text's n-grams, in order, with repeats, and some at a time. The slice is
// never empty, and is valid during the call. N is from 1 to [MaxGram].
func (s *Splitter) Grams(text string, n int, visit func(hashes []uint64)) {
	window := s.hashes[MaxGram-n:]
	clear(window[:n])

	weight := uint64(1)
	for range n {
		weight *= base
	}

	var (
		sum, last uint64
		seen      int
	)

	s.Words(text, func(words []uint64) {
		grams := s.grams[:len(words)]

		if s.avx512 && 2 <= n && n <= mostSummed {
			sumGramsAVX512(grams, window[1:], n)
		} else {
			sum = roll(grams, words, window, sum, weight)
		}

		last = grams[len(grams)-1]
		copy(window[:n], window[len(words):])

		// The first n-1 words end no gram.
		if early := max(n-1-seen, 0); early < len(grams) {
			visit(grams[early:])
		}

		seen += len(words)
	})

	if 0 < seen && seen < n {
		s.grams[0] = last
		visit(s.grams[:1])
	}
}

// roll moves a gram along as words enter and leave it. Weight is that of a word as it leaves.
func roll(grams, entering, leaving []uint64, sum, weight uint64) uint64 {
	entering, leaving = entering[:len(grams)], leaving[:len(grams)]

	for i := range grams {
		sum = sum*base + (entering[i] - leaving[i]*weight)
		grams[i] = scramble(sum)
	}

	return sum
}

// scramble is one to one. It hides the arithmetic that relates the sums of similar grams.
func scramble(sum uint64) uint64 {
	return (sum ^ sum>>32) * 0xD6E8_FEB8_6659_FD93
}
