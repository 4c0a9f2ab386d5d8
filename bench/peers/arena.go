package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

// outFolder is where a side writes. Rowmill's lake is there.
const outFolder = "out"

// arena is the folder of one contest, and the programs that can run in it.
type arena struct {
	*settings

	folder string
}

// size scales a contest's usual amount of input by -scale.
func (a *arena) size(usual int64) int64 { return max(1, int64(float64(usual)*a.scale)) }

func (a *arena) path(name string) string { return filepath.Join(a.folder, name) }

func (a *arena) write(name, text string) error {
	return os.WriteFile(a.path(name), []byte(text), 0o666)
}

// run returns the command that runs a spec from an empty lake, and prints the record of the run.
func (a *arena) run(spec string, args ...string) []string {
	return append([]string{a.rowmill, "run", spec, "--json", "--lake", outFolder}, args...)
}

// query asks the lake of the side that has just run, and returns the rows as CSV under a header.
func (a *arena) query(sql string) ([]byte, error) {
	return a.output(a.rowmill, "sql", "--lake", outFolder, "--format", "csv", sql)
}

// output runs a command that is not timed, and returns what it printed.
func (a *arena) output(command ...string) ([]byte, error) {
	var complaints bytes.Buffer

	c := a.command(command)
	c.Stderr = &complaints

	printed, err := c.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", c, err, &complaints)
	}

	return printed, nil
}

func (a *arena) command(command []string) *exec.Cmd {
	c := exec.Command(command[0], command[1:]...)
	c.Dir, c.Env = a.folder, append(os.Environ(), offline()...)

	return c
}

// offline keeps the peers from reporting their use and from looking for downloads.
func offline() []string {
	return []string{
		"DO_NOT_TRACK=1", "SCARF_NO_ANALYTICS=true", "DAFT_ANALYTICS_ENABLED=0",
		"HF_HUB_OFFLINE=1", "HF_HUB_DISABLE_TELEMETRY=1",
	}
}

// parquetBytes adds up the Parquet files in a folder of the arena and below it.
func (a *arena) parquetBytes(folder string) (total int64, err error) {
	err = filepath.WalkDir(a.path(folder), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) != ".parquet" {
			return err
		}

		info, err := entry.Info()
		if err == nil {
			total += info.Size()
		}

		return err
	})

	return total, err
}

// build compiles a side that is a Go program of its own, and returns its path.
func (a *arena) build(name string) (string, error) {
	program := a.path(name)
	_, err := a.output("go", "build", "-C", filepath.Join(a.source, name), "-o", program)

	return program, err
}
