package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// settings is what the AWS_* variables and the profile say. AWS's own library reads them, as minio-go knows no
// ~/.aws/config and moves on to other credentials when those that were asked for fail.
type settings struct {
	// endpoint is nil for Amazon's own.
	endpoint *url.URL

	region    string
	fips      bool
	tries     int
	keys      *keys
	transport *http.Transport
}

func loadSettings(ctx context.Context) (settings, error) {
	loaded, err := config.LoadDefaultConfig(ctx,
		config.WithDefaultRegion("us-east-1"),
		config.WithLogger(logging.Nop{}),
		config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute }))
	if missing, ok := errors.AsType[config.SharedConfigProfileNotExistError](err); ok {
		return settings{}, fmt.Errorf("neither ~/.aws/config nor ~/.aws/credentials has the profile %q", missing.Profile)
	}

	if err != nil {
		return settings{}, fmt.Errorf("reading the AWS settings: %w", err)
	}

	s := settings{region: loaded.Region, tries: loaded.RetryMaxAttempts, transport: newTransport(loaded)}

	for _, source := range loaded.ConfigSources {
		if source, ok := source.(fipsSource); ok {
			if state, found, _ := source.GetUseFIPSEndpoint(ctx); found {
				s.fips = state == aws.FIPSEndpointStateEnabled

				break
			}
		}
	}

	if s.endpoint, err = parseEndpoint(configuredEndpoint(ctx, loaded)); err != nil {
		return settings{}, err
	}

	s.keys, err = findKeys(ctx, loaded.Credentials)

	return s, err
}

type fipsSource interface {
	GetUseFIPSEndpoint(ctx context.Context) (aws.FIPSEndpointState, bool, error)
}

// configuredEndpoint prefers the variables to the profile, and in each the endpoint for S3 to that for all services.
func configuredEndpoint(ctx context.Context, loaded aws.Config) string {
	if ignore, _, _ := config.GetIgnoreConfiguredEndpoints(ctx, loaded.ConfigSources); ignore {
		return ""
	}

	var ofService string

	for _, source := range loaded.ConfigSources {
		if profile, ok := source.(config.SharedConfig); ok {
			ofService, _, _ = profile.GetServiceBaseEndpoint(ctx, "S3")
		}
	}

	return cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), ofService,
		aws.ToString(loaded.BaseEndpoint))
}

func parseEndpoint(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}

	// The text is not repeated, as it may hold a password.
	endpoint, err := url.Parse(strings.TrimSpace(text))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Host == "" ||
		endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" || endpoint.RawQuery != "" {
		return nil, errors.New("the endpoint (AWS_ENDPOINT_URL, AWS_ENDPOINT_URL_S3 or the profile's endpoint_url) " +
			"must be http://HOST[:PORT] or https://HOST[:PORT], with no user, bucket or path")
	}

	return endpoint, nil
}

// newTransport starts from AWS's own, which has the proxy and the certificates of AWS_CA_BUNDLE.
func newTransport(loaded aws.Config) *http.Transport {
	base, ok := loaded.HTTPClient.(*awshttp.BuildableClient)
	if !ok {
		base = awshttp.NewBuildableClient()
	}

	transport := base.GetTransport()
	transport.MaxIdleConnsPerHost, transport.IdleConnTimeout = 64, 15*time.Second
	transport.ReadBufferSize, transport.WriteBufferSize = 64<<10, 64<<10

	// An object that was stored with Content-Encoding: gzip must arrive as it is.
	transport.DisableCompression = true

	// HTTP/2 would put every transfer on one connection, and every retry on the one that stalled.
	transport.Protocols = new(http.Protocols)
	transport.Protocols.SetHTTP1(true)
	transport.TLSClientConfig.NextProtos = nil // AWS's offers it, whatever Protocols says

	return transport
}

// client signs for one region.
type client struct {
	*minio.Core
	region string
}

// moveTo makes later requests go to a region.
func (b *Bucket) moveTo(region string) error {
	endpoint := b.settings.endpointIn(region)

	core, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds:      credentials.New(b.settings.keys),
		Secure:     endpoint.Scheme == "https",
		Region:     region,
		Transport:  watchful{b.settings.transport},
		MaxRetries: 1, // A conditional put must see the outcome of each try.
	})
	if err != nil {
		return err
	}

	core.SetS3EnableDualstack(strings.Contains(endpoint.Host, ".dualstack."))
	b.client.Store(&client{Core: core, region: region})

	return nil
}

func (s settings) endpointIn(region string) *url.URL {
	switch {
	case s.endpoint != nil:
		return s.endpoint
	case s.fips:
		return &url.URL{Scheme: "https", Host: "s3-fips." + region + ".amazonaws.com"}
	case strings.HasPrefix(region, "cn-"):
		return &url.URL{Scheme: "https", Host: "s3." + region + ".amazonaws.com.cn"}
	default:
		return &url.URL{Scheme: "https", Host: "s3." + region + ".amazonaws.com"}
	}
}
