package s3

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
)

// Replace writes a small object in place of the state that was read, or returns [ErrChanged]. If an
// answer was lost, the change may be this call's own.
func (b *Bucket) Replace(ctx context.Context, old Info, content []byte) error {
	options := b.putOptions()
	options.SetMatchETag(old.ETag)

	sum := sha256.Sum256(content)

	err := b.try(ctx, "writing", old.Key, func(ctx context.Context, c *client) error {
		_, err := c.PutObject(ctx, b.name, old.Key, bytes.NewReader(content), int64(len(content)), "",
			hex.EncodeToString(sum[:]), options)

		return err
	})
	if hasStatus(err, http.StatusPreconditionFailed) {
		return fmt.Errorf("writing %s: %w", b.URL(old.Key), ErrChanged)
	}

	return err
}
