package pipelines

import (
	"fmt"
	"os"
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

func TestTheDefaultMemoryIsHalfOfTheSmallerLimit(t *testing.T) {
	const gib = 1 << 30

	unknown := func() (uint64, error) { return 0, memlimit.ErrNoLimit }

	for name, c := range map[string]struct {
		machine, container memlimit.Provider
		want               int64
	}{
		"no container":       {memlimit.Limit(64 * gib), unknown, 32 * gib},
		"a small container":  {memlimit.Limit(64 * gib), memlimit.Limit(2 * gib), gib},
		"a boundless one":    {memlimit.Limit(8 * gib), memlimit.Limit(1 << 62), 4 * gib},
		"nothing is known":   {unknown, unknown, 2 * gib},
		"only the container": {unknown, memlimit.Limit(2 * gib), gib},
	} {
		if got := defaultMemory(c.machine, c.container); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestTheDefaultMemoryFitsThisMachine(t *testing.T) {
	var kib int64

	info, _ := os.ReadFile("/proc/meminfo")
	if _, err := fmt.Sscanf(string(info), "MemTotal: %d kB", &kib); err != nil {
		t.Skip("there is no /proc/meminfo to compare with")
	}

	want := kib << 10 / 2
	if container, err := memlimit.FromCgroup(); err == nil {
		want = min(want, int64(container/2))
	}

	if got := DefaultMemory(); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}
