package main

import (
	"fmt"

	"github.com/rowmill/rowmill/bench/internal/corpus"
)

func megabytes(bytes int64) string { return fmt.Sprintf("%.0f MB", float64(bytes)/1e6) }
func gigabytes(bytes int64) string { return fmt.Sprintf("%g GB", float64(bytes)/1e9) }

// author returns a source of conversations and traces, at the start of the seed's.
func (a *arena) author() (*corpus.Author, error) {
	library, err := corpus.NewLibrary()
	if err != nil {
		return nil, err
	}

	return corpus.NewAuthor(library, a.seed)
}
