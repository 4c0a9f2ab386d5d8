// Encode is Rowmill's side in the contest of tokenizers. It takes a tokenizer.json and a JSON list of texts, times
// encoding them on all cores with cold caches, and prints what python/with_tokenizer.py does.
package main

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/bench/internal/timed"
	"github.com/rowmill/rowmill/internal/tokenizer"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: encode TOKENIZER TEXTS")
	}

	if err := measure(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func measure(tokenizerPath, textsPath string) error {
	t, tokenizerErr := readTokenizer(tokenizerPath)
	texts, textsErr := readTexts(textsPath)

	if err := errors.Join(tokenizerErr, textsErr); err != nil {
		return err
	}

	var (
		lists [][]int32
		err   error
	)

	times := timed.Own(func() { lists, err = encode(t, texts) })

	digest := sha256.New()
	for _, ids := range lists {
		err = errors.Join(err, binary.Write(digest, binary.LittleEndian, ids))
	}

	fmt.Printf(`{%s, "digest": "%x"}`+"\n", times, digest.Sum(nil))

	return err
}

func readTokenizer(path string) (*tokenizer.Tokenizer, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}

	return tokenizer.Parse(content)
}

func readTexts(path string) (texts [][]byte, err error) {
	var listed []string

	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, &listed)
	}

	for _, text := range listed {
		texts = append(texts, []byte(text))
	}

	return texts, err
}

// encode gives each core an encoder, as an export does, and keeps every list of ids, as the peers do.
func encode(t *tokenizer.Tokenizer, texts [][]byte) ([][]int32, error) {
	var (
		group errgroup.Group
		taken atomic.Int64
	)

	lists := make([][]int32, len(texts))

	for range runtime.GOMAXPROCS(0) {
		group.Go(func() error {
			encoder := t.NewEncoder(nil)

			for at := int(taken.Add(1)) - 1; at < len(texts); at = int(taken.Add(1)) - 1 {
				encoding, err := encoder.Encode(tokenizer.Input{Text: texts[at]})
				if err != nil {
					return err
				}

				lists[at] = slices.Clone(encoding.IDs)
			}

			return nil
		})
	}

	return lists, group.Wait()
}
