package pipelines

import "github.com/KimMachineGun/automemlimit/memlimit"

// DefaultMemory returns half of the container's memory, or else of the machine's.
func DefaultMemory() int64 {
	return defaultMemory(memlimit.FromSystem, memlimit.FromCgroup)
}

func defaultMemory(ofMachine, ofContainer memlimit.Provider) int64 {
	const ifUnknown = 4 << 30

	limit, err := ofMachine()
	if err != nil {
		limit = ifUnknown
	}

	if container, err := ofContainer(); err == nil {
		limit = min(limit, container)
	}

	return int64(limit / 2)
}
