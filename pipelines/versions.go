package pipelines

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/suggest"
)

// VersionStatus says how far a version of a pipeline has come.
type VersionStatus string

// A Draft may still change. Any other status fixes what the version means. At most one version of a pipeline is
// Online, and that is the one which runs on its schedule.
const (
	Draft     VersionStatus = "draft"
	Reviewing VersionStatus = "reviewing"
	Online    VersionStatus = "online"
	Offline   VersionStatus = "offline"
)

// Version is a version of a pipeline that has been run or promoted.
type Version struct {
	Pipeline string        `json:"pipeline"`
	Version  int           `json:"version"`
	Status   VersionStatus `json:"status"`

	// SpecSHA256 is, for a draft, that of its last run.
	SpecSHA256 string `json:"spec_sha256"`

	// Text is the file that was promoted, byte for byte. A draft has none.
	Text []byte `json:"-"`

	// Params are the values that promotions have set, which scheduled runs use in place of the defaults.
	Params map[string]string `json:"params,omitempty"`

	// History has each change of status or of params, oldest first.
	History []Promotion `json:"history"`

	LastRunID string    `json:"last_run_id,omitempty"`
	LastRunAt time.Time `json:"last_run_at,omitzero"`
}

// Promotion says who gave a version a status, and when.
type Promotion struct {
	Status VersionStatus `json:"status"`
	By     string        `json:"by"`
	At     time.Time     `json:"at"`
	Note   string        `json:"note,omitempty"`
}

// Ref returns NAME@VERSION.
func (v *Version) Ref() string {
	return fmt.Sprintf("%s@%d", v.Pipeline, v.Version)
}

// Versions returns the versions of every pipeline in the lake, drafts too, by name and number.
func Versions(ctx context.Context, config Config) ([]Version, error) {
	_, catalog, err := open(ctx, config)
	if err != nil {
		return nil, err
	}

	return versionsIn(ctx, catalog)
}

func versionsIn(ctx context.Context, catalog *lake.Catalog) ([]Version, error) {
	stored, err := catalog.PipelineVersions(ctx, "")
	if err != nil {
		return nil, err
	}

	versions := make([]Version, len(stored))

	for i, v := range stored {
		if versions[i], err = versionOf(ctx, catalog, v); err != nil {
			return nil, err
		}
	}

	return versions, nil
}

// FindVersion returns the version that NAME@VERSION stands for. NAME alone is the one that is online, or else the
// highest that was promoted.
func FindVersion(ctx context.Context, ref string, config Config) (Version, error) {
	_, catalog, err := open(ctx, config)
	if err != nil {
		return Version{}, err
	}

	return findVersion(ctx, catalog, ref)
}

func findVersion(ctx context.Context, catalog *lake.Catalog, ref string) (Version, error) {
	all, err := catalog.PipelineVersions(ctx, "")
	if err != nil {
		return Version{}, err
	}

	var (
		name, number, numbered = strings.Cut(ref, "@")

		names, numbers []string
		found          *lake.PipelineVersion
	)

	for _, v := range all {
		if names = append(names, v.Pipeline); v.Pipeline != name {
			continue
		}

		numbers = append(numbers, strconv.Itoa(v.Version))

		if numbered && number == strconv.Itoa(v.Version) || !numbered && (found == nil || rank(v) >= rank(found)) {
			found = v
		}
	}

	switch {
	case len(numbers) == 0:
		return Version{}, fmt.Errorf("%w pipeline %q%s", lake.ErrUnknown, name, suggest.Hint(name, slices.Compact(names)))
	case found == nil:
		return Version{}, fmt.Errorf("%w version %q of the pipeline %s; it has %s",
			lake.ErrUnknown, number, name, strings.Join(numbers, ", "))
	default:
		return versionOf(ctx, catalog, found)
	}
}

// rank orders versions by how well they stand for their pipeline.
func rank(v *lake.PipelineVersion) int {
	return map[lake.Status]int{lake.Draft: -1, lake.Online: 1}[v.Status]
}

func versionOf(ctx context.Context, catalog *lake.Catalog, stored *lake.PipelineVersion) (v Version, err error) {
	v = Version{
		Pipeline: stored.Pipeline, Version: stored.Version, Status: VersionStatus(stored.Status),
		SpecSHA256: stored.SpecSHA256, Params: stored.Params, History: []Promotion{},
		LastRunID: stored.LastRunID, LastRunAt: stored.LastRunAt,
	}

	for _, mark := range stored.Marks {
		v.History = append(v.History,
			Promotion{Status: VersionStatus(mark.Status), By: mark.By, At: mark.At, Note: mark.Note})
	}

	v.Text, err = catalog.SpecText(ctx, v.Pipeline, v.Version)

	return v, err
}
