package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/joho/godotenv"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
)

// loadDotEnv adds the variables in ./.env that the environment does not have.
func loadDotEnv() error {
	if !isFile(".env") { // a folder of that name is often a Python environment
		return nil
	}

	content, err := os.ReadFile(".env")
	if err != nil {
		return err
	}

	variables, err := parseDotEnv(content)
	if err != nil {
		return exitf(exitMisused, ".env: %w", err)
	}

	if variables[adopted.TrialVariable] != "" {
		return exitf(exitMisused, ".env: remove %s, which would have every server here offer assets that nobody has "+
			"adopted; an experiment sets it for the arm that it tries", adopted.TrialVariable)
	}

	for name, value := range variables {
		if _, set := os.LookupEnv(name); !set {
			if err := os.Setenv(name, value); err != nil {
				return exitf(exitMisused, ".env: %s: %w", name, err)
			}
		}
	}

	return nil
}

// errDotEnv stands for the parser's own messages, which quote the file and so its keys.
var errDotEnv = errors.New("each line must be NAME=VALUE or a # comment, with every quote closed; " +
	`a \ before a quote keeps it open`)

func parseDotEnv(content []byte) (map[string]string, error) {
	// Bytes that are not UTF-8 become U+FFFD, which does no harm in a comment.
	text, _, err := transform.String(utf.BOMOverride(utf.UTF8.NewDecoder()), string(content))
	if err != nil || strings.Contains(text, "\x00") {
		return nil, errors.New("this is not text, or is partly UTF-16; save it as UTF-8")
	}

	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)

	variables, err := godotenv.Unmarshal(doubleQuoted.ReplaceAllStringFunc(text, keepBackslashes))
	if err != nil {
		return nil, errDotEnv
	}

	for _, name := range slices.Sorted(maps.Keys(variables)) {
		switch {
		case name == "" || strings.ContainsFunc(name, unicode.IsSpace):
			return nil, errDotEnv
		case strings.ContainsRune(variables[name], utf8.RuneError):
			return nil, fmt.Errorf("the value of %s is not UTF-8; save the file as UTF-8", name)
		}
	}

	return variables, nil
}

var (
	doubleQuoted = regexp.MustCompile(`(?m)^[\w. \t]+=[ \t]*"[^"\n]*"`)

	// windowsPath matches a drive or dots before a backslash, or a backslash that starts no escape.
	windowsPath = regexp.MustCompile(`"([A-Za-z]:|\.\.?)\\|\\[^nr"$]`)
)

// keepBackslashes escapes those of a path in double quotes, unless its author has.
func keepBackslashes(line string) string {
	if !windowsPath.MatchString(line) || strings.Contains(strings.Replace(line, `"\\`, "", 1), `\\`) {
		return line
	}

	return strings.ReplaceAll(line, `\`, `\\`)
}

func isFile(path string) bool {
	info, err := os.Stat(path)

	return err == nil && !info.IsDir()
}
