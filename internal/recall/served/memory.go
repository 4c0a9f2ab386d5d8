package served

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
	"github.com/rowmill/rowmill/internal/asset"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/recall"
	"github.com/rowmill/rowmill/internal/recall/receipt"
)

// remoteLag is how long a look at a bucket holds good. A folder is looked at for every request.
const remoteLag = 5 * time.Second

// memory keeps an index in step with what the lake has erased, adopted and withdrawn.
type memory struct {
	lake   *lake.Lake
	tenant string
	trial  []adopted.Fixed
	warn   func(string)

	// heartbeat keeps gc from the version, whose later erasures could otherwise not be followed. It may be nil.
	heartbeat *lake.Heartbeat

	mutex   sync.Mutex
	catalog *lake.Catalog
	looked  time.Time // when the last look that succeeded began
	cases   *cases
	shelf   adopted.Shelf

	// index has the cases and the playbooks, which are known by their refs and stood after so many entries of the log.
	index     *recall.Index
	playbooks []string
	shelved   int

	// complaint is the last warning about assets, which is not repeated.
	complaint string
}

func openMemory(ctx context.Context, url string, o Options) (_ *memory, err error) {
	m := &memory{warn: o.Warn}

	if m.lake, err = lake.Open(ctx, url); err != nil {
		return nil, err
	}

	if m.catalog, err = m.lake.Catalog(ctx); err != nil {
		return nil, err
	}

	version, err := m.catalog.Find(ctx, o.Cases)
	if err != nil {
		return nil, err
	}

	if !o.NoLog {
		if err := m.prepareLog(ctx); err != nil {
			return nil, fmt.Errorf("what is served cannot be logged: %w; pass --no-log to serve all the same", err)
		}
	}

	if err := m.start(ctx, version, o); err != nil {
		m.close(ctx)

		return nil, err
	}

	return m, nil
}

// prepareLog finds out that the lake takes receipts. The heartbeat's first write is the test of its rights.
func (m *memory) prepareLog(ctx context.Context) (err error) {
	if err = m.catalog.Admits(ctx, logOutput()); err == nil {
		m.heartbeat, err = m.lake.Announce(ctx, receipt.NewID())
	}

	return err
}

func (m *memory) start(ctx context.Context, version *lake.Version, o Options) error {
	if err := m.load(ctx, version, o.Tenant); err != nil {
		return err
	}

	if m.tenant = m.cases.tenant; m.cases.index.Len() == 0 {
		m.warn(fmt.Sprintf("%s has no case%s", version.Ref(), m.ofTenant()))
	}

	for _, ref := range o.Trial {
		candidate, err := adopted.Find(ctx, m.lake, m.catalog, ref)
		if err != nil {
			return fmt.Errorf("$%s: %w", adopted.TrialVariable, err)
		}

		if candidate.Tenant != m.tenant {
			m.warn(fmt.Sprintf("%s is on trial, but is not served, as it is of the tenant %q and not of %q", candidate.Ref(),
				candidate.Tenant, m.tenant))

			continue
		}

		m.trial = append(m.trial, candidate.Fix())
		m.warn(fmt.Sprintf("%s is on trial by $%s, and counts as adopted", candidate.Ref(), adopted.TrialVariable))
	}

	return nil
}

func (m *memory) load(ctx context.Context, version *lake.Version, tenant *string) error {
	if m.heartbeat != nil {
		// The next beat has the claim too, and nothing but the need of a restart depends on it.
		_ = m.heartbeat.Claim(ctx, lake.Claim{Versions: []string{version.Ref()}, OnlyReads: true})
	}

	loaded, err := loadCases(ctx, m.lake, version, tenant)
	if err == nil {
		m.cases, m.index, m.playbooks, m.shelved = loaded, loaded.index, nil, 0
	}

	return err
}

func (m *memory) close(ctx context.Context) {
	if m.heartbeat != nil {
		m.heartbeat.Close(ctx)
	}
}

func (m *memory) describe() string {
	m.mutex.Lock()
	defer m.mutex.Unlock()

	return fmt.Sprintf("%d cases%s in %s", m.cases.index.Len(), m.ofTenant(), m.cases.source)
}

func (m *memory) ofTenant() string {
	if m.tenant == "" {
		return ""
	}

	return fmt.Sprintf(" of the tenant %q", m.tenant)
}

// current returns the index as the lake has it now, and the version of its cases. If the lake cannot say, it fails.
func (m *memory) current(ctx context.Context) (_ *recall.Index, source string, _ error) {
	since := time.Now()
	if m.lake.Remote() {
		since = since.Add(-remoteLag)
	}

	m.mutex.Lock()
	defer m.mutex.Unlock()

	// One look does for all requests that were waiting when it began.
	if !m.looked.After(since) {
		began := time.Now()
		if err := m.look(ctx); err != nil {
			return nil, "", err
		}

		// A look that was cut short may have left out the playbooks.
		if ctx.Err() == nil {
			m.looked = began
		}
	}

	return m.index, m.cases.source, nil
}

func (m *memory) look(ctx context.Context) error {
	for {
		holder, err := m.holder(ctx)

		switch {
		case err != nil:
			return fmt.Errorf("it cannot be told whether cases were erased: %w", err)
		case holder.Status.Gone():
			return fmt.Errorf("%s is %s, and %w; restart the server on a later version", holder.Ref(), holder.Status,
				lake.ErrGone)
		case holder.Ref() == m.cases.source:
			m.shelve(ctx)

			return nil
		}

		// An asker that gives up must not undo the work that the next one needs. It takes long, so the lake is asked again.
		version, err := m.catalog.Find(ctx, holder.Ref())
		if err == nil {
			err = m.load(context.WithoutCancel(ctx), version, &m.tenant)
		}

		if err != nil {
			return fmt.Errorf("reading what an erasure has left of the cases: %w", err)
		}
	}
}

// holder brings the catalog up to date, and returns the version that now stands for the cases.
func (m *memory) holder(ctx context.Context) (*lake.Summary, error) {
	if err := m.lake.Refresh(ctx, m.catalog); err != nil {
		return nil, err
	}

	return adopted.Holder(ctx, m.catalog, m.cases.source)
}

// shelve gives the index the assets that stand. If that cannot be told, it gets none.
func (m *memory) shelve(ctx context.Context) {
	if m.shelved == m.catalog.Entries() {
		return
	}

	standing, err := m.standing(ctx)
	if err == nil {
		m.shelved, m.complaint = m.catalog.Entries(), ""
	} else if !errors.Is(err, context.Canceled) && err.Error() != m.complaint {
		m.complaint = err.Error()
		m.warn("no playbook is served, as it cannot be told which are adopted: " + m.complaint)
	}

	var (
		assets []asset.Asset
		refs   []string
	)

	for _, candidate := range standing {
		if candidate.Tenant == m.tenant {
			assets, refs = append(assets, candidate.Asset), append(refs, candidate.Ref())
		}
	}

	if !slices.Equal(refs, m.playbooks) {
		m.index, m.playbooks = m.cases.index.With(assets), refs
	}
}

// standing returns the assets that are adopted or on trial. One on trial takes the place of its adopted form.
func (m *memory) standing(ctx context.Context) ([]adopted.Candidate, error) {
	history, err := adopted.Read(ctx, m.catalog)
	if err != nil {
		return nil, err
	}

	wanted := slices.Clone(m.trial)

	for _, adoption := range history.InForce() {
		if !m.onTrial(adoption.ID) {
			wanted = append(wanted, adoption.Fixed)
		}
	}

	return m.shelf.Get(ctx, m.lake, m.catalog, wanted...)
}

func (m *memory) onTrial(id string) bool {
	return slices.ContainsFunc(m.trial, func(tried adopted.Fixed) bool { return tried.ID == id })
}
