//go:build integration

package integration

import (
	"io"
	"strconv"
	"sync"
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/release/target"
)

// All read the object before any writes, and the highest number is written first. No lower one may then get through.
func TestAnOlderLockDoesNotOverwriteANewerObject(t *testing.T) {
	client := startMinIO(t)
	t.Setenv(lake.KMSKeyVariable, kmsKey)

	// There is no object in the first round.
	for _, highest := range []int{4, 8} {
		var (
			writers, read sync.WaitGroup
			written       = make(chan struct{})
		)

		read.Add(4)

		for n := highest; n > highest-4; n-- {
			writers.Go(func() {
				await := sync.OnceFunc(func() {
					read.Done()

					if read.Wait(); n < highest {
						<-written
					}
				})

				if n == highest {
					defer close(written)
				}

				err := target.Update(t.Context(), "s3://"+bucket+"/agents/lock.json", func(found []byte) ([]byte, error) {
					await()

					there, _ := strconv.Atoi(string(found))

					return []byte(strconv.Itoa(max(there, n))), nil
				})
				if await(); err != nil {
					t.Error(err)
				}
			})
		}

		writers.Wait()

		object, err := client.GetObject(t.Context(), bucket, "agents/lock.json", minio.GetObjectOptions{})
		must(t, err)

		if got, err := io.ReadAll(object); err != nil || string(got) != strconv.Itoa(highest) {
			t.Errorf("the object holds %s (%v), want %d", got, err, highest)
		}
	}
}
