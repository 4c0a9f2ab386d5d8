package main

import (
	"bytes"
	"os"
	"path/filepath"
)

// python returns the command that runs a script of python/ among the packages of requirements/NAME.txt.
// It installs those on first use, each set in an environment of its own, as the peers do not agree on versions.
func (a *arena) python(name, script string, args ...string) ([]string, error) {
	environment, err := a.install(name)
	command := []string{filepath.Join(environment, "bin", "python"), filepath.Join(a.source, "python", script)}

	return append(command, args...), err
}

// install returns the folder of an environment that has exactly the pins of that name.
func (a *arena) install(name string) (string, error) {
	environment := filepath.Join(a.environments, name)
	wanted, installed := filepath.Join(a.source, "requirements", name+".txt"), filepath.Join(environment, "pins.txt")

	pins, err := os.ReadFile(wanted)
	if old, _ := os.ReadFile(installed); err != nil || bytes.Equal(old, pins) {
		return environment, err
	}

	progress("installing %s", name)

	// Without bytecode, a peer's first round would pay for compiling it.
	for _, command := range [][]string{
		{a.uv, "venv", "--quiet", "--clear", "--python", "python3", environment},
		{a.uv, "pip", "sync", "--quiet", "--native-tls", "--compile-bytecode", "--python", environment, wanted},
	} {
		if _, err := a.output(command...); err != nil {
			return "", err
		}
	}

	return environment, os.WriteFile(installed, pins, 0o666)
}

// duckDB returns the command that runs some statements in DuckDB, and prints the last one's rows with commas.
func (a *arena) duckDB(sql string) ([]string, error) {
	return a.python("duckdb", "with_duckdb.py", sql)
}

// askDuckDB runs the command of [arena.duckDB], untimed.
func (a *arena) askDuckDB(sql string) ([]byte, error) {
	command, err := a.duckDB(sql)
	if err != nil {
		return nil, err
	}

	return a.output(command...)
}
