package ppo

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// The texts are Python's base64.b64encode(struct.pack("<3f", 1, -2.5, 0.1)) and the like.
const packedNumbers = "AACAPwAAIMDNzMw9"

func shell(t *testing.T, c Command, script string) *Process {
	t.Helper()

	c.Argv, c.Variables = []string{"sh", "-c", script}, os.Environ()

	p, err := c.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}

	t.Cleanup(p.Close)

	return p
}

func TestPackedObservationsGetPackedActions(t *testing.T) {
	p := shell(t, Command{Timeout: time.Minute, Space: Space{Actions: 3, Continuous: true}},
		`read -r _; echo '{"obs": "`+packedNumbers+`"}'; read -r action; echo "$action" >&2`)

	first, err := p.Reset(1)
	if err != nil || !slices.Equal(first.Obs, []float32{1, -2.5, 0.1}) {
		t.Fatalf("got %v, %v", first.Obs, err)
	}

	if _, err := p.Step(first.Obs); !strings.HasSuffix(fmt.Sprint(err), `{"action": "`+packedNumbers+`"}`) {
		t.Errorf("got %v", err)
	}
}

func TestWrongPackedObservationsAreRefused(t *testing.T) {
	for _, text := range []string{"AADAfw==" /* NaN */, "AACAfw==" /* infinity */, "AACAPwA=", "1, 2", ""} {
		if _, err := new(parser).parse([]byte(`{"obs": "`+text+`"}`), true); !strings.HasPrefix(fmt.Sprint(err), "`obs`") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestAProgramThatAsksForEverRunsOutOfTime(t *testing.T) {
	c := Command{Timeout: 50 * time.Millisecond, Ask: func([]byte) ([]byte, error) { return []byte("{}"), nil }}

	_, err := shell(t, c, `while read -r _; do echo '{"ask": "judge"}'; done`).Reset(1)
	if !strings.Contains(fmt.Sprint(err), "gave no answer to request 1") {
		t.Errorf("got %v", err)
	}
}

func TestAnErrorOfAskIsKept(t *testing.T) {
	c := Command{Timeout: time.Minute, Ask: func([]byte) ([]byte, error) { return nil, os.ErrPermission }}

	if _, err := shell(t, c, `read -r _; echo '{"ask": "judge"}'; read -r _`).Reset(1); !errors.Is(err, os.ErrPermission) {
		t.Errorf("got %v", err)
	}
}
