package target

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/s3"
)

type object struct {
	bucket *s3.Bucket
	key    string

	// last is the state that was last read, or nil if there was no object.
	last *s3.Info
}

func openObject(ctx context.Context, url string) (*object, error) {
	name, key, err := s3.Parse(url)
	if err != nil {
		return nil, err
	}

	bucket, err := s3.Connect(ctx, name)
	if kmsKey := os.Getenv(lake.KMSKeyVariable); err == nil && kmsKey != "" {
		err = bucket.Encrypt(kmsKey)
	}

	return &object{bucket: bucket, key: key}, err
}

func (o *object) Close() {}

func (o *object) Read(ctx context.Context) ([]byte, error) {
	o.last = nil

	reader, err := o.bucket.Fetch(ctx, o.key)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer reader.Close()

	if reader.Size() > maxBytes {
		return nil, errors.New("it is no small object, so it cannot be a lock")
	}

	o.last = new(reader.Info())

	return io.ReadAll(io.NewSectionReader(reader, 0, reader.Size()))
}

func (o *object) Replace(ctx context.Context, _, content []byte) error {
	if o.last == nil {
		return o.bucket.PutIfAbsent(ctx, o.key, content)
	}

	return o.bucket.Replace(ctx, *o.last, content)
}
