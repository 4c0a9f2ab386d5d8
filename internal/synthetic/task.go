package synthetic

import (
	"fmt"
	"strings"
)

const instructions = "You are the support agent of a bicycle shop. Look up the order before you act on it."

// task is one request, and what the agent did about it.
type task struct {
	id, request, reply string
	order, item        string
	remedy             remedy

	// timesOut says that the remedy works only on the second try.
	timesOut bool

	// failure is what the lookup gave in place of the order, which leaves the agent unable to help.
	failure string
}

type remedy struct{ tool, wish, done string }

var (
	remedies = []remedy{
		{"refund_order", "I would like my money back.", "I have refunded order %s, so the %s costs you nothing."},
		{"ship_replacement", "Could you send another one?", "A new %[2]s leaves tomorrow, free, under order %[1]s."},
		{"book_repair", "Can your workshop fix it?", "Bring the %[2]s in this week, and quote order %[1]s."},
	}
	items = []string{
		"front light", "gravel tyre", "floor pump", "saddle bag", "chain lock", "child seat", "rear rack", "bell",
		"water bottle", "helmet", "brake lever", "mudguard",
	}
	faults = []string{
		"arrived with a crack along one side", "stopped working after two rides", "is not the colour in the picture",
		"came without its mounting bolts", "rattles on every bump", "was soaked when I opened the box",
		"does not fit my frame", "has started to rust already", "smells strongly of solvent",
	}
	reasons = []string{
		"I ride to work every day.", "It was meant as a birthday present.", "We leave on a tour next week.",
		"This is my third order with you.", "I still have all the packaging.", "My old one lasted for years.",
	}
)

// evalQuestion is worded unlike the other requests, so that only a copy of it shares its words.
func evalQuestion(i int) string {
	return fmt.Sprintf("Suppose a %s bought %d days ago %s, does the %s warranty still cover the postage?",
		items[i], 20+7*i, strings.Join(strings.Fields(faults[i%len(faults)])[:3], " "), items[i])
}

func (s *sample) newTask() task {
	t := task{
		order:    fmt.Sprintf("B%05d", s.random.IntN(100_000)),
		item:     pick(s, items...),
		remedy:   pick(s, remedies...),
		timesOut: s.chance(12),
	}

	t.request = fmt.Sprintf("The %s from order %s %s. %s %s",
		t.item, t.order, pick(s, faults...), pick(s, reasons...), t.remedy.wish)
	t.reply = "Sorry about that. " + fmt.Sprintf(t.remedy.done, t.order, t.item)

	switch draw := s.random.IntN(100); {
	case draw < 4: // someone tried the evaluation's questions on the live agent
		t.request = fmt.Sprintf("About order %s. %s", t.order, evalQuestion(s.random.IntN(len(items))))
	case draw < 8:
		t.request += " My account has " + "password" + "=" + fmt.Sprintf("spokes-%04d", s.random.IntN(10_000))
	case draw < 10: // a key was held down
		t.request += strings.Repeat(" please", 1500)
	case draw < 14:
		t.failure = "Error: no such order"
		t.reply = fmt.Sprintf("I cannot find order %s. Could you check the number?", t.order)
	}

	return t
}

// message is one turn of a conversation. One with a tool is a call, and one with only a call's id is its result.
type message struct {
	role, text              string
	callID, tool, arguments string
}

func (t task) conversation() []message {
	messages := []message{{role: "system", text: instructions}, {role: "user", text: t.request}}

	call := func(tool string, arguments object, result string) {
		id := fmt.Sprintf("call_%s_%d", t.id, len(messages)/2)
		messages = append(messages,
			message{role: "assistant", callID: id, tool: tool, arguments: text(arguments)},
			message{role: "tool", callID: id, text: result})
	}

	if t.failure != "" {
		call("find_order", object{"order": t.order}, t.failure)

		return append(messages, message{role: "assistant", text: t.reply})
	}

	call("find_order", object{"order": t.order}, text(object{"item": t.item, "status": "delivered"}))

	if t.timesOut {
		call(t.remedy.tool, object{"order": t.order}, "Error: the warehouse system did not answer")
	}

	call(t.remedy.tool, object{"order": t.order}, text(object{"done": true}))

	return append(messages, message{role: "assistant", text: t.reply})
}

// transcript returns a conversation in OpenAI's layout.
func transcript(messages []message) []object {
	all := make([]object, len(messages))

	for i, m := range messages {
		switch {
		case m.tool != "":
			call := object{"id": m.callID, "type": "function", "function": object{"name": m.tool, "arguments": m.arguments}}
			all[i] = object{"role": m.role, "tool_calls": []object{call}}
		case m.callID != "":
			all[i] = object{"role": m.role, "tool_call_id": m.callID, "content": m.text}
		default:
			all[i] = object{"role": m.role, "content": m.text}
		}
	}

	return all
}

// tools returns the definitions of the agent's tools, without the wrapper that OpenAI's layout has.
func tools() []object {
	names := []string{"find_order"}
	for _, r := range remedies {
		names = append(names, r.tool)
	}

	defined := make([]object, len(names))
	for i, name := range names {
		defined[i] = object{"name": name, "parameters": object{
			"type": "object", "properties": object{"order": object{"type": "string"}}, "required": []string{"order"},
		}}
	}

	return defined
}
