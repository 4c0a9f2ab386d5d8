//go:build integration

package integration

import (
	"crypto/rand"
	"testing"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/lake/storetest"
)

func connect(t *testing.T, prefix string) *lake.Bucket {
	store, err := lake.ConnectBucket(t.Context(), "s3://"+bucket+"/"+prefix)
	must(t, err)

	return store
}

func TestBucketIsAStore(t *testing.T) {
	startMinIO(t)

	for name, key := range map[string]string{"plain": "", "encrypted": kmsKey} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(lake.KMSKeyVariable, key)
			storetest.Run(t, func(t *testing.T) lake.Store { return connect(t, rand.Text()) })
		})
	}
}
