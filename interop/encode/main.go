// Encode lets the tests compare package tokenizer with the Hugging Face library. It answers each line of JSON on its
// standard input with one on its standard output.
package main

import (
	"errors"
	"log"
	"os"

	"github.com/rowmill/rowmill/internal/tokenizer"
	"github.com/rowmill/rowmill/interop/internal/pipe"
)

// request loads a tokenizer if it names a file. Otherwise it is a text for the one that was loaded last.
type request struct {
	File    string  `json:"file"`
	Control []int32 `json:"control"`

	Text      string   `json:"text"`
	Plain     [][2]int `json:"plain"`
	Same      int      `json:"same"`
	Continues bool     `json:"continues"`
}

type answer struct {
	Added   []tokenizer.Added `json:"added,omitempty"`
	IDs     []int32           `json:"ids"`
	Lost    int               `json:"lost"`
	Decoded string            `json:"decoded"`
}

type server struct {
	tokenizer *tokenizer.Tokenizer
	encoder   *tokenizer.Encoder
}

func main() {
	if err := pipe.Serve(new(server).handle); err != nil {
		log.Fatal(err)
	}
}

func (s *server) handle(r request) (answer, error) {
	if r.File != "" {
		return s.load(r)
	}

	return s.encode(r)
}

func (s *server) load(r request) (answer, error) {
	*s = server{}

	text, err := os.ReadFile(r.File)
	if err != nil {
		return answer{}, err
	}

	if s.tokenizer, err = tokenizer.Parse(text); err != nil {
		return answer{}, err
	}

	s.encoder = s.tokenizer.NewEncoder(r.Control)

	return answer{Added: s.tokenizer.Added()}, nil
}

func (s *server) encode(r request) (answer, error) {
	if s.encoder == nil {
		return answer{}, errors.New("no tokenizer is loaded")
	}

	in := tokenizer.Input{Text: []byte(r.Text), Same: r.Same, Continues: r.Continues}
	for _, part := range r.Plain {
		in.Plain = append(in.Plain, tokenizer.Range{Start: part[0], End: part[1]})
	}

	encoding, err := s.encoder.Encode(in)
	if err != nil {
		return answer{}, err
	}

	decoded, err := s.tokenizer.Decode(nil, encoding.IDs)

	return answer{IDs: append([]int32{}, encoding.IDs...), Lost: encoding.Lost, Decoded: string(decoded)}, err
}
