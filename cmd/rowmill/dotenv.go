package main

import (
	"os"

	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// loadDotEnv adds the variables in ./.env that the environment does not have.
func loadDotEnv() error {
	if !isFile(".env") { // a folder of that name is often a Python environment
		return nil
	}

	file, err := os.Open(".env")
	if err != nil {
		return err
	}
	defer file.Close()

	variables, err := godotenv.Parse(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		// The parser's own message quotes the file, which holds keys.
		return exitf(exitMisused, ".env: each line must be NAME=VALUE or a # comment, with every quote closed")
	}

	for name, value := range variables {
		if _, set := os.LookupEnv(name); !set && name != "" {
			if err := os.Setenv(name, value); err != nil {
				return exitf(exitMisused, ".env: %s: %w", name, err)
			}
		}
	}

	return nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)

	return err == nil && !info.IsDir()
}
