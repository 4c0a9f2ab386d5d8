package s3

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/encrypt"
)

// ErrUnsettled marks a conditional write that was not answered, and so may have happened or may yet happen.
var ErrUnsettled = errors.New("the store did not say whether it was written")

// writerHeader holds an id that is unique to a call, so that it can tell its own object from a rival's equal one.
const writerHeader = "X-Amz-Meta-Rowmill-Writer"

// Encrypt makes every write ask for encryption with a KMS key. It must be called before the first.
func (b *Bucket) Encrypt(kmsKey string) (err error) {
	if oneLine(kmsKey) != kmsKey {
		return fmt.Errorf("%q is not the name of a KMS key", kmsKey)
	}

	b.encryption, err = encrypt.NewSSEKMS(kmsKey, nil)

	return err
}

// PutIfAbsent writes an object in one request, or returns fs.ErrExist. After any error but that and [ErrUnsettled],
// it has not written the object and never will. It relies on what [Bucket.Probe] finds out.
func (b *Bucket) PutIfAbsent(ctx context.Context, key string, content []byte) error {
	var (
		writer = rand.Text()

		// inDoubt says that one of the tries may have taken effect, or may yet.
		inDoubt bool
	)

	err := b.try(ctx, "writing", key, func(ctx context.Context, c *client) error {
		err := b.putOnce(ctx, c, key, content, writer)
		if minio.ToErrorResponse(err).StatusCode != http.StatusPreconditionFailed {
			inDoubt = inDoubt || err != nil && b.explain(c, err).doubtful

			return err
		}

		// Even a first try may meet itself, if a proxy sent it twice.
		inDoubt = true

		return b.settle(ctx, c, key, content, writer)
	})
	if err == nil || errors.Is(err, fs.ErrExist) || !inDoubt {
		return err
	}

	// Only the answers may have been lost. That the object is not there proves nothing, as a try may be on its way.
	last := b.once(b.watch(ctx), func(ctx context.Context, c *client) error {
		return b.settle(ctx, c, key, content, writer)
	})

	switch {
	case last == nil:
		return nil
	case errors.Is(last, fs.ErrExist):
		return fmt.Errorf("writing %s: %w", b.URL(key), last)
	default:
		return fmt.Errorf("%w; %w", err, ErrUnsettled)
	}
}

// putOnce never uses a multipart upload, for whose completion minio-go sends no condition.
func (b *Bucket) putOnce(ctx context.Context, c *client, key string, content []byte, writer string) error {
	options := b.putOptions()
	options.UserMetadata = map[string]string{writerHeader: writer}
	options.SetMatchETagExcept("*")

	sum := sha256.Sum256(content)
	_, err := c.PutObject(ctx, b.name, key, bytes.NewReader(content), int64(len(content)), "",
		hex.EncodeToString(sum[:]), options)

	return err
}

// putOptions leave it to the caller to hash the body. minio-go would sign it in chunks, which some stores refuse.
func (b *Bucket) putOptions() minio.PutObjectOptions {
	return minio.PutObjectOptions{ServerSideEncryption: b.encryption, DisableContentSha256: true}
}

// settle returns nil if an object is this writer's, and fs.ErrExist if it is another's.
func (b *Bucket) settle(ctx context.Context, c *client, key string, content []byte, writer string) error {
	body, object, header, err := c.GetObject(ctx, b.name, key, minio.GetObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return errVanished
	}

	if err != nil {
		return err
	}
	defer body.Close()

	found, err := io.ReadAll(io.LimitReader(body, min(max(object.Size, 0), max(int64(len(content))+1, nearby))))
	if err != nil {
		return err
	}

	// A store that keeps no metadata leaves only the content to go by.
	if by := header.Get(writerHeader); by != "" && by != writer || !bytes.Equal(found, content) {
		return fs.ErrExist
	}

	return nil
}

// Probe writes to an unused key and removes it again. It fails if the store ignores the condition of
// [Bucket.PutIfAbsent], or the KMS key.
func (b *Bucket) Probe(ctx context.Context, key string) error {
	// Two would do, if nobody else could remove the object meanwhile.
	const puts = 4

	stored := false

	defer func() {
		if stored {
			_ = b.Delete(context.WithoutCancel(ctx), key) // a stray one does no harm
		}
	}()

	for range puts {
		err := b.try(ctx, "writing", key, func(ctx context.Context, c *client) error {
			return b.putOnce(ctx, c, key, []byte("probe\n"), "probe")
		})

		refused := hasStatus(err, http.StatusPreconditionFailed)
		stored = stored || refused || err == nil

		switch {
		case refused:
			if err := b.checkEncryption(ctx, key); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		case hasStatus(err, http.StatusNotImplemented) && b.encryption == nil:
			return b.unsafe("does not support")
		case err != nil:
			return err
		}
	}

	return b.unsafe("ignores")
}

func (b *Bucket) unsafe(verb string) error {
	return fmt.Errorf("%s %s conditional writes (If-None-Match), so two writers could overwrite each other's commits; "+
		"use a store that honours them, or a folder", b.settings.endpointIn(b.client.Load().region), verb)
}

func (b *Bucket) checkEncryption(ctx context.Context, key string) error {
	if b.encryption == nil {
		return nil
	}

	stored, err := b.start(ctx, key, 1)
	if err != nil {
		return err
	}

	if !strings.HasPrefix(stored.header.Get(encrypt.SseGenericHeader), "aws:kms") {
		return fmt.Errorf("%s ignores the KMS key, and would store the files without it",
			b.settings.endpointIn(b.client.Load().region))
	}

	return nil
}
