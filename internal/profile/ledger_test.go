package profile_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/profile"
)

// diary plays one user's nights and decisions, all on the key "seat".
type diary struct {
	*profile.Ledger

	t *testing.T
}

func newDiary(t *testing.T) *diary { return &diary{&profile.Ledger{}, t} }

// do takes "confirm VALUE", "rollback VERSION", either with "@SEEN", or else a night's evidence as words such as
// "e1=aisle": the channel's initial, the run and the value.
func (d *diary) do(event string) error {
	event, seen, _ := strings.Cut(event, " @")
	kind, operand, _ := strings.Cut(event, " ")
	wish := profile.Decision{Kind: kind, Seen: d.Latest()}

	if seen != "" {
		wish.Seen, _ = strconv.Atoi(seen)
	}

	switch kind {
	case profile.Confirm:
		wish.Key, wish.Value = "seat", operand
	case profile.Rollback:
		to, _ := strconv.Atoi(operand)
		wish.To = &to
	default:
		d.night(strings.Fields(event))

		return nil
	}

	decision, err := d.Decide(wish)
	if decision != nil {
		d.Decisions = append(d.Decisions, decision)
	}

	return err
}

func (d *diary) night(evidence []string) {
	channels := map[byte]string{'e': profile.Explicit, 'i': profile.Inferred, 'h': profile.Habit}
	all := slices.Clone(d.Observations)

	for _, word := range evidence {
		run, value, _ := strings.Cut(word[1:], "=")
		o := &profile.Observation{Key: "seat", Value: value, Channel: channels[word[0]], TrajectoryID: run}
		o.Identify()
		all = append(all, o)
	}

	ledger, err := profile.NewLedger(d.User, all, d.Decisions)
	if err != nil {
		d.t.Fatal(err)
	}

	d.Ledger = ledger
	d.TakeIn(map[string]profile.Threshold{"seat": {Runs: 3, Share: 0.6}})
}

func (d *diary) at(version int) *profile.Profile {
	p, err := d.Profile(version)
	if err != nil {
		d.t.Fatal(err)
	}

	return p
}

// seat returns the value that stands, "!" if it is confirmed, and "?VALUE" for each that waits.
func (d *diary) seat() (text string) {
	for _, e := range d.at(d.Latest()).Entries {
		o := e.Outline()
		if text = o.Value; o.Confirmed {
			text += "!"
		}

		for _, rival := range o.Rivals {
			text += "?" + rival
		}
	}

	return text
}

func TestRules(t *testing.T) {
	for name, story := range map[string][]string{
		"a habit needs enough runs":   {"h1=a h2=a ->", "h2=a ->", "h3=a -> a"},
		"and a share, at least":       {"h1=a h2=a h3=a h4=b h5=b -> a", "h6=c ->"},
		"rank settles, either way":    {"h1=a h2=a h3=a -> a", "i4=b -> b", "e5=c -> c", "i6=d h7=a -> c"},
		"equals overwrite nothing":    {"e1=a -> a", "e2=b -> a?b", "e3=b e4=a -> a?b"},
		"equals at once give nothing": {"e1=a e2=b -> ?a?b", "i3=a -> ?a?b", "confirm b -> b!"},
		"a higher rank ends a tie":    {"i1=a i2=b -> ?a?b", "e3=b -> b"},
		"a tie above leaves it":       {"i1=a -> a", "e2=b e3=c -> a?b?c", "confirm a -> a!"},
		"support raises the rank":     {"i1=a -> a", "e2=a -> a", "i3=b -> a"},
		"a new habit waits":           {"h1=a h2=a h3=a -> a", "h4=b h5=b h6=b h7=b h8=b -> a?b"},
		"confirmed yields to no rank": {"i1=a -> a", "confirm a -> a!", "e2=b -> a!?b"},
		"nor does it lapse":           {"h1=a h2=a h3=a -> a", "confirm a -> a!", "h4=b h5=c h6=d -> a!"},
		"only new evidence reopens":   {"e1=a -> a", "e2=b -> a?b", "confirm a -> a!", "e1=a e2=b -> a!", "e3=b -> a!?b"},
		"a mind may change back":      {"e1=a e2=b -> ?a?b", "confirm b -> b!", "e3=a -> b!?a", "confirm a -> a!"},
		"unseen evidence stays":       {"e1=a e2=b -> ?a?b", "e3=c -> ?a?b?c", "confirm a @1 -> a!?c"},
		"a rollback holds":            {"i1=a -> a", "e2=b -> b", "rollback 1 -> a", "i1=a e2=b -> a", "e3=b -> b"},
		"and can be rolled back":      {"i1=a -> a", "e2=b -> b", "rollback 0 ->", "rollback 2 -> b"},
		"it undoes a confirmation":    {"e1=a -> a", "e2=b -> a?b", "confirm b -> b!", "rollback 2 -> a?b"},
		"but no unseen evidence":      {"i1=a -> a", "e2=b -> b", "i3=c -> b", "rollback 1 @2 -> a?c"},
		"a rejected habit starts anew": {
			"h1=a h2=a h3=a -> a", "h4=b h5=b h6=b h7=b h8=b -> a?b", "confirm a -> a!", "h9=b -> a!",
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDiary(t)

			for _, line := range story {
				event, want, _ := strings.Cut(line, " ->")
				if err := d.do(event); err != nil || d.seat() != strings.TrimSpace(want) {
					t.Fatalf("%s: got %q, %v", line, d.seat(), err)
				}
			}
		})
	}
}

func TestDecisionsThatMakeNoVersion(t *testing.T) {
	for _, c := range []struct{ story, complaint string }{
		{"e1=a i2=b, confirm b", `the choice is among ["a"]`},
		{"h1=a, confirm a", `has no "seat"`},
		{"e1=a, rollback 2", "no version 2"},
		{"e1=a, rollback -1", "no version -1"},
		{"e1=a, confirm a @7", "no version 7"},
		{"e1=a e2=b, confirm a, confirm b @1", profile.ErrOvertaken.Error()},
		{"e1=a, e2=b, confirm a, rollback 1 @2", profile.ErrOvertaken.Error()},
		{"e1=a, rollback 1", ""},
		{"e1=a, confirm a, confirm a", ""},
		{"e1=a e2=b, confirm a, confirm a @1", ""},
		{"e1=a, e2=b, rollback 1, rollback 1", ""},
	} {
		d, events := newDiary(t), strings.Split(c.story, ", ")

		for _, event := range events[:len(events)-1] {
			if err := d.do(event); err != nil {
				t.Fatal(err)
			}
		}

		before := d.Latest()

		err := d.do(events[len(events)-1])
		if d.Latest() != before || (err == nil) != (c.complaint == "") || !strings.Contains(fmt.Sprint(err), c.complaint) {
			t.Errorf("%s: version %d after %d, and %v", c.story, d.Latest(), before, err)
		}
	}
}

// In any story, a version stays as it was, a rollback gives just that version, and old evidence changes nothing.
func TestRandomStories(t *testing.T) {
	for seed := range uint64(150) {
		random, d := rand.New(rand.NewPCG(seed, 0)), newDiary(t)
		past := [][]profile.Entry{{}}

		var evidence []string

		for range 14 {
			value, to := string(rune('a'+random.IntN(3))), random.IntN(len(past))

			switch random.IntN(4) {
			case 0:
				_ = d.do("confirm " + value) // it need not be among the choices
			case 1:
				_ = d.do(fmt.Sprint("rollback ", to)) // there may be no version yet
				d.expect(seed, d.Latest(), past[to])
			default:
				for range 1 + random.IntN(3) {
					evidence = append(evidence, fmt.Sprintf("%c%d=%s", "eihhhhhh"[random.IntN(8)], len(evidence), value))
				}

				d.night(evidence)
			}

			if d.Latest() == len(past) {
				past = append(past, d.at(d.Latest()).Entries)
			}

			random.Shuffle(len(evidence), func(i, j int) { evidence[i], evidence[j] = evidence[j], evidence[i] })

			if d.night(evidence); d.Latest() != len(past)-1 {
				t.Fatalf("seed %d: old evidence made version %d", seed, d.Latest())
			}
		}

		for version, want := range past {
			d.expect(seed, version, want)
		}
	}
}

func (d *diary) expect(seed uint64, version int, want []profile.Entry) {
	d.t.Helper()

	if diff := cmp.Diff(outlines(want), outlines(d.at(version).Entries)); diff != "" {
		d.t.Fatalf("seed %d, version %d (-want +got):\n%s", seed, version, diff)
	}
}

// outlines has each entry's outline, and the ids of the evidence for each choice.
func outlines(entries []profile.Entry) (all []any) {
	for _, e := range entries {
		all = append(all, e.Outline())

		for _, choice := range e.Choices() {
			for _, o := range choice.Evidence {
				all = append(all, o.ID)
			}
		}
	}

	return all
}

func TestSubAgentsAreOneRun(t *testing.T) {
	d := newDiary(t)
	d.night([]string{"h1=a", "h2=a", "h3=a"})
	d.Observations[0].TaskRunID, d.Observations[1].TaskRunID = "run", "run"

	if got := d.seat(); got != "" {
		t.Errorf("two runs make the habit %q", got)
	}
}

func TestUnknownDecisionIsRefused(t *testing.T) {
	if _, err := profile.NewLedger(profile.User{}, nil, []*profile.Decision{{Kind: "merge"}}); err == nil {
		t.Error("it was passed over")
	}
}
