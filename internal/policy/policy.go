// Package policy is a trained policy as a lake keeps it, and the columns that one reads and writes.
package policy

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/ppo"
)

// The attachments of a policy's dataset.
const (
	WeightsFile = "policy.safetensors"
	RecordFile  = "policy.json"
)

// The values of [about.Policy].
const (
	discrete   = "discrete"
	continuous = "continuous"
)

// About returns what the dataset of a policy says of itself.
func About(isContinuous bool) map[string]string {
	if isContinuous {
		return map[string]string{about.Policy: continuous}
	}

	return map[string]string{about.Policy: discrete}
}

// Files is the attachments of a dataset, which may be one that the run has yet to make.
type Files interface {
	About() map[string]string
	Read(ctx context.Context, path string) ([]byte, error)
}

// Check returns an error unless the files, which are those of the named dataset, are a policy's.
func Check(name string, files Files) error {
	if files.About()[about.Policy] == "" {
		return fmt.Errorf("%s is no policy; name the dataset of a safe_ppo step", name)
	}

	return nil
}

// IsContinuous reports whether they are those of a policy whose actions are lists of numbers.
func IsContinuous(files Files) bool { return files.About()[about.Policy] == continuous }

// Policy is a network, and what its numbers stand for.
type Policy struct {
	*ppo.Policy
	Record

	// Hash is that of the stored weights.
	Hash string
}

// Record says what a policy was trained on, and for what.
type Record struct {
	// ActionNames is empty, or has one for each discrete action. That of an action which no row has named is "".
	ActionNames []string `json:"action_names"`

	// CostNames has one for each of the Limits, which are on the mean cost of a step.
	CostNames []string  `json:"cost_names"`
	Limits    []float64 `json:"limits"`

	RewardVersion string `json:"reward_version"`

	// Met is nil if there are no limits, or if it is not known. Verdict says the same in words, and how it is known.
	Met     *bool  `json:"limits_met"`
	Verdict string `json:"verdict"`

	// Trained has the sorted hashes of the tasks that it, or one that it started from, has learnt from.
	Trained []string `json:"trained_on"`
}

// HashOf stands for the task of an episode, or for the episode itself if its task is "".
func HashOf(task, episode string) string {
	const hashBytes = 8

	name := "task:" + task
	if task == "" {
		name = "episode:" + episode
	}

	sum := sha256.Sum256([]byte(name))

	return hex.EncodeToString(sum[:hashBytes])
}

// TrainedOn reports whether the policy has learnt from a task, or from an episode that had none.
func (r *Record) TrainedOn(task, episode string) bool {
	_, hasTask := slices.BinarySearch(r.Trained, HashOf(task, episode))
	_, hasEpisode := slices.BinarySearch(r.Trained, HashOf("", episode))

	return hasTask || hasEpisode
}

// ActionName returns the name of a discrete action, or "".
func (r *Record) ActionName(action int) string {
	if action >= len(r.ActionNames) {
		return ""
	}

	return r.ActionNames[action]
}

func hashOfWeights(weights []byte) string {
	sum := sha256.Sum256(weights)

	return hex.EncodeToString(sum[:])
}

// Files returns the attachments that hold the policy, and sets its Hash.
func (p *Policy) Files() (map[string][]byte, error) {
	weights, err := p.Encode()
	if err != nil {
		return nil, err
	}

	p.Hash = hashOfWeights(weights)
	record, err := json.MarshalIndent(p.Record, "", " ")

	return map[string][]byte{WeightsFile: weights, RecordFile: append(record, '\n')}, err
}

// Load reads a policy. It works only while a step runs.
func Load(ctx context.Context, files Files) (*Policy, error) {
	weights, weightsErr := files.Read(ctx, WeightsFile)
	record, recordErr := files.Read(ctx, RecordFile)

	p, err := &Policy{Hash: hashOfWeights(weights)}, errors.Join(weightsErr, recordErr)
	if err != nil {
		return nil, err
	}

	if p.Policy, err = ppo.Decode(weights); err != nil {
		return nil, fmt.Errorf("reading %s: %w", WeightsFile, err)
	}

	if err := json.Unmarshal(record, &p.Record); err != nil {
		return nil, fmt.Errorf("reading %s: %w", RecordFile, err)
	}

	if len(p.CostNames) != len(p.Limits) || !slices.IsSorted(p.Trained) {
		return nil, fmt.Errorf("%s must have a name for each limit, and `trained_on` in order", RecordFile)
	}

	return p, nil
}
