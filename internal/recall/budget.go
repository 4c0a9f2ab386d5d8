package recall

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/gateway"
)

// tokens estimates the length of a value as compact JSON.
func tokens(value any) int {
	text, _ := json.Marshal(value) // Advice holds only text and finite numbers.

	return int(gateway.EstimateText(string(text)))
}

// fit leaves parts out until the advice keeps to a budget.
func (a *Advice) fit(budget int) error {
	// What could never fit goes first, so that nothing else is given up for it.
	room := budget - tokens(Advice{Notice: a.Notice, Tenant: a.Tenant, Omitted: Omitted{1, 1, 1, 1, true}})
	offered := len(a.Playbooks)
	a.Playbooks = slices.DeleteFunc(a.Playbooks, func(p Playbook) bool { return tokens(p) > room })
	a.Omitted.Playbooks = offered - len(a.Playbooks)

	for tokens(a) > budget {
		if !a.shed() {
			return fmt.Errorf("%w: even empty advice takes more than %d tokens", ErrQuery, budget)
		}
	}

	return nil
}

// shed leaves out the least useful part, and reports whether there was one.
func (a *Advice) shed() bool {
	switch {
	case len(a.Cases) > 1:
		dropLast(&a.Cases, &a.Omitted.Cases)
	case len(a.Playbooks) > 1:
		dropLast(&a.Playbooks, &a.Omitted.Playbooks)
	case len(a.Cases) == 1 && a.Cases[0].Text+a.Cases[0].Critique != "":
		a.Cases[0].Text, a.Cases[0].Critique = "", ""
		a.Omitted.Texts++
	case len(a.Actions) > 0:
		dropLast(&a.Actions, &a.Omitted.Actions)
	case len(a.Cases) > 0:
		dropLast(&a.Cases, &a.Omitted.Cases)
	case a.PathSupport != nil:
		a.PreferredPath, a.PathSupport, a.Omitted.PreferredPath = []string{}, nil, true
	case len(a.Playbooks) > 0:
		dropLast(&a.Playbooks, &a.Omitted.Playbooks)
	default:
		return false
	}

	return true
}

func dropLast[T any](list *[]T, dropped *int) {
	*list = (*list)[:len(*list)-1]
	*dropped++
}
