package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rowmill/rowmill/llm"
)

// Spend is what one step has asked of one role.
type Spend struct {
	Step, Role, Model string
	llm.Usage
}

// accounts counts what is really spent. Unlike a [Tally], that is no part of a job's result: work that is used again
// costs nothing, and work that failed has cost all the same.
type accounts struct {
	mutex sync.Mutex
	open  []*account
}

// account is an [ask.Observer].
type account struct {
	mutex *sync.Mutex
	spend Spend

	// complaints are the first few different ones of the gateway.
	complaints []string
}

const mostComplaints = 3

func (a *accounts) of(step string, r *role) *account {
	a.mutex.Lock()
	defer a.mutex.Unlock()

	at := slices.IndexFunc(a.open, func(its *account) bool { return its.spend.Step == step && its.spend.Role == r.name })
	if at >= 0 {
		return a.open[at]
	}

	nothing := llm.Usage{Cost: r.config.Cost(0, 0, 0)}
	opened := &account{mutex: &a.mutex, spend: Spend{Step: step, Role: r.name, Model: r.config.Model, Usage: nothing}}
	a.open = append(a.open, opened)

	return opened
}

// all returns what each step has spent so far, in the order in which they were planned.
func (a *accounts) all() (spends []Spend) {
	a.mutex.Lock()
	defer a.mutex.Unlock()

	for _, each := range a.open {
		spends = append(spends, each.spend)
	}

	return spends
}

// complaints returns what gateways have said of requests that failed. That may quote rows.
func (a *accounts) complaints() (all []string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()

	for _, each := range a.open {
		for _, said := range each.complaints {
			all = append(all, fmt.Sprintf("%s: the gateway said %q", each.spend.Step, said))
		}
	}

	return all
}

func (a *account) Spent(usage llm.Usage) {
	a.mutex.Lock()
	defer a.mutex.Unlock()

	a.spend.Usage = a.spend.Plus(usage)
}

// Failed keeps the running job's result from later runs, which are to ask again.
func (a *account) Failed(ctx context.Context, failure *llm.Failure) {
	if w, running := ctx.Value(workKey{}).(*work); running {
		w.unanswered.Store(true)
	}

	a.mutex.Lock()
	defer a.mutex.Unlock()

	a.spend.Failures++

	said := failure.Complaint
	if said != "" && len(a.complaints) < mostComplaints && !slices.Contains(a.complaints, said) {
		a.complaints = append(a.complaints, said)
	}
}

// reportSpending tells each second what has been spent, until stop is called.
func (e *Engine) reportSpending() (stop func()) {
	if e.Spent == nil || len(e.roles) == 0 {
		return func() {}
	}

	var reporter sync.WaitGroup

	done := make(chan struct{})

	reporter.Go(func() {
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-done:
				return
			case <-ticks:
				e.reporting.Lock()
				e.Spent(e.accounts.all())
				e.reporting.Unlock()
			}
		}
	})

	return func() {
		close(done)
		reporter.Wait()
	}
}
