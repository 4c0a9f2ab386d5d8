package use

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/recall/receipt"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// request is one to recall, as the trace or the log has it.
type request struct {
	id, tenant string
	at         time.Time

	failed, served bool

	// unclear says that neither has what came of it.
	unclear bool

	// call is nil if the trace does not show it, as when the harness asked for the agent.
	call *action.Action
}

var recallCommand = regexp.MustCompile(`(?:^|[\s;&|(/])rowmill(?:\s+--[\w-]+(?:[=\s]\S+)?)*\s+recall\b`)

func asks(a *action.Action) bool {
	return receipt.IsTool(a.Tool) || recallCommand.MatchString(a.Command)
}

// requests returns those of a run. Where the log has one, it knows better than the trace what was served.
func (d *Detector) requests(t *trajectory.Trajectory, actions []action.Action) (all []request) {
	for i := range actions {
		call := &actions[i]
		id := receipt.IDIn(call.Text())

		switch logged := d.byID[id]; {
		case logged != nil:
			all = append(all, *logged)
			all[len(all)-1].call = call
		case id != "" || asks(call):
			all = append(all, d.unlogged(id, call))
		}
	}

	for _, logged := range d.byRun[receipt.Key(t.TaskRunID)] {
		ours := logged.tenant == t.TenantID || logged.tenant == "" || t.TenantID == ""
		if !ours || slices.ContainsFunc(all, func(r request) bool { return r.id == logged.id }) {
			continue
		}

		// A call that shows no id is taken for the next that the log has. If it failed, the reply never arrived.
		switch at := slices.IndexFunc(all, func(r request) bool { return r.id == "" }); {
		case at < 0:
			all = append(all, *logged)
		case all[at].failed:
			all[at].id = logged.id
		default:
			call := all[at].call
			all[at] = *logged
			all[at].call = call
		}
	}

	return all
}

// What recall writes, however a harness has quoted it: an error, and a reply as far as its playbooks.
var (
	errorReply = regexp.MustCompile(`\(request_id recall-\w+\)`)
	wholeReply = regexp.MustCompile(`\bpreferred_path\b|Request recall-\w+`)
)

// unlogged reads a request from its result, as a server appends to the log only now and then, or not at all. Any other
// text than recall's own may be a harness's word for a server that is down.
func (d *Detector) unlogged(id string, call *action.Action) request {
	text := call.Text()
	r := request{id: id, call: call, served: strings.Contains(text, d.sha256)}
	r.failed = !r.served && (call.Failed || errorReply.MatchString(text))
	r.unclear = !r.served && !r.failed && !wholeReply.MatchString(text)

	return r
}

// informed returns the actions that the agent chose once it had the asset, and whether it ever had.
func (d *Detector) informed(t *trajectory.Trajectory, actions []action.Action, requests []request) (
	_ []action.Action, given bool,
) {
	var after []func(*action.Action) bool

	if at := slices.IndexFunc(t.Messages, d.shownIn); at >= 0 {
		after = append(after, afterMessage(t, at))
	}

	for _, r := range requests {
		if r.served {
			after = append(after, r.before(t))
		}
	}

	// Whoever runs the asset's own file has it.
	if at := slices.IndexFunc(actions, func(a action.Action) bool { return runsFile(d.asset, &a) }); at >= 0 {
		after = append(after, func(a *action.Action) bool { return a.Step >= actions[at].Step })
	}

	return slices.DeleteFunc(slices.Clone(actions), func(a action.Action) bool {
		return !slices.ContainsFunc(after, func(is func(*action.Action) bool) bool { return is(&a) })
	}), len(after) > 0
}

// shownIn reports whether a message gave the agent this very content.
func (d *Detector) shownIn(m trajectory.Message) bool {
	if m.Role == trajectory.Assistant {
		return false
	}

	return slices.ContainsFunc(textsIn(m.Content), func(text string) bool {
		return strings.Contains(collapse(text), d.text)
	})
}

// afterMessage leaves out a call that was made together with the one whose result the message is.
func afterMessage(t *trajectory.Trajectory, position int) func(*action.Action) bool {
	step := slices.IndexFunc(t.Steps, func(s trajectory.Step) bool { return s.Message != nil && *s.Message == position })

	return func(a *action.Action) bool { return a.Turn > position || a.Turn < 0 && a.Step > step }
}

// before returns the test of whether an action followed the request. One that only the log has came at the start,
// unless the clocks say otherwise.
func (r request) before(t *trajectory.Trajectory) func(*action.Action) bool {
	return func(a *action.Action) bool {
		if r.call != nil {
			return a.Step > r.call.Step && a.Turn != r.call.Turn
		}

		began := t.Steps[a.Step].StartedAt

		return began.IsZero() || !began.Before(r.at)
	}
}

// deepest bounds how often JSON is looked for inside the strings of JSON.
const deepest = 8

// textsIn returns a text and, if it is JSON, every string in it.
func textsIn(text string) (texts []string) {
	var add func(value gjson.Result, depth int)

	add = func(value gjson.Result, depth int) {
		switch {
		case depth > deepest:
		case value.IsObject() || value.IsArray():
			for _, member := range value.ForEach {
				add(member, depth+1)
			}
		case value.Type == gjson.String:
			if texts = append(texts, value.Str); jsontext.Nested(value.Str) {
				add(gjson.Parse(value.Str), depth+1)
			}
		}
	}

	add(gjson.Result{Type: gjson.String, Str: text}, 0)

	return texts
}

func collapse(text string) string { return strings.Join(strings.Fields(text), " ") }
