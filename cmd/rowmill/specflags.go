package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/specs"
)

// params is the value of --set.
type params map[string]string

func (p params) String() string { return "" }
func (p params) Type() string   { return "NAME=VALUE" }

func (p params) Set(assignment string) error {
	name, value, found := strings.Cut(assignment, "=")
	if !found || name == "" {
		return errors.New("write it as NAME=VALUE")
	}

	p[name] = value

	return nil
}

// windowText is the value of --window. Only the spec knows the zone that it is in.
type windowText string

func (w *windowText) String() string { return "" }
func (w *windowText) Type() string   { return "FROM..TO" }

func (w *windowText) Set(text string) error {
	if text == "" {
		return errors.New("write it as FROM..TO")
	}

	*w = windowText(text)

	return nil
}

// limits are the values of --threads, --memory and --offline.
type limits struct {
	threads uint16
	memory  memoryLimit
	offline bool
}

func (l *limits) addFlags(command *cobra.Command) {
	l.addResourceFlags(command)
	command.Flags().BoolVar(&l.offline, "offline", false, "ask no model, and use only the answers that the lake has")
}

func (l *limits) addResourceFlags(command *cobra.Command) {
	command.Flags().Uint16Var(&l.threads, "threads", 0, "use `N` threads (default: one for each core)")
	command.Flags().Var(&l.memory, "memory", "spill to disk past this, such as 1GiB (default: half of the machine's)")
}

// on returns a config with the limits in it.
func (l *limits) on(config pipelines.Config) pipelines.Config {
	config.Threads, config.Memory, config.Offline = int(l.threads), int64(l.memory), l.offline

	return config
}

// memoryLimit is the value of --memory, in bytes.
type memoryLimit int64

const leastMemory specs.Size = 16 << 20

func (m *memoryLimit) String() string { return "" }
func (m *memoryLimit) Type() string   { return "size" }

func (m *memoryLimit) Set(size string) error {
	bytes, err := specs.ParseSize(size)
	if err != nil || bytes < leastMemory {
		return fmt.Errorf("give a size of %s or more, such as 512MiB or 4GiB", leastMemory)
	}

	*m = memoryLimit(bytes)

	return nil
}
