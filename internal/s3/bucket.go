// Package s3 reads and writes the objects of one bucket, in Amazon S3 or a store that speaks its protocol.
//
// Every call is tried again after a passing fault, gives up within about a minute, and fails in words that say what
// to do and hold no secret. A missing object is fs.ErrNotExist; a missing bucket is not.
package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/encrypt"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const (
	scheme = "s3://"

	// pageSize is the most keys that one listing returns.
	pageSize = 1000
)

// Parse splits s3://bucket/key. The key may be empty, and is taken as it stands: ?, # and % are part of it.
func Parse(url string) (bucket, key string, err error) {
	rest, found := strings.CutPrefix(url, scheme)
	if !found {
		return "", "", errors.New("an S3 URL has the form s3://bucket/key")
	}

	bucket, key, _ = strings.Cut(rest, "/")

	switch {
	case strings.ContainsAny(bucket, ":@"):
		// The URL is not repeated, as it may hold a key.
		return "", "", errors.New("an S3 URL has the form s3://bucket/key, with no keys, host or port; " +
			"those go in AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL")
	case s3utils.CheckValidBucketName(bucket) != nil:
		return "", "", fmt.Errorf("%q is not the name of a bucket; an S3 URL has the form s3://bucket/key", bucket)
	default:
		return bucket, key, nil
	}
}

// Bucket is safe for use by many goroutines. It needs no closing.
type Bucket struct {
	name     string
	settings settings
	client   atomic.Pointer[client]
	patience patience
	outage   outage

	// encryption is nil unless a KMS key was named.
	encryption encrypt.ServerSide
}

// Info describes an object.
type Info struct {
	Key   string
	Bytes int64
	ETag  string

	// Modified is by the store's clock.
	Modified time.Time
}

// Connect finds the endpoint, region and credentials as AWS's own tools do. It sends nothing to the bucket.
func Connect(ctx context.Context, bucket string) (*Bucket, error) {
	found, err := loadSettings(ctx)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s%s: %w", scheme, bucket, err)
	}

	b := &Bucket{name: bucket, settings: found, patience: newPatience(found.tries)}
	if err := b.moveTo(found.region); err != nil {
		return nil, fmt.Errorf("connecting to %s%s: %w", scheme, bucket, err)
	}

	return b, nil
}

// URL returns s3://bucket/key.
func (b *Bucket) URL(key string) string {
	return scheme + b.name + "/" + key
}

// List returns the objects whose keys start with prefix and sort after the given key, in order: all of them, or if
// limit is not 0, the first so many.
func (b *Bucket) List(ctx context.Context, prefix, after string, limit int) ([]Info, error) {
	var found []Info

	// Some stores refuse to start at a key outside the prefix.
	if !strings.HasPrefix(after, prefix) {
		if after > prefix {
			return nil, nil
		}

		after = ""
	}

	err := b.try(ctx, "listing", prefix, func(ctx context.Context, c *client) error {
		options := minio.ListObjectsOptions{
			Prefix: prefix, StartAfter: after, MaxKeys: min(limit, pageSize), Recursive: true, FetchOwner: new(false),
		}

		for object := range c.ListObjectsIter(ctx, b.name, options) {
			switch {
			case object.Err != nil && after != options.StartAfter:
				return errAdvanced
			case object.Err != nil:
				return object.Err
			case object.Key <= after:
				return errUnordered
			}

			found, after = append(found, infoOf(object)), object.Key
			if len(found) == limit {
				break
			}
		}

		// The iterator ends in silence when it is cancelled.
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}

	return found, nil
}

func infoOf(object minio.ObjectInfo) Info {
	return Info{Key: object.Key, Bytes: object.Size, ETag: object.ETag, Modified: object.LastModified}
}

// Stat describes an object. It asks for the first byte, because the answer to HEAD has no body that could tell a
// missing object from a missing bucket, or a wrong key from a wrong clock.
func (b *Bucket) Stat(ctx context.Context, key string) (Info, error) {
	start, err := b.start(ctx, key, 1)

	return start.Info, err
}

// Delete removes an object. One that is not there is no error.
func (b *Bucket) Delete(ctx context.Context, key string) error {
	err := b.try(ctx, "deleting", key, func(ctx context.Context, c *client) error {
		return c.RemoveObject(ctx, b.name, key, minio.RemoveObjectOptions{})
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}

	return err
}
