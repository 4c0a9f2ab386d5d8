// Package program has the rules for running a program that a spec names.
package program

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// AbsentError says that this machine lacks something which another may have, so that it does not stop a promotion.
type AbsentError string

func (a AbsentError) Error() string { return string(a) }

// Is makes it an [fs.ErrNotExist].
func (AbsentError) Is(target error) bool { return target == fs.ErrNotExist }

// Find returns the path of a program, or says what is wrong with its name.
func Find(name string) (string, error) {
	found, err := exec.LookPath(name)

	switch missing := errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist); {
	case missing && strings.ContainsRune(name, ' '):
		return "", fmt.Errorf("no program %q; write the program and each argument as an item of a list", name)
	case missing:
		return "", AbsentError(fmt.Sprintf("no program %q; give a path, or the name of one in PATH", name))
	case err != nil:
		return "", fmt.Errorf("cannot run %s: %w; it must be an executable file", name, errors.Unwrap(err))
	default:
		return found, nil
	}
}

// From returns a program's name as it is meant by a file in dir. A relative path becomes absolute, so that it holds
// wherever the program runs. A bare name stays, as it is one in PATH.
func From(dir, name string) string {
	if filepath.IsAbs(name) || !strings.ContainsRune(name, filepath.Separator) {
		return name
	}

	path := filepath.Join(dir, name)
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}

	return path
}

// Unset returns an error for each of the variables that is not set.
func Unset(names []string) (errs []error) {
	for _, name := range names {
		if _, set := os.LookupEnv(name); !set {
			errs = append(errs, AbsentError("the variable "+name+" is not set"))
		}
	}

	return errs
}

// Environment returns the named variables and those that any program needs, as NAME=VALUE. It is never nil, which
// would pass on all.
func Environment(names []string) []string {
	variables := []string{}

	for _, name := range slices.Concat([]string{"PATH", "HOME", "TMPDIR", "LANG"}, names) {
		if value, set := os.LookupEnv(name); set {
			variables = append(variables, name+"="+value)
		}
	}

	return variables
}

// LeadGroup makes a command lead a process group, which its Cancel kills whole.
func LeadGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
