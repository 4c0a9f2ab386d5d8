package hub

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
)

// repo is a model on the hub. Its name and revision are safe as parts of a path.
type repo struct{ name, revision string }

var (
	repoName     = regexp.MustCompile(`^(?:\w(?:[\w.-]{0,94}\w)?/)?\w(?:[\w.-]{0,94}\w)?$`)
	revisionName = regexp.MustCompile(`^\w[\w.+-]*(?:/\w[\w.+-]*)*$`)
	commitHash   = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

func parseRepo(ref string) (repo, error) {
	name, revision, pinned := strings.Cut(ref, "@")
	if !pinned {
		revision = "main"
	}

	switch {
	// In the cache, two dashes stand for the slash.
	case !repoName.MatchString(name) || strings.Contains(name, "--") || strings.Contains(name, ".."):
		return repo{}, errors.New("that is no folder, and no name on the hub, which is written OWNER/MODEL[@REVISION]")
	case !revisionName.MatchString(revision):
		return repo{}, errors.New("after the @ comes a branch, a tag or a commit")
	default:
		return repo{name, revision}, nil
	}
}

func loadRepo(ctx context.Context, r repo, options Options) (*Model, error) {
	root, err := cacheFolder()
	if err != nil {
		return nil, err
	}

	store := newCache(root, r.name)
	cached, isCached := store.find(r.revision)

	if offline() {
		if !isCached {
			return nil, fmt.Errorf("it is no folder, it is not in the cache at %s, and HF_HUB_OFFLINE or "+
				"TRANSFORMERS_OFFLINE forbids fetching it", root)
		}

		return readCached(ctx, cached)
	}

	hub, err := newClient(r, options.pause)
	if err != nil {
		return nil, err
	}
	defer hub.close()

	model, err := readOnline(ctx, hub, store, isCached, options)
	if _, ok := errors.AsType[*fault](err); !ok || !isCached {
		return model, err
	}

	model, cacheErr := readCached(ctx, cached)
	if cacheErr != nil {
		return nil, fmt.Errorf("%w; and in the cache, %w", err, cacheErr)
	}

	model.Warnings = append(model.Warnings,
		fmt.Sprintf("the cached copy of %s, at commit %.12s, is used because %v", r.name, cached.commit, err))

	return model, nil
}

func readOnline(ctx context.Context, hub *client, store cache, isCached bool, options Options) (*Model, error) {
	commit := hub.repo.revision

	if !isCached || !commitHash.MatchString(commit) {
		var err error

		// With a copy to fall back on, nobody should wait for a hub that is down.
		if commit, err = hub.resolve(ctx, !isCached); err != nil {
			return nil, err
		}
	}

	from := &online{hub: hub, snapshot: snapshot{store, commit}}

	model, err := readModel(ctx, from)
	if err != nil {
		return nil, err
	}

	model.Revision = commit

	if !options.ReadOnly {
		if err := from.snapshot.save(hub.repo.revision, from.fetched); err != nil {
			model.Warnings = append(model.Warnings, fmt.Sprintf("%s could not be cached: %v", hub.repo.name, err))
		}
	}

	return model, nil
}

// online is one commit of a model. It asks the hub for what the cache does not know.
type online struct {
	hub      *client
	snapshot snapshot
	fetched  []file
}

func (o *online) read(ctx context.Context, name string) ([]byte, error) {
	if content, err := o.snapshot.read(ctx, name); err == nil || errors.Is(err, fs.ErrNotExist) {
		return content, err
	}

	f, found, err := o.hub.download(ctx, o.snapshot.commit, name)
	if err != nil {
		return nil, err
	}

	if found || f.absent {
		o.fetched = append(o.fetched, f)
	}

	if !found {
		return nil, fs.ErrNotExist
	}

	return f.content, nil
}

func (o *online) templates(ctx context.Context) ([]string, error) {
	if o.snapshot.lacks(templateFolder) {
		return nil, nil
	}

	names, err := o.hub.templates(ctx, o.snapshot.commit)
	if err == nil && len(names) == 0 {
		o.fetched = append(o.fetched, file{name: templateFolder, absent: true})
	}

	return names, err
}

// cachedOnly is one commit of a model without the hub. Python caches only the files that it was asked for, and does
// not always note which are absent, so a file that the cache knows nothing of has to count as absent.
type cachedOnly struct {
	snapshot

	unknown []string
}

func readCached(ctx context.Context, s snapshot) (*Model, error) {
	from := &cachedOnly{snapshot: s}

	model, err := readModel(ctx, from)
	if err != nil {
		return nil, err
	}

	model.Revision = s.commit

	if len(from.unknown) > 0 {
		model.Warnings = append(model.Warnings, fmt.Sprintf(
			"the cache does not say whether the model has %s, so none is used; a run that reaches the hub settles it",
			strings.Join(from.unknown, " or ")))
	}

	return model, nil
}

func (c *cachedOnly) read(ctx context.Context, name string) ([]byte, error) {
	content, err := c.snapshot.read(ctx, name)
	if errors.Is(err, errNotCached) {
		c.unknown = append(c.unknown, name)
		return nil, fs.ErrNotExist
	}

	return content, err
}
