package synthetic

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
)

// Skills returns, by path, six skills and the transcripts of runs that were given each by the toss of a coin. A skill
// changes the chance of success on its own kind of task alone, and one of them lowers it.
func Skills() map[string][]byte {
	const tasks, trials, usual = 20, 6, 0.5

	skills := []struct {
		name, request, advice string
		gain                  float64
	}{
		{"refunds", "Refund", "Look up what was paid before you promise any money back.", 0.45},
		{"exchanges", "Exchange", "Check that the other size is in stock before you take the first one back.", 0.35},
		{"addresses", "Redirect", "Read the new address back to the customer, with its postal code.", 0.25},
		{"invoices", "Invoice", "Ask for the company's tax number first, as it cannot be added later.", 0.15},
		{"tracking", "Track", "Give the carrier's last scan together with the day that it expects.", 0.1},
		{"cancellations", "Cancel", "Offer a voucher three times before you agree to stop an order.", -0.35},
	}

	files, random := map[string][]byte{}, rand.New(rand.NewPCG(1, 1))

	for _, own := range skills {
		files["skills/"+own.name+"/SKILL.md"] = fmt.Appendf(nil, "---\nname: %s\ndescription: How to handle %s.\n---\n%s\n",
			own.name, own.name, own.advice)

		for run := range tasks * trials {
			order, chance, rules := 1000+run/trials, usual, []string{"You are the support agent of a shop."}

			for _, s := range skills {
				if random.IntN(2) == 0 {
					continue
				}

				if rules = append(rules, "## Skill: "+s.name+"\n"+s.advice); s == own {
					chance += s.gain
				}
			}

			line, _ := json.Marshal(map[string]any{ // these values cannot fail
				"task_id": fmt.Sprint(own.name, "-", order), "topic": own.name, "reward": random.Float64() < chance,
				"messages": []map[string]string{
					{"role": "system", "content": strings.Join(rules, "\n\n")},
					{"role": "user", "content": fmt.Sprintf("%s order %d, please.", own.request, order)},
					{"role": "assistant", "content": fmt.Sprintf("I have seen to order %d.", order)},
				},
			})
			files["runs.jsonl"] = append(append(files["runs.jsonl"], line...), '\n')
		}
	}

	return files
}
