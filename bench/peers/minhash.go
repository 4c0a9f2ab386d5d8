package main

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/rowmill/rowmill/bench/internal/corpus"
	"github.com/rowmill/rowmill/bench/internal/timed"
)

// signing times MinHash signatures alone, of texts that are in memory.
func signing(a *arena) (*match, error) {
	const work = "MinHash signatures, with normalizing and word splitting"

	size := a.size(80e6)

	truth, err := a.documents(documentsFolder, size)
	if err != nil {
		return nil, err
	}

	program, buildErr := a.build("sign")

	r := roster{arena: a, check: a.estimates(truth)}
	ours := r.add("Rowmill", program)
	portable := r.add("Rowmill without assembly", program, "-portable")
	daft := r.python("Daft", "daft", "sign")
	rensa := r.python("rensa", "rensa", "sign")
	bare := r.python("rensa, given the shingles", "rensa", "sign-shingles")

	for _, s := range r.sides {
		s.selfTimed = true
	}

	return &match{
		input: megabytes(size) + " of documents, only signed",
		sides: r.sides,
		claims: []claim{
			faster(work, "Daft's `normalize` and `minhash`", 10, cpuTime, ours, daft),
			faster(work, "rensa's full MinHash", 3, cpuTime, ours, rensa),
			faster(work, "the same, not counting the time to make its shingles", 0, cpuTime, ours, bare),
			faster(work, "itself without assembly", 4, cpuTime, ours, portable),
		},
	}, errors.Join(buildErr, r.err)
}

// signatures are rows of 128 lanes.
type signatures []byte

const laneBytes, signatureBytes = 4, 128 * laneBytes

// agreement is the share of lanes in which two documents are equal, and so an estimate of their similarity.
func (s signatures) agreement(a, b int) float64 {
	equal := 0.0

	for at := 0; at < signatureBytes; at += laneBytes {
		if bytes.Equal(s[a*signatureBytes+at:][:laneBytes], s[b*signatureBytes+at:][:laneBytes]) {
			equal += laneBytes
		}
	}

	return equal / signatureBytes
}

// estimates checks that signatures tell how alike the planted documents are to their originals. It is lenient, as the
// peers do not split Chinese into words, but fails signatures that are all equal, random or out of order.
func (a *arena) estimates(truth *corpus.Truth) func([]byte) (findings, error) {
	const mostError = 0.15

	return func([]byte) (findings, error) {
		all, err := os.ReadFile(a.path(outFolder + "/signatures"))
		if err != nil || len(all) != truth.Documents*signatureBytes {
			return findings{}, errors.Join(err, fmt.Errorf("%d bytes are not %d signatures", len(all), truth.Documents))
		}

		errorsOf := map[corpus.Kind][]float64{}
		for _, p := range truth.Planted {
			errorsOf[p.Kind] = append(errorsOf[p.Kind], signatures(all).agreement(p.ID, p.Source)-p.Similarity)
		}

		for kind, each := range errorsOf {
			if off := timed.Median(each); math.Abs(off) > mostError {
				return findings{}, fmt.Errorf("its estimate for the median %s is %+.2f off", kind, off)
			}
		}

		return findings{}, nil
	}
}
