package timed_test

import (
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/bench/internal/timed"
)

const mebibyte = 1 << 20

// TestMain lets the test program stand in for a command that holds so many mebibytes for a second.
func TestMain(m *testing.M) {
	if size, err := strconv.Atoi(os.Getenv("HOLD")); err == nil {
		held := touch(size)

		time.Sleep(time.Second)
		runtime.KeepAlive(held)

		return
	}

	m.Run()
}

func touch(mebibytes int) string { return strings.Repeat("x", mebibytes*mebibyte) }

func TestMemoryIsThatOfAllItsProcessesAndNotOfTheCaller(t *testing.T) {
	runtime.KeepAlive(touch(400))

	cost, err := timed.Run(exec.Command("sh", "-c", `export HOLD=100; "$0" & "$0"; wait`, os.Args[0]))
	if err != nil {
		t.Fatal(err)
	}

	if got := cost.Memory / mebibyte; got < 200 || got > 350 {
		t.Errorf("two processes of 100 MiB each peaked at %d MiB", got)
	}
}

func TestAFailureQuotesTheCommandsComplaint(t *testing.T) {
	_, err := timed.Run(exec.Command("sh", "-c", `echo "no $0" >&2; exit 3`, "input"))
	if err == nil || !strings.Contains(err.Error(), "exit status 3\nno input") {
		t.Errorf("got %v", err)
	}
}
