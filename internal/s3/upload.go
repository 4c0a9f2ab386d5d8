package s3

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"
)

const (
	partBytes   = 16 << 20
	maxParts    = 10_000
	partsAtOnce = 4
)

// Put writes an object under a key that nobody else uses, and holds none of it in memory. If that fails, it removes
// what it has written, as far as the store lets it.
func (b *Bucket) Put(ctx context.Context, key string, content *io.SectionReader) error {
	put := b.putWhole
	if content.Size() > partBytes {
		put = b.putInParts
	}

	err := put(ctx, key, content)
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		_ = b.Delete(context.WithoutCancel(ctx), key) // only the answer may have been lost
	}

	return err
}

func (b *Bucket) putWhole(ctx context.Context, key string, content *io.SectionReader) error {
	sum, err := b.hash(key, content)
	if err != nil {
		return err
	}

	return b.try(ctx, "writing", key, func(ctx context.Context, c *client) error {
		_, err := c.PutObject(ctx, b.name, key, rewound(content), content.Size(), "", sum, b.putOptions())

		return err
	})
}

// hash returns what the store checks a body against.
func (b *Bucket) hash(key string, body *io.SectionReader) (string, error) {
	sum := sha256.New()
	if _, err := io.Copy(sum, rewound(body)); err != nil {
		return "", fmt.Errorf("writing %s: %w", b.URL(key), err)
	}

	return hex.EncodeToString(sum.Sum(nil)), nil
}

// rewound returns a reader of its own for each try, as a failed one may still be reading.
func rewound(body *io.SectionReader) *io.SectionReader {
	return io.NewSectionReader(body.Outer())
}

// multipart is an upload in parts.
type multipart struct {
	*Bucket
	key, id string
	content *io.SectionReader
}

func (b *Bucket) putInParts(ctx context.Context, key string, content *io.SectionReader) error {
	m := multipart{Bucket: b, key: key, content: content}

	err := b.try(ctx, "writing", key, func(ctx context.Context, c *client) (err error) {
		m.id, err = c.NewMultipartUpload(ctx, b.name, key, b.putOptions())

		return err
	})
	if err != nil {
		return err
	}

	parts, err := m.sendAll(ctx)
	if err == nil {
		err = m.complete(ctx, parts)
	}

	if err != nil {
		_ = b.try(context.WithoutCancel(ctx), "aborting", key, func(ctx context.Context, c *client) error {
			return c.AbortMultipartUpload(ctx, b.name, key, m.id)
		})
	}

	return err
}

// sendAll makes the parts equal but for the last, as some stores demand.
func (m multipart) sendAll(ctx context.Context) ([]minio.CompletePart, error) {
	total := m.content.Size()
	each := max(partBytes, total/maxParts+1)
	parts := make([]minio.CompletePart, (total+each-1)/each)

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(partsAtOnce)

	for i := range parts {
		group.Go(func() (err error) {
			start := int64(i) * each
			parts[i], err = m.send(ctx, i+1, io.NewSectionReader(m.content, start, min(each, total-start)))

			return err
		})
	}

	return parts, group.Wait()
}

func (m multipart) send(ctx context.Context, number int, body *io.SectionReader) (minio.CompletePart, error) {
	if err := ctx.Err(); err != nil {
		return minio.CompletePart{}, err
	}

	sum, err := m.hash(m.key, body)
	if err != nil {
		return minio.CompletePart{}, err
	}

	var sent minio.ObjectPart

	err = m.try(ctx, "writing", m.key, func(ctx context.Context, c *client) (err error) {
		sent, err = c.PutObjectPart(ctx, m.name, m.key, m.id, number, rewound(body), body.Size(),
			minio.PutObjectPartOptions{Sha256Hex: sum, DisableContentSha256: true})

		return err
	})

	return minio.CompletePart{PartNumber: number, ETag: sent.ETag}, err
}

func (m multipart) complete(ctx context.Context, parts []minio.CompletePart) error {
	err := m.try(ctx, "writing", m.key, func(ctx context.Context, c *client) error {
		_, err := c.CompleteMultipartUpload(ctx, m.name, m.key, m.id, parts, minio.PutObjectOptions{})

		return err
	})

	// The upload is also gone if an earlier try completed it.
	if hasStatus(err, http.StatusNotFound) {
		if found, failure := m.Stat(ctx, m.key); failure == nil && found.Bytes == m.content.Size() {
			return nil
		}
	}

	return err
}
