package release

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/rowmill/rowmill/internal/release/lock"
)

const currentFormat = 1

// Current is the lock that is published: which release gets what share of an agent's runs.
type Current struct {
	Format int    `json:"format"`
	Agent  string `json:"agent"`

	// Sequence counts the promotions and rollbacks so far.
	Sequence  int       `json:"sequence"`
	ChangedAt time.Time `json:"changed_at"`

	Stable *Served `json:"stable"`
	Next   *Served `json:"next"`
}

// Served is a release with all that is needed to serve it, but for its files.
type Served struct {
	Release  int         `json:"release"`
	Ref      string      `json:"agent_release"`
	Stage    Stage       `json:"stage"`
	Share    int         `json:"share"`
	Revision string      `json:"revision,omitempty"`
	Hashes   lock.Hashes `json:"hashes"`

	Values   map[lock.Part]map[string]string `json:"values"`
	Datasets map[lock.Part][]string          `json:"datasets"`
}

// Current returns the agent's lock, which depends on its journal alone.
func (a *Agent) Current() Current {
	sequence := len(a.changes) - 1

	return Current{currentFormat, a.Name, sequence, a.changes[sequence], a.Stable().served(), a.Next.served()}
}

func (r *Release) served() *Served {
	if r == nil {
		return nil
	}

	s := &Served{
		Release: r.Number, Ref: r.Ref(), Stage: r.Stage, Share: r.Share, Revision: r.Revision, Hashes: r.Hashes,
		Values: map[lock.Part]map[string]string{}, Datasets: map[lock.Part][]string{},
	}

	for part, entries := range r.Entries {
		for _, entry := range entries {
			switch {
			case entry.InLake():
				s.Datasets[part] = append(s.Datasets[part], entry.Value)
			case entry.Kind == lock.Value && s.Values[part] == nil:
				s.Values[part] = map[string]string{entry.Name: entry.Value}
			case entry.Kind == lock.Value:
				s.Values[part][entry.Name] = entry.Value
			}
		}
	}

	return s
}

func (c Current) encode() ([]byte, error) {
	text, err := json.MarshalIndent(c, "", "  ")

	return append(text, '\n'), err
}

// mayReplace returns an error unless a target holds nothing, or a lock that this journal has had.
func (a *Agent) mayReplace(found []byte) error {
	var there Current

	switch {
	case len(bytes.TrimSpace(found)) == 0:
		return nil
	case json.Unmarshal(found, &there) != nil || there.Format == 0 || there.Agent == "" || there.Sequence < 0:
		return errors.New("it holds something that is no lock")
	case there.Agent != a.Name:
		return fmt.Errorf("it holds the lock of the agent %q", there.Agent)
	case there.Format != currentFormat:
		return errors.New("it holds a lock from a later Rowmill")
	case there.Sequence >= len(a.changes):
		return fmt.Errorf("it holds a newer lock, of sequence %d, than this lake's %d", there.Sequence, len(a.changes)-1)
	case !there.ChangedAt.Equal(a.changes[there.Sequence]):
		return errors.New("it holds a lock from another lake")
	default:
		return nil
	}
}
