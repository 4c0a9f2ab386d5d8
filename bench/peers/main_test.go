package main

import (
	"os"
	"strings"
	"testing"
)

func TestMistakesAreRefusedBeforeAnyInputIsWritten(t *testing.T) {
	for _, test := range []struct {
		name   string
		change func(*settings)
		want   string
	}{
		{"a contest without -only", func(s *settings) { s.arguments = []string{"dedup"} }, `"dedup" is not a flag`},
		{"an unknown contest", func(s *settings) { s.only = "dedupe" }, `not "dedupe"`},
		{"no rounds", func(s *settings) { s.rounds = 0 }, "above 0"},
		{"another folder", func(s *settings) { s.source = "bench/peers" }, "root of the repository"},
		{"no binary", func(s *settings) { s.rowmill = "bin/rowmill" }, "make build"},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := settings{rowmill: os.Args[0], source: ".", rounds: 1, scale: 1}
			if _, err := s.check(); err != nil {
				t.Fatal(err)
			}

			test.change(&s)

			if _, err := s.check(); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want an error with %q", err, test.want)
			}
		})
	}
}
