package pipelines

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"

	"github.com/rowmill/rowmill/internal/engine"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/specs"
)

// PromoteOptions says what a promotion does.
type PromoteOptions struct {
	// To is [Reviewing], [Online] or [Offline].
	To   VersionStatus
	Note string

	// AllowSecrets stores the spec, its params and the note even if they seem to hold credentials.
	AllowSecrets bool
}

// Promoted is the result of a promotion.
type Promoted struct {
	Version

	// Unchanged says that the version stood so already, and nothing was written.
	Unchanged bool `json:"unchanged"`

	// TookOffline is the number of the version whose place it has taken, or 0.
	TookOffline int `json:"took_offline,omitempty"`

	Warnings []string `json:"warnings,omitempty"`
}

// Promote gives a spec's version a status, which fixes its meaning, and keeps its text in the lake. In place of a
// file, NAME@VERSION stands for a version that was promoted before.
//
// The params of the config join those that earlier promotions of the version have set. The spec is checked first, and
// its mistakes come back as specs.Problems; an input that is not there is only a warning.
func Promote(ctx context.Context, file string, config Config, options PromoteOptions) (*Promoted, error) {
	if !slices.Contains([]VersionStatus{Reviewing, Online, Offline}, options.To) {
		return nil, fmt.Errorf("a version can be promoted to reviewing, online or offline, not to %q", options.To)
	}

	written, err := readOrRecall(ctx, file, config)
	if err != nil {
		return nil, err
	}

	// Its mistakes are found later, once the params of earlier promotions are known.
	spec, _, err := parseText(file, written.Text, Config{Params: written.Params})
	if err != nil {
		return nil, err
	}

	mill, err := start(ctx, spec, config)
	if err != nil {
		return nil, err
	}
	defer mill.Close(ctx)

	p := &promotion{PromoteOptions: options, mill: mill, spec: spec, text: written.Text, config: config}

	changed, err := mill.Lake.Promote(ctx, mill.Catalog, func() (lake.Promotion, error) { return p.build(ctx) })
	if err != nil {
		return nil, err
	}

	stored, err := mill.Catalog.PipelineVersion(ctx, spec.Name, spec.Version)
	if err == nil {
		p.result.Unchanged, p.result.Warnings = !changed, slices.Concat(p.ofSpec, p.ofOnline)
		p.result.Version, err = versionOf(ctx, mill.Catalog, stored)
	}

	return &p.result, err
}

var versionRef = regexp.MustCompile(`^[\w.-]+@\d+$`)

// readOrRecall returns the text of a file, or if there is none of that name, of a version in the lake. With it come
// the params that say which version it is, as a name or a number may be made of them.
func readOrRecall(ctx context.Context, file string, config Config) (specs.Written, error) {
	if _, err := os.Stat(file); !errors.Is(err, fs.ErrNotExist) || !versionRef.MatchString(file) {
		text, err := readSpec(file)

		return specs.Written{Text: text, Params: config.Params}, err
	}

	version, err := FindVersion(ctx, file, config)
	if err == nil && version.Status == Draft {
		err = fmt.Errorf("%w text of %s, which is a draft; give its file", lake.ErrUnknown, file)
	}

	return specs.Written{Text: version.Text, Params: version.Params}, err
}

type promotion struct {
	PromoteOptions

	mill   *engine.Engine
	spec   *specs.Spec
	text   []byte
	config Config

	// vetted has the params with which the spec has passed its check. It is nil until then.
	vetted map[string]string

	// These are the warnings of that check, and those of the last look at the online version.
	ofSpec, ofOnline []string

	result Promoted
}

// build checks the promotion against the catalog as it stands.
func (p *promotion) build(ctx context.Context) (lake.Promotion, error) {
	entry := lake.Promotion{
		Pipeline: p.spec.Name, Version: p.spec.Version, Status: lake.Status(p.To), SpecSHA256: p.spec.SHA256,
		Params: map[string]string{}, Note: p.Note, Text: p.text,
	}

	if err := fixedVersion(p.spec)(ctx, p.mill.Catalog); err != nil {
		return entry, err
	}

	before, err := p.mill.Catalog.PipelineVersion(ctx, entry.Pipeline, entry.Version)
	if err != nil {
		return entry, err
	}

	promoted := before != nil && before.Status != lake.Draft
	if promoted {
		maps.Copy(entry.Params, before.Params)
	}

	maps.Copy(entry.Params, p.config.Params)

	// A version that has stopped working is the very one to take offline.
	if !promoted || p.To != Offline || len(p.config.Params) > 0 {
		err = p.vet(ctx, entry.Params)
	}

	if err == nil && !p.AllowSecrets {
		err = p.refuseSecrets(ctx)
	}

	if err == nil {
		err = p.noteOnline(ctx, entry.Params)
	}

	return entry, err
}

func (p *promotion) vet(ctx context.Context, params map[string]string) error {
	if p.vetted != nil && maps.Equal(p.vetted, params) {
		return nil
	}

	config := p.config
	config.Params = params

	spec, problems, err := parseText(p.spec.File, p.text, config)
	if err != nil {
		return err
	}

	if spec.Name != p.spec.Name || spec.Version != p.spec.Version {
		problems.Addf(spec.VersionAt, "a promotion's params cannot change the name or the version")
	}

	p.vetted = params
	p.ofSpec, err = p.mill.Vet(ctx, spec, problems)

	if p.To == Online && spec.Schedule == nil {
		p.ofSpec = append(p.ofSpec, "the spec has no `schedule`, so it runs only when it is started")
	}

	return err
}

// noteOnline notes what the promotion will do to the version that is online.
func (p *promotion) noteOnline(ctx context.Context, params map[string]string) error {
	p.result.TookOffline, p.ofOnline = 0, nil

	switch online, err := p.mill.Catalog.OnlineVersion(ctx, p.spec.Name); {
	case online == nil:
		return err
	case online.Version == p.spec.Version && p.To == Reviewing:
		p.ofOnline = []string{fmt.Sprintf("it was online, so no version of %s runs on a schedule now", p.spec.Name)}
	case online.Version != p.spec.Version && p.To == Online:
		p.result.TookOffline = online.Version

		for _, name := range slices.Sorted(maps.Keys(online.Params)) {
			_, declared := p.spec.Params[name]
			if _, set := params[name]; declared && !set {
				p.ofOnline = append(p.ofOnline, fmt.Sprintf("version %d had a value set for %s, but this one runs with "+
					"its default; to set one, promote it again with --set %[2]s=VALUE", online.Version, name))
			}
		}
	}

	return nil
}
