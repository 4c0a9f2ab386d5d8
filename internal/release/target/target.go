// Package target keeps one small document in a file, an S3 object or a configuration of Nacos.
package target

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/rowmill/rowmill/internal/nacos"
	"github.com/rowmill/rowmill/internal/s3"
)

// Canonical checks a target, and returns a spelling that means the same from any folder.
func Canonical(text string) (string, error) {
	scheme, _, isURL := strings.Cut(text, "://")

	switch {
	case nacos.IsAddress(text):
		address, err := nacos.Parse(text)
		return address.String(), err
	case isURL && scheme == "s3":
		_, key, err := s3.Parse(text)
		if err == nil && (key == "" || strings.HasSuffix(key, "/")) {
			err = fmt.Errorf("%s names no object; add one, such as lock.json", text)
		}

		return text, err
	case isURL || text == "":
		return "", errors.New("a target is a file, s3://BUCKET/KEY or nacos://HOST/DATA_ID")
	default:
		return filepath.Abs(text)
	}
}

// place is an open target.
type place interface {
	// Read returns nothing if there is no document.
	Read(ctx context.Context) ([]byte, error)

	// Replace writes in place of what was last read, which is old. It fails if that is gone, where it can tell.
	Replace(ctx context.Context, old, content []byte) error
	Close()
}

func open(ctx context.Context, target string) (place, error) {
	switch {
	case nacos.IsAddress(target):
		address, err := nacos.Parse(target)
		if err != nil {
			return nil, err
		}

		return nacos.Open(ctx, address)
	case strings.HasPrefix(target, "s3://"):
		return openObject(ctx, target)
	default:
		return openFile(ctx, target)
	}
}

// maxWrites bounds the rounds of an update. It takes a second one only if a rival or a change came between.
const maxWrites = 10

// Update makes a target hold what want returns, given what it holds now. It ends only when what it reads back is
// what is wanted even then, so a write that was overtaken is put right by its own writer.
func Update(ctx context.Context, target string, want func(found []byte) ([]byte, error)) error {
	p, err := open(ctx, target)
	if err != nil {
		return err
	}
	defer p.Close()

	found, err := p.Read(ctx)
	if err != nil {
		return err
	}

	for range maxWrites {
		wanted, err := want(found)
		if err != nil || bytes.Equal(found, wanted) {
			return err
		}

		if found, err = write(ctx, p, found, wanted); err != nil {
			return err
		}
	}

	return errors.New("others keep changing it")
}

// write returns what is there afterwards. That, and not the reply, tells a failure from a lost race or a lost answer.
func write(ctx context.Context, p place, old, content []byte) ([]byte, error) {
	failure := p.Replace(ctx, old, content)
	found, err := p.Read(ctx)

	switch {
	case err == nil && !bytes.Equal(found, old):
		return found, nil
	case failure != nil:
		return nil, failure
	case err != nil:
		return nil, fmt.Errorf("reading it back: %w", err)
	default:
		return nil, errors.New("the write was accepted, but what is read back has not changed")
	}
}
