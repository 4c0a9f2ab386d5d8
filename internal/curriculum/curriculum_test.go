package curriculum_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/curriculum"
	"github.com/rowmill/rowmill/internal/skill"
	"github.com/rowmill/rowmill/internal/stats"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// play adds runs of a task, of which the first few succeed.
func play(tally *curriculum.Tally, kind string, task any, successes, runs int, had ...string) {
	for i := range runs {
		tally.Add(curriculum.Run{Task: fmt.Sprint(kind, task), Kind: kind, Succeeded: i < successes, Had: had})
	}
}

func near(got stats.Interval, estimate, low, high float64) bool {
	return math.Abs(float64(got.Estimate)-estimate)+math.Abs(float64(got.Low)-low)+math.Abs(float64(got.High)-high) < 1e-5
}

func TestPairedHelpfulnessIsThatOfAWorkedExample(t *testing.T) {
	var tally curriculum.Tally

	with := []int{4, 4, 3, 1, 1, 3, 4, 3, 2, 3}
	for task, without := range []int{4, 3, 2, 0, 1, 4, 2, 3, 1, 2} {
		play(&tally, "own", task, without, 4)
		play(&tally, "own", task, with[task], 4, "s")
		play(&tally, "other", task, 4, 4)
		play(&tally, "other", task, 0, 4, "s")
		tally.Add(curriculum.Run{Task: fmt.Sprint("own", task), Unsure: []string{"s"}})
	}

	got := tally.Measure("s", []string{"own"})
	if !near(got.Interval, 0.15, -0.174090, 0.424090) || got.Comparison != "paired" ||
		[4]int{got.Tasks, got.RunsWith, got.RunsWithout, got.RunsUnsure} != [4]int{10, 40, 40, 10} {
		t.Errorf("%+v", got)
	}

	if got := tally.Measure("s", nil); got.Estimate != -0.425 {
		t.Errorf("on both kinds: %+v", got)
	}
}

func TestASkillIsNotBlamedForGettingTheHardTasks(t *testing.T) {
	var tally curriculum.Tally

	// Pooled, 20 of 50 succeed with it and 30 of 50 without. Within each kind it adds 0.1.
	for i, group := range []struct {
		kind             string
		successes, tasks int
		had              []string
	}{{"easy", 8, 10, []string{"s"}}, {"easy", 28, 40, nil}, {"hard", 12, 40, []string{"s"}}, {"hard", 2, 10, nil}} {
		for task := range group.tasks {
			play(&tally, group.kind, 100*i+task, max(0, min(1, group.successes-task)), 1, group.had...)
		}
	}

	got := tally.Measure("s", nil)
	if got.Estimate != 0.1 || got.Comparison != "unpaired" || got.Tasks != 100 || got.Low > 0 || got.High < 0.2 {
		t.Errorf("%+v", got)
	}
}

func TestOneSideAloneSaysNothing(t *testing.T) {
	var tally curriculum.Tally

	play(&tally, "", 1, 3, 3, "s")
	play(&tally, "", 2, 0, 3)

	for _, name := range []string{"s", "unused"} {
		if got := tally.Measure(name, nil); got.Estimate.Finite() || got.Low.Finite() || got.Comparison != "" {
			t.Errorf("%+v", got)
		}
	}
}

func TestTheBudgetFallsToZero(t *testing.T) {
	var skills []curriculum.Helpfulness
	for name, gain := range map[string]float64{"a": 0, "b": 0.3, "c": -0.1, "d": math.NaN(), "e": 0.2, "f": 0.1} {
		skills = append(skills, curriculum.Helpfulness{Skill: name, Interval: stats.Point(stats.Number(gain))})
	}

	for stages, want := range map[int]string{3: "6befad 3bef 0", 5: "6befad 5befad 3bef 2be 0", 2: "6befad 0"} {
		got := make([]string, stages)

		for _, p := range curriculum.Schedule(skills, 6, stages) {
			if p.Rank == 1 {
				got[p.Stage-1] = fmt.Sprint(p.Budget)
			}

			if p.Status == curriculum.Kept {
				got[p.Stage-1] += p.Skill
			}
		}

		if strings.Join(got, " ") != want {
			t.Errorf("%d stages: %q", stages, got)
		}
	}
}

const (
	about   = "How to pay money back to a customer."
	refunds = "Look up the payment first.\nNever pay back more than was paid, and tell the customer when it arrives."
	tone    = "Be brief, and tell the customer when it arrives. Thank them once and no more."
)

func finder() *curriculum.Finder {
	files := map[string]string{"a.md": "Limits are per card."}

	return curriculum.NewLibrary([]skill.Skill{
		{Name: "refunds", Description: about, Instructions: refunds, Files: files},
		{Name: "tone", Instructions: tone},
		{Name: "zh", Instructions: "退款之前必须先查询订单的支付记录"},
	}, 6).Finder()
}

// chat makes a run of messages that are written ROLE:TEXT.
func chat(messages ...string) *trajectory.Trajectory {
	t := &trajectory.Trajectory{}

	for i, message := range messages {
		role, text, _ := strings.Cut(message, ":")

		m := trajectory.Message{Role: role, Content: text, Generated: role == "assistant"}
		if role == "call" {
			m = trajectory.Message{Role: "assistant", Generated: true, Calls: []trajectory.Call{{Name: "read", Arguments: text}}}
		}

		if i > 0 {
			m.Parent = new(i - 1)
		}

		t.Messages = append(t.Messages, m)
	}

	return t
}

func TestWhichSkillsARunHad(t *testing.T) {
	cut := chat("system:" + tone)
	cut.Messages[0].Incomplete = true

	for want, run := range map[string]*trajectory.Trajectory{
		"[refunds tone] []":   chat("system:Hi.\r\n  " + strings.ReplaceAll(refunds, "\n", "\r\n  ") + tone),
		"[refunds] []":        chat(fmt.Sprintf(`tool:{"text": %q}`, refunds)),
		"[] [refunds]":        chat("system:" + strings.Replace(refunds, "first", "last", 1)),
		"[] []":               chat("system:- refunds: "+about, "assistant:"+refunds),
		"[tone] [refunds zh]": cut,
	} {
		if got := fmt.Sprint(finder().Had(run)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestASkillGoesWithItsFrame(t *testing.T) {
	for _, framed := range []string{
		refunds,
		refunds + "\n\n" + refunds,
		"## Skill: refunds\n" + about + "\n\n" + strings.ReplaceAll(refunds, "\n", "\r\n"),
		"---\nname: refunds\ndescription: " + about + "\n---\n\n" + refunds,
		"<skill name=\"refunds\">\n" + refunds + "\n</skill>",
		"<skill>\n<name>refunds</name>\n<text>" + refunds + "</text>\n</skill>",
		"<skill>\n<name>\nrefunds\n</name>\n<description>\n" + about + "\n</description>\n</skill>",
		"- **refunds**: " + about,
		"- refunds: " + about + " (file: /skills/refunds/SKILL.md)",
	} {
		run := chat("system:Rules for refunds.\n\n"+framed+"\n\n## Skill: tone\n"+tone, "user:Hi", "assistant:Done.")
		run.Messages[2].Recorded = trajectory.Recorded{Prompt: []int32{1}, Completion: []int32{2}, Logprobs: []float64{-1}}

		withdrawn, why := finder().Withdraw(run, []string{"refunds", "zh"})
		if got := run.Messages[0].Content; why != nil || got != "Rules for refunds.\n\n## Skill: tone\n"+tone ||
			!slices.Equal(withdrawn, []string{"refunds"}) || fmt.Sprint(run.Messages[2].Recorded) != "{[] [] []}" {
			t.Errorf("%q: %q, %q, %v", framed, got, withdrawn, why)
		}
	}
}

func TestAnEmptiedMessageLeavesThePath(t *testing.T) {
	run := chat("system:"+refunds, "user:Hi", "assistant:Done.")
	run.Messages[0].Incomplete = true

	if _, why := finder().Withdraw(run, []string{"refunds"}); why != nil || run.Messages[1].Parent != nil ||
		!run.Messages[1].Incomplete {
		t.Errorf("%+v, %v", run.Messages, why)
	}
}

func TestARunThatWouldKeepPartOfASkillIsRefused(t *testing.T) {
	defined := chat("user:Hi")
	defined.Tools = `[{"description": "Skills:\n` + about + `"}]`

	for want, runs := range map[string][]*trajectory.Trajectory{
		curriculum.Loaded: {
			chat("user:Hi", "call:{}", "tool:"+refunds),
			chat("user:Hi", "call:{}", "tool:1 limits are per card"),
			chat("user:Hi", "call:{}", "tool:ok", "user:"+refunds),
			chat("user:Hi", `call:{"path": "skills/refunds/SKILL.md"}`),
			chat("user:Hi", "call:{}", `tool:"\u9000\u6b3e\u4e4b\u524d\u5fc5\u987b"`),
		},
		curriculum.Quoted: {
			chat("system:"+refunds+" Go.", "assistant:I must NEVER pay back more than was paid!"),
			chat("system:"+refunds+" Go.", "assistant:The Refunds skill applies."),
			chat("user:Hi", `call:{"note": "the payment first.\nNever pay back"}`),
		},
		curriculum.Remains: {
			chat("system:" + strings.Replace(refunds, "first", "last", 1)),
			chat("system:" + refunds + "\nAgain: never pay back more than was paid."),
			chat("system:Hi", "user:"+refunds, "assistant:Understood."),
			defined,
		},
		"": {chat("system:"+tone, "user:Hi", "assistant:Your refunds are due. I have the skill for that.")},
	} {
		for i, run := range runs {
			_, why := finder().Withdraw(run, []string{"refunds", "zh"})
			if (why == nil) != (want == "") || why != nil && why.Reason != want {
				t.Errorf("%q, case %d: %v", want, i, why)
			}
		}
	}
}
