package lake_test

import (
	"path/filepath"
	"testing"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/lake/storetest"
	"github.com/rowmill/rowmill/internal/s3/s3test"
)

func TestFolderIsAStore(t *testing.T) {
	storetest.Run(t, func(t *testing.T) lake.Store { return lake.Folder(filepath.Join(t.TempDir(), "not", "yet")) })
}

func TestBucketIsAStore(t *testing.T) {
	storetest.Run(t, func(t *testing.T) lake.Store {
		s3test.Start(t)

		store, err := lake.ConnectBucket(t.Context(), "s3://bucket/some/lake")
		must(t, err)

		return store
	})
}

func must(t testing.TB, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}
