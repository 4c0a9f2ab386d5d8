package s3

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// keys hands AWS's credentials to minio-go.
type keys struct {
	// source is nil if there are no credentials at all. Requests then go unsigned, which public buckets allow.
	source aws.CredentialsProvider

	current atomic.Pointer[aws.Credentials]
}

func findKeys(ctx context.Context, source aws.CredentialsProvider) (*keys, error) {
	// AWS's library would pass over half a pair, and use somebody else's credentials.
	if id, secret := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"); (id == "") != (secret == "") {
		return nil, errors.New("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither")
	}

	k := &keys{source: source}
	k.current.Store(&aws.Credentials{})

	// The instance's role is the last place to look, and the only one that nobody has to ask for.
	err := k.refresh(ctx)
	if err != nil && ctx.Err() == nil && aws.IsCredentialsProvider(source, (*ec2rolecreds.Provider)(nil)) {
		k.source, err = nil, nil
	}

	return k, err
}

// refresh asks for credentials unless they last for ever. The source has a cache, and renews them ahead of time.
func (k *keys) refresh(ctx context.Context) error {
	if current := k.current.Load(); k.source == nil || current.HasKeys() && !current.CanExpire {
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, longestCall)
	defer cancel()

	fresh, err := k.source.Retrieve(ctx)
	if err != nil {
		// AWS's library quotes what a credential_process printed.
		if strings.Contains(err.Error(), "process output:") {
			return errors.New("the profile's credential_process did not print credentials as JSON")
		}

		return fmt.Errorf("getting credentials: %s", k.conceal(err.Error()))
	}

	k.current.Store(&fresh)

	return nil
}

// conceal makes a line that is safe to print of what another party said.
func (k *keys) conceal(text string) string {
	current := k.current.Load()

	for _, secret := range []string{current.SessionToken, current.SecretAccessKey} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}

	return oneLine(text)
}

// Retrieve implements [credentials.Provider].
func (k *keys) Retrieve() (credentials.Value, error) {
	if k.source == nil {
		return credentials.Value{SignerType: credentials.SignatureAnonymous}, nil
	}

	current := k.current.Load()

	return credentials.Value{
		AccessKeyID:     current.AccessKeyID,
		SecretAccessKey: current.SecretAccessKey,
		SessionToken:    current.SessionToken,
		SignerType:      credentials.SignatureV4,
	}, nil
}

// RetrieveWithCredContext implements [credentials.Provider].
func (k *keys) RetrieveWithCredContext(*credentials.CredContext) (credentials.Value, error) {
	return k.Retrieve()
}

// IsExpired implements [credentials.Provider]. It keeps minio-go from holding on to credentials that can change.
func (k *keys) IsExpired() bool {
	return k.current.Load().CanExpire
}
