package timed

import (
	"fmt"
	"runtime"
	"syscall"
	"time"
)

// Own times some work of this program, and returns the times as the fields of a JSON object, without its braces.
func Own(work func()) string {
	runtime.GC() // of what came before

	began, cpu := time.Now(), ownCPU()

	work()

	return fmt.Sprintf(`"seconds": %g, "cpu_seconds": %g`, time.Since(began).Seconds(), (ownCPU() - cpu).Seconds())
}

func ownCPU() time.Duration {
	var usage syscall.Rusage

	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // which fails only for a bad argument

	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
