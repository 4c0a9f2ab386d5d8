// Search is every side of the contest of redaction. It removes the secrets from each line of a file on one core, prints
// how long that took, and writes the lines to out/redacted.
package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/rowmill/rowmill/bench/internal/timed"
	"github.com/rowmill/rowmill/internal/redact"
)

func main() {
	with := flag.String("with", "rowmill", "rowmill, or the regular expressions joined or apart")
	flag.Parse()

	remove := redact.BuiltIn().Text

	switch *with {
	case "joined":
		remove = replacer(strings.Join(redact.Outline(), "|"))
	case "apart":
		remove = replacer(redact.Outline()...)
	}

	if err := search(flag.Arg(0), remove); err != nil {
		fmt.Fprintln(os.Stderr, "search:", err)
		os.Exit(1)
	}
}

// replacer tries one pattern after another. One that starts with a literal is then searched for by that.
func replacer(patterns ...string) func(string) string {
	compiled := make([]*regexp.Regexp, len(patterns))
	for i, pattern := range patterns {
		compiled[i] = regexp.MustCompile(pattern)
	}

	return func(text string) string {
		for _, pattern := range compiled {
			if prefix, _ := pattern.LiteralPrefix(); strings.Contains(text, prefix) {
				text = pattern.ReplaceAllLiteralString(text, "[REDACTED]")
			}
		}

		return text
	}
}

func search(path string, remove func(string) string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}

	lines := strings.Split(string(content), "\n")

	fmt.Printf("{%s}\n", timed.Own(func() {
		for i, line := range lines {
			lines[i] = remove(line)
		}
	}))

	return os.WriteFile("out/redacted", []byte(strings.Join(lines, "\n")), 0o666)
}
