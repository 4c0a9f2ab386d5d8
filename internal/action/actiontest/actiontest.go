// Package actiontest builds trajectories for tests, from a line for each turn.
package actiontest

import (
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// Run returns a run that opens with a user's request, as step 0, and goes on with these lines:
//
//	user: TEXT
//	say: TEXT
//	mark: KIND NAME STATUS [EVIDENCE]
//	TOOL [ARGUMENTS] -> RESULT
//	TOOL [ARGUMENTS] !> RESULT THAT IS FLAGGED AS FAILED
//	TOOL [ARGUMENTS]
//	back: MESSAGE
//
// Each line is one step, but a call has the model's before its own. Calls joined by " & " are in one message, and one
// without an arrow has no result. After `back`, which is no step, the run goes on from that message.
func Run(lines ...string) *trajectory.Trajectory {
	saved := &trajectory.Transcript{
		Turns: []*trajectory.Turn{{Role: trajectory.User, Content: "Do the task."}}, Branches: map[int]int{},
	}

	for _, line := range lines {
		switch word, rest, _ := strings.Cut(line, ": "); word {
		case "user":
			saved.Turns = append(saved.Turns, &trajectory.Turn{Role: trajectory.User, Content: rest})
		case "say":
			saved.Turns = append(saved.Turns, &trajectory.Turn{Role: trajectory.Assistant, Content: rest})
		case "back":
			saved.Branches[len(saved.Turns)], _ = strconv.Atoi(rest)
		case "mark":
			parts := append(strings.SplitN(rest, " ", 4), "")
			step := trajectory.Step{Kind: parts[0], Name: parts[1], Status: parts[2], Evidence: parts[3]}
			saved.Milestones = append(saved.Milestones, trajectory.Milestone{Step: step, After: len(saved.Turns)})
		default:
			saved.Turns = append(saved.Turns, calls(line)...)
		}
	}

	t := &trajectory.Trajectory{}
	t.FromTranscript(saved)

	return t
}

// calls returns a message and its results. Every message uses the same ids, as some logs do.
func calls(line string) []*trajectory.Turn {
	turns := []*trajectory.Turn{{Role: trajectory.Assistant}}

	for i, one := range strings.Split(line, " & ") {
		asked, result, failed := strings.Cut(one, " !>")

		answered := failed
		if !failed {
			asked, result, answered = strings.Cut(one, " ->")
		}

		id := "c" + strconv.Itoa(i)
		name, arguments, _ := strings.Cut(asked, " ")
		turns[0].Calls = append(turns[0].Calls, trajectory.Call{ID: id, Name: name, Arguments: arguments})

		if answered {
			turns = append(turns, &trajectory.Turn{
				Role: trajectory.Tool, ToolCallID: id, Content: strings.TrimSpace(result), Failed: failed,
			})
		}
	}

	return turns
}
