package lock

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"github.com/rowmill/rowmill/internal/lake"
)

// Each agent has a journal in this topic, with an event of this kind for each of its releases.
const (
	Topic       = "release"
	CreatedKind = "created"
)

// Created is a lock that has been given a number, and the body of the event that says so.
type Created struct {
	Number int `json:"release"`
	Lock

	// Revision says where its files are kept, such as a commit.
	Revision string `json:"revision,omitempty"`
	Note     string `json:"note,omitempty"`
}

// Ref returns AGENT@NUMBER.
func (c *Created) Ref() string {
	return fmt.Sprintf("%s@%d", c.Agent, c.Number)
}

var refPattern = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9_.-]*)@([1-9][0-9]{0,8})$`)

// ParseRef splits AGENT@NUMBER, and reports whether the text has that form. Where a release is expected, any other
// text is the path of its file.
func ParseRef(text string) (agent string, number int, ok bool) {
	match := refPattern.FindStringSubmatch(text)
	if match == nil {
		return "", 0, false
	}

	number, _ = strconv.Atoi(match[2]) // The pattern admits only what fits.

	return match[1], number, true
}

// Resolve returns the lock of AGENT@NUMBER from the lake, or [lake.ErrUnknown], and reads any other text as a path.
func Resolve(ctx context.Context, catalog *lake.Catalog, refOrFile string) (*Lock, error) {
	agent, number, isRef := ParseRef(refOrFile)
	if !isRef {
		return Read(ctx, catalog, refOrFile)
	}

	events, err := catalog.Events(ctx, lake.Journal{Topic: Topic, Name: agent})
	if err != nil {
		return nil, err
	}

	for _, event := range events {
		if event.Kind != CreatedKind {
			continue
		}

		var created Created
		if err := event.Decode(&created); err != nil || created.Number == number {
			return &created.Lock, err
		}
	}

	return nil, fmt.Errorf("%w release %s", lake.ErrUnknown, refOrFile)
}
