package main

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// warm brings a side's input and programs into the system's cache of files. They may have left it while another side
// had its turn, and that would count against whichever side comes after the slowest.
func (a *arena) warm(s *side) error {
	roots := []string{a.folder, a.rowmill}

	if a.tokenizer != "" {
		roots = append(roots, a.tokenizer)
	}

	if strings.HasPrefix(s.command[0], a.environments) {
		roots = append(roots, filepath.Dir(filepath.Dir(s.command[0])))
	}

	for _, root := range roots {
		if err := filepath.WalkDir(root, readThrough); err != nil {
			return err
		}
	}

	return nil
}

func readThrough(path string, entry fs.DirEntry, err error) error {
	if err != nil || !entry.Type().IsRegular() {
		return err
	}

	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	_, err = io.Copy(io.Discard, file)

	return err
}
