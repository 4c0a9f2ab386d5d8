package stall_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/action/actiontest"
	"github.com/rowmill/rowmill/internal/stall"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// times repeats some lines, with the number of the lap for each #.
func times(n int, lap ...string) (lines []string) {
	for i := range n {
		for _, line := range lap {
			lines = append(lines, strings.ReplaceAll(line, "#", strconv.Itoa(i)))
		}
	}

	return lines
}

func find(run *trajectory.Trajectory) ([]stall.Stall, bool) {
	return stall.Find(run, action.Of(run), stall.DefaultLimits())
}

func describe(run *trajectory.Trajectory) string {
	var parts []string

	found, sure := find(run)
	for _, s := range found {
		part := fmt.Sprintf("%s x%d %v from %d", s.Kind, s.Repeats, s.Steps, *s.Resume)
		if s.Recovered {
			part += " recovered"
		}

		parts = append(parts, part)
	}

	if !sure && len(found) == 0 {
		return "unknown"
	}

	return strings.Join(parts, "; ")
}

func TestFind(t *testing.T) {
	const thrice = "repeat x3 [2 4 6] from 2"

	for _, c := range []struct {
		name  string
		lines []string
		want  string
	}{
		{"one retry", times(2, "read -> a"), ""},
		{"unchanged", times(3, "read -> a"), thrice},
		{"an error is no good step", times(3, "read !> no"), "repeat x3 [2 4 6] from 0"},
		{"respelled", []string{`f {"a":1,"b":2} -> x`, `f {"b": 2, "a": 1.0} -> x`, `f {"a":1, "b":2} -> x`}, thrice},
		{"other arguments", times(12, `get {"n":#} -> in stock`), ""},
		{"stamps", times(3, `get -> {"request_id": "r#", "at": "2025-01-01T10:00:0#Z", "elapsed_ms": 1#}`), thrice},
		{"time taken", times(3, `test -> 1 failed in 0.1#s`), thrice},
		{"a clock", times(3, `now -> 2025-01-01T10:00:0#Z`), ""},
		{"a queue", times(3, `next -> {"id": "0000000#-0000-4000-8000-000000000000"}`), ""},
		{"polling", times(12, "read -> #0% done", "sleep -> ok"), ""},
		{"polling that never ends", times(12, "job -> running"), "repeat x12 " + evens(12) + " from 2"},
		{"a duration in Chinese", times(3, "get -> 无结果，耗时 1# ms"), thrice},
		{"polling in Chinese", append(times(12, "job -> 处理中"), "job -> 已完成"), ""},
		{"polling that ends", append(times(12, "job -> pending"), "job -> done"), ""},
		{
			"polling that took a restart", append(times(3, "job -> pending"), "restart -> ok", "job -> done"),
			thrice + " recovered",
		},
		{"one of two polls moves", times(4, "get_job -> running", "get_log -> line #"), ""},
		{"tests after edits", times(4, `edit {"n":#} -> ok`, "test !> 1 failed", "read -> a"), ""},
		{"looking again", times(4, `read -> a`, `search {"n":#} -> hit #`), ""},
		{"failing again", times(3, `book !> no`, `search {"n":#} -> hit #`), "repeat x3 [2 6 10] from 0"},
		{"thinking", times(3, `read -> a`, `think {"n":#} ->`), "repeat x3 [2 6 10] from 2"},
		{"two laps", times(2, "a -> 1", "b -> 2"), ""},
		{"cycle", times(3, "a -> 1", "b -> 2"), "cycle x3 " + evens(6) + " from 4"},
		{"a doubled call in a cycle", times(3, "a -> 1", "a -> 1", "b -> 2"), "cycle x3 " + evens(9) + " from 2"},
		{"at once", []string{"a -> 1 & a -> 1 & a -> 1"}, ""},
		{
			"at once in any order",
			[]string{"a -> 1 & b -> 2", "b -> 2 & a -> 1", "a -> 1 & b -> 2"},
			"cycle x3 [2 3 5 6 8 9] from 3",
		},
		{"nothing found", times(10, `search {"n":#} -> []`), "no_progress x10 " + evens(10) + " from 0"},
		{"not yet", times(9, `search {"n":#} !> no`), ""},
		{"got out", append(times(3, "read -> a"), "edit -> ok"), thrice + " recovered"},
		{"gave up", append(times(3, "read -> a"), "submit -> ok", "say: Sorry.", "user: Bye."), thrice},
		{"asked again", times(3, "get -> sunny", "say: Sunny.", "user: And on day #?"), ""},
		{"farewells", times(3, "say: Bye.", "user: Bye."), "repeat x3 [1 3 5] from 1"},
		{"commands in text", times(3, "say: Try #.\n```\nmake\n```", "user: Done."), "repeat x3 [1 3 5] from 1"},
		{"branches", times(3, "back: 0", "read -> a"), ""},
		{"new contexts", times(3, "back: -1", "read -> a"), thrice},
		{"no results", times(3, "read"), "unknown"},
		{"too few to hide one", times(2, "read"), ""},
	} {
		if got := describe(actiontest.Run(c.lines...)); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", c.name, got, c.want)
		}
	}
}

// evens prints the steps of so many calls in a row.
func evens(n int) string {
	steps := make([]int, n)
	for i := range steps {
		steps[i] = 2 + 2*i
	}

	return fmt.Sprint(steps)
}

func TestEachInvocationOfAnAgentStandsAlone(t *testing.T) {
	run := actiontest.Run(times(3, "read -> a")...)
	for at := 1; at < len(run.Steps); at++ {
		run.Steps[at].AgentPath, run.Steps[at].Parent = "main/helper", new((at-1)/2)
	}

	if got := describe(run); got != "" {
		t.Error(got)
	}
}

func TestWhatTheRecordLacksIsNotNo(t *testing.T) {
	abridged := actiontest.Run(times(3, "read -> [text:9:#]")...)
	abridged.Content = "digest"

	silent := &trajectory.Trajectory{
		Steps: slices.Repeat([]trajectory.Step{{Kind: trajectory.ModelStep, Status: trajectory.OK}}, 3),
	}

	cut := actiontest.Run(times(3, "read -> the same start")...)
	cut.AddGap(trajectory.CutAttribute, "a result")

	for i := range cut.Messages {
		cut.Messages[i].Incomplete = true
	}

	for i, run := range []*trajectory.Trajectory{abridged, silent, cut} {
		if got := describe(run); got != "unknown" {
			t.Errorf("run %d: %q", i, got)
		}
	}
}

// Whatever else is found, three equal laps are, and no stall is found in fewer than three equal calls.
func TestAgainstBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))

	for range 2000 {
		lines := make([]string, 1+random.IntN(9))
		for i := range lines {
			lines[i] = string(rune('a'+random.IntN(3))) + " -> x"
		}

		laps, thrice := false, false

		for from := range lines {
			thrice = thrice || strings.Count(strings.Join(lines, ""), lines[from]) >= 3

			for lap := 1; from+3*lap <= len(lines); lap++ {
				laps = laps || slices.Equal(lines[from:from+3*lap], slices.Repeat(lines[from:from+lap], 3))
			}
		}

		if found, _ := find(actiontest.Run(lines...)); laps && found == nil || !thrice && found != nil {
			t.Fatalf("%q: found %+v", lines, found)
		}
	}
}

func BenchmarkFind(b *testing.B) {
	for _, calls := range []int{5_000, 50_000} {
		for _, c := range []struct {
			name  string
			lines []string
		}{
			{"repeat", times(calls, "read -> a")},
			{"cycle", times(calls/2, "a -> 1", "b -> 2")},
			{"polling", times(calls, "job -> # rows done")},
			{"work", times(calls/2, `edit {"n":#} -> ok`, "test !> 1 failed")},
		} {
			run := actiontest.Run(c.lines...)

			b.Run(fmt.Sprint(c.name, "/", calls), func(b *testing.B) {
				for b.Loop() {
					find(run)
				}
			})
		}
	}
}
