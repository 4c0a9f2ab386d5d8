package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const pagePath, chartPath = "docs/performance.md", "docs/performance.svg"

func (s *settings) savedPath(contest string) string {
	return filepath.Join(s.environments, "outcomes", contest+".json")
}

// save keeps an outcome for publish, if its contest was played in full.
func (s *settings) save(outcome Outcome) error {
	if s.scale != 1 || s.rounds < usualRounds {
		return nil
	}

	path := s.savedPath(outcome.Contest)

	content, err := json.MarshalIndent(outcome, "", "  ")
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}

	return os.WriteFile(path, content, 0o666)
}

// publish puts the latest outcome of every contest into the manual.
func (s *settings) publish() error {
	outcomes := make([]Outcome, len(names()))

	for i, name := range names() {
		content, err := os.ReadFile(s.savedPath(name))
		if err == nil {
			err = json.Unmarshal(content, &outcomes[i])
		}

		if err != nil {
			return fmt.Errorf("play %s at full scale first: %w", name, err)
		}
	}

	old, err := os.ReadFile(pagePath)
	if err != nil {
		return err
	}

	page, err := replaceTables(string(old), verdictTable(outcomes), sideTable(outcomes))
	if err != nil {
		return fmt.Errorf("%s: %w", pagePath, err)
	}

	return errors.Join(
		os.WriteFile(pagePath, []byte(page), 0o666), os.WriteFile(chartPath, []byte(chart(outcomes)), 0o666))
}

// replaceTables puts each table in the place of the one that has the same header.
func replaceTables(page string, tables ...string) (string, error) {
	for _, table := range tables {
		header, _, _ := strings.Cut(table, "\n")

		before, rest, found := strings.Cut(page, header+"\n")
		if !found {
			return "", fmt.Errorf("no table starts with %q", header)
		}

		if page = before + table; strings.Contains(rest, "\n\n") {
			page += rest[strings.Index(rest, "\n\n")+1:]
		}
	}

	return page, nil
}
