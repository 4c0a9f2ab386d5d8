package trajectory

import (
	"cmp"
	"fmt"
	"slices"
)

// fate is what became of an entry of the ledger.
type fate int

const (
	unmatched fate = iota
	severalRuns
	severalTenants
	used
	usedAcrossTenants
)

// warnings holds what is said of the entries of each fate, after their number.
var warnings = [...]string{
	unmatched:         "matched no trajectory; compare their task_run_id, task_id and tenant_id",
	severalRuns:       "went unused: they match by task_id alone, and their task has several runs",
	severalTenants:    "went unused: they have no tenant_id, and several tenants have their id",
	usedAcrossTenants: "matched runs of several tenants; give the ledger a tenant_id if those are different runs",
}

// matching joins a ledger to all the trajectories that have one of its ids.
type matching struct {
	*ledger

	// runTenants and taskTenants say whose trajectories have each id.
	runTenants, taskTenants map[string]owners

	// runsOfTask counts trajectories.
	runsOfTask map[scopedID]int

	byRun  map[scopedID]*verdicts
	byTask map[scopedID]*task

	// groups holds for each entry that has an outcome the group that it is in, and ambiguous marks those whose tenant
	// cannot be told.
	groups    []*verdicts
	ambiguous []bool
}

// scopedID is the id of a run or a task, within a tenant if the ledger has tenants.
type scopedID struct{ tenant, id string }

// owners sums up some tenants. Least is empty if one of them is no tenant at all.
type owners struct {
	least   string
	several bool
}

// verdicts is the entries for one run, or those for one task that name no run. They share one fate.
type verdicts struct {
	best *entry
	fate fate
}

// task is what the ledger says about one task.
type task struct {
	own verdicts

	// run is a run of it that entries name, and several says that they name more than one.
	run     string
	several bool
}

// match returns the entry that counts for each trajectory, if any, and what the user should know of the others.
func (l *ledger) match(runs []runIDs) (best []*entry, warned []string) {
	m := &matching{
		ledger: l, runTenants: map[string]owners{}, taskTenants: map[string]owners{}, runsOfTask: map[scopedID]int{},
		byRun: map[scopedID]*verdicts{}, byTask: map[scopedID]*task{},
		groups: make([]*verdicts, len(l.entries)), ambiguous: make([]bool, len(l.entries)),
	}

	for _, t := range runs {
		addOwner(m.runTenants, t.run, t.tenant)
		addOwner(m.taskTenants, t.task, t.tenant)
		m.runsOfTask[m.scoped(t.tenant, t.task)]++
	}

	for i := range l.entries {
		m.file(&l.entries[i])
	}

	for _, t := range runs {
		best = append(best, better(m.ofRun(t), m.ofTask(t)))
	}

	return best, m.report()
}

func addOwner(all map[string]owners, id, tenant string) {
	if known, found := all[id]; found {
		all[id] = owners{min(known.least, tenant), known.several || known.least != tenant}
	} else if id != "" {
		all[id] = owners{least: tenant}
	}
}

func (m *matching) scoped(tenant, id string) scopedID {
	if !m.hasTenants() {
		tenant = ""
	}

	return scopedID{tenant, id}
}

// tenantOf gives an entry without a tenant the only one that has its id. If there are several it stays without, and
// so matches only a trajectory that has none.
func (m *matching) tenantOf(e *entry) string {
	if e.tenant != "" || !m.hasTenants() {
		return e.tenant
	}

	known, found := m.runTenants[e.run]
	if !found {
		known = m.taskTenants[e.task]
	}

	if m.ambiguous[e.position] = known.several; known.several {
		return ""
	}

	return known.least
}

// file puts an entry with the others of its run, or of its task if it names no run.
func (m *matching) file(e *entry) {
	tenant, known := m.tenantOf(e), &task{}

	if at := m.scoped(tenant, e.task); e.task != "" {
		known = cmp.Or(m.byTask[at], known)
		m.byTask[at] = known
	}

	group := &known.own

	if at := m.scoped(tenant, e.run); e.run != "" {
		known.several, known.run = known.several || known.run != "" && known.run != e.run, e.run
		group = cmp.Or(m.byRun[at], &verdicts{})
		m.byRun[at] = group
	}

	if e.outcome != "" {
		group.best, m.groups[e.position] = better(group.best, e), group
	}
}

// meet records what a trajectory makes of the entries, and returns their best if it uses them.
func (v *verdicts) meet(f fate) *entry {
	if v == nil {
		return nil
	}

	if v.fate = max(v.fate, f); f < used {
		return nil
	}

	return v.best
}

func (m *matching) ofRun(t runIDs) *entry {
	group := m.byRun[m.scoped(t.tenant, t.run)]
	if !m.hasTenants() && m.runTenants[t.run].several {
		return group.meet(usedAcrossTenants)
	}

	return group.meet(used)
}

// ofTask returns the entry of the trajectory's task, unless the input or the ledger knows of another run of it.
func (m *matching) ofTask(t runIDs) *entry {
	at := m.scoped(t.tenant, t.task)

	known := m.byTask[at]
	if known == nil {
		return nil
	}

	f := used
	if m.runsOfTask[at] > 1 || known.several || known.run != "" && t.run != "" && known.run != t.run {
		f = severalRuns
	}

	if t.run != "" {
		return known.own.meet(f)
	}

	return better(known.own.meet(f), m.byRun[m.scoped(t.tenant, known.run)].meet(f))
}

// report counts the entries of each fate that is worth a warning, and names the first.
func (m *matching) report() (warned []string) {
	var (
		counts [len(warnings)]int
		firsts [len(warnings)]string
	)

	for i, group := range m.groups {
		if group == nil {
			continue
		}

		f := group.fate
		if f == unmatched && m.ambiguous[i] {
			f = severalTenants
		}

		counts[f], firsts[f] = counts[f]+1, cmp.Or(firsts[f], m.entries[i].rowID)
	}

	if slices.Max(counts[:]) == 0 {
		return []string{fmt.Sprintf("the ledger %q has no entry with an outcome", m.step)}
	}

	for f, count := range counts {
		if count > 0 && warnings[f] != "" {
			warned = append(warned, fmt.Sprintf("%d of the entries of the ledger %q, such as row %q, %s",
				count, m.step, firsts[f], warnings[f]))
		}
	}

	return warned
}
