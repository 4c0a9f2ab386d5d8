//go:build integration

package integration

import (
	"crypto/rand"
	"encoding/base64"
	"os"
	"os/exec"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/rowmill/rowmill/internal/s3/s3test"
)

const (
	bucket = "bucket"
	kmsKey = "lake-key"
)

// startMinIO starts a MinIO that has an empty bucket and a KMS key, and points the test's AWS_* variables at it. It
// returns a client that owes nothing to the code under test.
func startMinIO(t *testing.T) *minio.Client {
	address, user, password := freeAddress(t), "tester", rand.Text()
	master := base64.StdEncoding.EncodeToString([]byte(rand.Text() + rand.Text())[:32])

	server := exec.Command(program(t, "minio"), "server", "--quiet", "--address", address, t.TempDir())
	server.Env = []string{
		"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"),
		"MINIO_ROOT_USER=" + user, "MINIO_ROOT_PASSWORD=" + password, "MINIO_KMS_SECRET_KEY=" + kmsKey + ":" + master,
		"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off",
	}

	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(user, password, ""), MaxRetries: 1})
	must(t, err)

	serve(t, server, os.Kill, func() bool {
		return client.MakeBucket(t.Context(), bucket, minio.MakeBucketOptions{}) == nil
	})
	s3test.Point(t, "http://"+address, user, password)

	return client
}
