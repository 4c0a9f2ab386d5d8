// Package program has the rules for running a program that a spec names.
package program

import (
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// AbsentError says that this machine lacks something which another may have, so that it does not stop a promotion.
type AbsentError string

func (a AbsentError) Error() string { return string(a) }

// Is makes it an [fs.ErrNotExist].
func (AbsentError) Is(target error) bool { return target == fs.ErrNotExist }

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
