// Sign is Rowmill's side of the contest of MinHash signatures. It reads documents/*.jsonl, prints how long it takes to
// sign the texts, and writes the signatures to out/signatures as 32-bit numbers.
package main

import (
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rowmill/rowmill/bench/internal/corpus"
	"github.com/rowmill/rowmill/bench/internal/timed"
	"github.com/rowmill/rowmill/internal/minhash"
)

func main() {
	portable := flag.Bool("portable", false, "use no assembly")
	flag.Parse()

	// The peers have 128 lanes, which is two more than dedup_minhash takes by default.
	layout := minhash.Layout{Bands: 16, Rows: 8}

	signer := minhash.New(corpus.Shingle, layout)
	if *portable {
		signer = minhash.NewPortable(corpus.Shingle, layout)
	}

	if err := sign(signer, layout.Lanes()); err != nil {
		fmt.Fprintln(os.Stderr, "sign:", err)
		os.Exit(1)
	}
}

func sign(signer *minhash.Signer, lanes int) error {
	texts, err := read()
	if err != nil {
		return err
	}

	signatures := make([]uint32, len(texts)*lanes)

	fmt.Printf("{%s}\n", timed.Own(func() {
		for i, text := range texts {
			copy(signatures[i*lanes:], signer.Sign(text))
		}
	}))

	packed, err := binary.Append(nil, binary.NativeEndian, signatures)
	if err != nil {
		return err
	}

	return os.WriteFile("out/signatures", packed, 0o666)
}

func read() (texts []string, err error) {
	paths, err := filepath.Glob("documents/*.jsonl")

	for i := 0; i < len(paths) && err == nil; i++ {
		texts, err = appendTexts(texts, paths[i])
	}

	return texts, err
}

func appendTexts(texts []string, path string) ([]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	for decoder := json.NewDecoder(file); decoder.More(); {
		var document struct{ Text string }

		if err := decoder.Decode(&document); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}

		texts = append(texts, document.Text)
	}

	return texts, nil
}
