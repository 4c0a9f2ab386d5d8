package synthetic

import (
	"fmt"
	"strings"
)

// Desk returns the transcripts of an agent that refunds orders and looks into outages, one to a line. It has one
// habit for each kind of candidate that can be mined.
func Desk() []byte {
	const tasks = 60

	var lines strings.Builder

	for task := range tasks {
		run, reward := refund(task)
		if task%3 == 2 {
			run, reward = outage(task), 1
		}

		fmt.Fprintf(&lines, `{"task_id":"desk-%d","user_id":"u-%d","reward":%d,"messages":[%s,%s]}`+"\n",
			task, task%17, reward, strings.Join(run, ","), `{"role":"assistant","content":"Done."}`)
	}

	return []byte(lines.String())
}

// deskRun holds messages, as JSON. All their text is ASCII, which Go and JSON quote alike.
type deskRun []string

func asked(request string) deskRun {
	return deskRun{fmt.Sprintf(`{"role":"user","content":%q}`, request)}
}

func (r *deskRun) call(tool, arguments, result string) {
	id := fmt.Sprint("call_", len(*r))

	*r = append(*r,
		fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":%q,"type":"function","function":{"name":%q,"arguments":%q}}]}`,
			id, tool, arguments),
		fmt.Sprintf(`{"role":"tool","tool_call_id":%q,"content":%q}`, id, result))
}

// refund mostly fails where the agent does not read the policy first.
func refund(task int) (run deskRun, reward int) {
	customer, order, careful := 4100+task, fmt.Sprint("A-", 7000+13*task), task%5 < 3
	run = asked(fmt.Sprintf("I am customer %d. Please refund my last order.", customer))

	run.call("run_sql",
		fmt.Sprintf(`{"sql":"SELECT id, total FROM orders WHERE customer_id = %d AND status = 'delivered' `+
			`ORDER BY placed_at DESC LIMIT 1"}`, customer),
		fmt.Sprintf(`{"rows":[{"id":%q,"total":%d}]}`, order, 120+task))

	if careful {
		run.call("get_refund_policy", fmt.Sprintf(`{"order_id":%q}`, order), `{"refundable":true}`)
	}

	payment := fmt.Sprintf(`{"order_id":%q,"amount":%d}`, order, 120+task)

	if task%4 == 0 {
		run.call("refund", payment, fmt.Sprintf("Error: order %s is locked by an open shipment", order))
		run.call("close_shipment", fmt.Sprintf(`{"order_id":%q}`, order), "closed")
	}

	run.call("refund", payment, "refunded")

	if careful != (task%19 == 0) {
		reward = 1
	}

	return run, reward
}

func outage(task int) deskRun {
	service := []string{"billing", "search", "checkout", "mailer"}[task%4]
	run := asked(fmt.Sprintf("Ticket %d: what is failing in the %s service?", task, service))

	run.call("bash",
		fmt.Sprintf(`{"command":"grep -h ERROR logs/%s.log | sort | uniq -c | sort -rn | head -n 5"}`, service),
		"12 ERROR the pool is exhausted")

	return run
}
