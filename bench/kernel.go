package main

import (
	"errors"
	"time"

	"github.com/rowmill/rowmill/internal/minhash"
)

// measureKernel times signing every text, with normalizing and word splitting, on both paths of the kernel.
func measureKernel(c *madeUp, rounds int) (fast, portable time.Duration, err error) {
	const ngram, threshold = 5, 0.8

	layout := minhash.LayoutFor(threshold)

	var fasts, portables []time.Duration

	for range rounds {
		fast, fastSum := sign(minhash.New(ngram, layout), c.texts)
		portable, portableSum := sign(minhash.NewPortable(ngram, layout), c.texts)

		if fastSum != portableSum {
			return 0, 0, errors.New("the two paths of the kernel gave different signatures")
		}

		fasts, portables = append(fasts, fast), append(portables, portable)
	}

	return median(fasts), median(portables), nil
}

func sign(signer *minhash.Signer, texts []string) (took time.Duration, checksum uint64) {
	began := time.Now()

	for _, text := range texts {
		for _, lane := range signer.Sign(text) {
			checksum = 31*checksum + uint64(lane)
		}
	}

	return time.Since(began), checksum
}
