package lake

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"
)

// The statuses of a pipeline's version, besides [Draft].
const (
	Reviewing Status = "reviewing"
	Online    Status = "online"
	Offline   Status = "offline"
)

// PipelineVersion is a version of a pipeline that has been run or promoted.
type PipelineVersion struct {
	Pipeline string `json:"pipeline"`
	Version  int    `json:"version"`
	Status   Status `json:"status"`

	// SpecSHA256 is fixed by the first promotion. Until then it is that of the run which started last.
	SpecSHA256 string `json:"spec_sha256"`

	// Params are those that the last promotion set.
	Params map[string]string `json:"params,omitempty"`
	Marks  []Mark            `json:"marks,omitempty"`

	LastRunID string    `json:"last_run_id,omitempty"`
	LastRunAt time.Time `json:"last_run_at,omitzero"`
}

// Promotion gives a version of a pipeline a status.
type Promotion struct {
	Pipeline   string            `json:"pipeline"`
	Version    int               `json:"version"`
	Status     Status            `json:"status"`
	SpecSHA256 string            `json:"spec_sha256"`
	Params     map[string]string `json:"params,omitempty"`
	Note       string            `json:"note,omitempty"`

	// Text is the spec's file, in whatever encoding it has.
	Text []byte `json:"text"`
}

const promotionKind = "promotion"

type promotionEntry struct {
	Promotion *Promotion `json:"promotion,omitempty"`
}

const (
	pipelineVersions table[PipelineVersion] = "pipelines"        // by pipeline and number
	specTexts        table[[]byte]          = "specs"            // likewise
	onlineVersions   table[int]             = "pipelines-online" // the number, by pipeline
)

func pipelineKey(pipeline string, version int) string {
	return key(pipeline, ordinal(version))
}

// PipelineVersions returns a pipeline's versions in order, or for an empty name those of every pipeline.
func (c *Catalog) PipelineVersions(ctx context.Context, pipeline string) ([]*PipelineVersion, error) {
	if pipeline == "" {
		return pipelineVersions.all(ctx, c, under())
	}

	return pipelineVersions.all(ctx, c, under(pipeline))
}

// PipelineVersion returns one version, or nil.
func (c *Catalog) PipelineVersion(ctx context.Context, pipeline string, version int) (*PipelineVersion, error) {
	return pipelineVersions.get(ctx, c, pipelineKey(pipeline, version))
}

// OnlineVersion returns the version of a pipeline that is online, or nil.
func (c *Catalog) OnlineVersion(ctx context.Context, pipeline string) (*PipelineVersion, error) {
	number, err := onlineVersions.get(ctx, c, key(pipeline))
	if number == nil {
		return nil, err
	}

	return c.PipelineVersion(ctx, pipeline, *number)
}

// SpecText returns the text that a version was last promoted with, or nil for a draft.
func (c *Catalog) SpecText(ctx context.Context, pipeline string, version int) ([]byte, error) {
	text, err := specTexts.get(ctx, c, pipelineKey(pipeline, version))
	if text == nil {
		return nil, err
	}

	return *text, nil
}

// Promote logs a promotion, unless that would change nothing. A version that goes online takes the one before it
// offline. Build is called on the latest catalog, and again whenever another writer is first.
func (l *Lake) Promote(ctx context.Context, c *Catalog, build func() (Promotion, error)) (changed bool, _ error) {
	err := l.append(ctx, c, promotionKind, func(e *entry) (bool, error) {
		p, err := build()
		if err != nil {
			return false, err
		}

		v, err := c.PipelineVersion(ctx, p.Pipeline, p.Version)

		e.Promotion = &p
		changed = v == nil || v.Status != p.Status || v.SpecSHA256 != p.SpecSHA256 || !maps.Equal(v.Params, p.Params) ||
			p.Note != "" && p.Note != v.Marks[len(v.Marks)-1].Note

		return changed, err
	})

	return changed, err
}

func (c *Catalog) applyPromotion(ctx context.Context, e *entry) error {
	p := e.Promotion
	if p == nil || p.Status != Reviewing && p.Status != Online && p.Status != Offline {
		return contradictionf("it promotes to no status")
	}

	v, err := c.pipelineVersionOrDraft(ctx, p.Pipeline, p.Version)
	if err != nil {
		return err
	}

	if v.Status != Draft && v.SpecSHA256 != p.SpecSHA256 {
		return contradictionf("it changes version %d of %s, which is %s", p.Version, p.Pipeline, v.Status)
	}

	if err := c.moveOnline(ctx, e, v); err != nil {
		return err
	}

	v.Status, v.SpecSHA256, v.Params = p.Status, p.SpecSHA256, p.Params
	v.Marks = append(v.Marks, Mark{Status: p.Status, By: e.By, At: e.Time, Note: p.Note})

	at := pipelineKey(p.Pipeline, p.Version)

	return errors.Join(pipelineVersions.put(c, at, v), specTexts.put(c, at, &p.Text))
}

// moveOnline keeps at most one version online, as v is about to be promoted.
func (c *Catalog) moveOnline(ctx context.Context, e *entry, v *PipelineVersion) error {
	if v.Status == Online {
		onlineVersions.delete(c, key(v.Pipeline))
	}

	if e.Promotion.Status != Online {
		return nil
	}

	earlier, err := c.OnlineVersion(ctx, v.Pipeline)
	if earlier != nil {
		note := fmt.Sprintf("version %d went online", v.Version)

		earlier.Status = Offline
		earlier.Marks = append(earlier.Marks, Mark{Status: Offline, By: e.By, At: e.Time, Note: note})
		err = pipelineVersions.put(c, pipelineKey(earlier.Pipeline, earlier.Version), earlier)
	}

	return errors.Join(err, onlineVersions.put(c, key(v.Pipeline), &v.Version))
}

func (c *Catalog) pipelineVersionOrDraft(ctx context.Context, pipeline string, version int) (*PipelineVersion, error) {
	v, err := c.PipelineVersion(ctx, pipeline, version)
	if v == nil {
		v = &PipelineVersion{Pipeline: pipeline, Version: version, Status: Draft}
	}

	return v, err
}

// notePipeline lists the version that a new run is of, if its record names one.
func (c *Catalog) notePipeline(ctx context.Context, run *Run) error {
	var record struct {
		Pipeline   string    `json:"pipeline"`
		Version    int       `json:"version"`
		SpecSHA256 string    `json:"spec_sha256"`
		StartedAt  time.Time `json:"started_at"`
	}

	if _ = json.Unmarshal(run.Record, &record); record.Pipeline == "" {
		return nil
	}

	v, err := c.pipelineVersionOrDraft(ctx, record.Pipeline, record.Version)
	if err != nil {
		return err
	}

	if v.LastRunID, v.LastRunAt = run.ID, record.StartedAt; v.Status == Draft {
		v.SpecSHA256 = record.SpecSHA256
	}

	return pipelineVersions.put(c, pipelineKey(v.Pipeline, v.Version), v)
}
