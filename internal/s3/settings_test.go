package s3_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rowmill/rowmill/internal/s3"
	"github.com/rowmill/rowmill/internal/s3/s3test"
)

func file(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(text), 0o600))

	return path
}

// set takes NAME=VALUE.
func set(t *testing.T, variables ...string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

var scope = regexp.MustCompile(`Credential=([^/]+)/\d+/([^/]+)/`)

// signer returns the access key, region and token of a request, with spaces between them.
func signer(t *testing.T, server *s3test.Server, bucket *s3.Bucket) string {
	seen := make(chan string, 1)

	server.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if match := scope.FindStringSubmatch(r.Header.Get("Authorization")); match != nil {
			seen <- strings.TrimSpace(match[1] + " " + match[2] + " " + r.Header.Get("X-Amz-Security-Token"))
		} else {
			seen <- "unsigned"
		}

		store.ServeHTTP(w, r)
	})
	must(t, bucket.Delete(t.Context(), "a"))

	return <-seen
}

// issuer stands for both STS and a container's agent.
func issuer(t *testing.T, lifetime time.Duration) (url string, asked *atomic.Int32) {
	asked = new(atomic.Int32)

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		count, expires := asked.Add(1), time.Now().Add(lifetime).UTC().Format(time.RFC3339)

		switch action := r.FormValue("Action"); {
		case action != "":
			fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%[1]s</AccessKeyId>"+
				"<SecretAccessKey>x-y</SecretAccessKey><SessionToken>issued</SessionToken><Expiration>%[2]s</Expiration>"+
				"</Credentials></%[1]sResult></%[1]sResponse>", action, expires)
		default:
			fmt.Fprintf(w, `{"Code": "Success", "AccessKeyId": %q, "SecretAccessKey": "x-y", "Token": "t%d", "Expiration": %q}`,
				filepath.Base(r.URL.Path), count, expires)
		}
	}))
	t.Cleanup(server.Close)

	return server.URL, asked
}

// withProfiles leaves the test no keys in its variables, and sends every request for credentials to one address.
// The instance's metadata stays switched off, as [s3test.Point] has it.
func withProfiles(t *testing.T, issuer string) {
	keys := func(id string) string {
		return "aws_access_key_id = " + id + "\r\naws_secret_access_key" + " = x-y\r\n"
	}

	set(t, "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "HOME="+t.TempDir(),
		"AWS_ENDPOINT_URL_STS="+issuer,
		"AWS_SHARED_CREDENTIALS_FILE="+file(t, "[default]\r\n"+keys("default")+"[team]\r\n"+keys("team")),
		"AWS_CONFIG_FILE="+file(t, `
[profile team]
region = eu-west-2
[profile role]
role_arn = arn:aws:iam::000000000000:role/lake
source_profile = team
[profile process]
credential_process = cat `+file(t, `{"Version": 1, "AccessKeyId": "process", "SecretAccessKey": "x-y"}`)+`
[profile garbled]
credential_process = echo hidden
[profile failing]
credential_process = false
[profile sso]
sso_start_url = `+issuer+`
sso_region = eu-west-2
sso_account_id = 000000000000
sso_role_name = lake
`))
}

func TestCredentialsAndRegion(t *testing.T) {
	url, _ := issuer(t, time.Hour)
	pair := "AWS_ACCESS_KEY_ID=variable AWS_SECRET_ACCESS_KEY=x-y "
	noFile := "AWS_SHARED_CREDENTIALS_FILE=" + file(t, "") + " "

	for variables, want := range map[string]string{
		"":                                  "default us-east-1",
		"AWS_PROFILE=team":                  "team eu-west-2",
		"AWS_PROFILE=team AWS_REGION=north": "team north",
		"AWS_PROFILE=role":                  "AssumeRole us-east-1 issued",
		"AWS_PROFILE=process":               "process us-east-1",
		pair + "AWS_DEFAULT_REGION=south AWS_SESSION_TOKEN=t":         "variable south t",
		pair + "AWS_PROFILE=team":                                     "variable eu-west-2",
		"AWS_ROLE_ARN=r AWS_WEB_IDENTITY_TOKEN_FILE=" + file(t, "jw"): "AssumeRoleWithWebIdentity us-east-1 issued",
		noFile + "AWS_CONTAINER_CREDENTIALS_FULL_URI=" + url + "/pod": "pod us-east-1 t",
		noFile: "unsigned",
	} {
		server := s3test.Start(t)
		withProfiles(t, url)
		set(t, strings.Fields(variables)...)

		if got := signer(t, server, connect(t)); !strings.HasPrefix(got, want) {
			t.Errorf("with %s: got %q, want %q", variables, got, want)
		}
	}
}

func TestCredentialsThatFailAreNotReplacedByOthers(t *testing.T) {
	url, asked := issuer(t, time.Hour)

	for variables, want := range map[string]string{
		"AWS_PROFILE=typo":                                `has the profile "typo"`,
		"AWS_PROFILE=garbled":                             "credential_process did not print",
		"AWS_PROFILE=failing":                             "credential_process",
		"AWS_PROFILE=sso":                                 "SSO",
		"AWS_ACCESS_KEY_ID=half":                          "set both",
		"AWS_ROLE_ARN=r AWS_WEB_IDENTITY_TOKEN_FILE=none": "none",
		"AWS_ENDPOINT_URL=127.0.0.1:9":                    "must be http://",
		"AWS_ENDPOINT_URL=http://127.0.0.1:9/bucket":      "must be http://",
		"AWS_ENDPOINT_URL=http://me:hidden@127.0.0.1:9":   "must be http://",
	} {
		s3test.Point(t, url, "", "")
		withProfiles(t, url)
		set(t, strings.Fields(variables)...)

		_, err := s3.Connect(t.Context(), s3test.Bucket)
		if wantError(t, err, want); err != nil && strings.Contains(err.Error(), "hidden") || asked.Load() > 0 {
			t.Errorf("with %s: %v, after %d requests", variables, err, asked.Load())
		}
	}
}

func TestCredentialsAreRenewedBeforeTheyExpire(t *testing.T) {
	for lifetime, renewed := range map[time.Duration]bool{time.Hour: false, 30 * time.Second: true} {
		url, _ := issuer(t, lifetime)
		server := s3test.Start(t)
		set(t, "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_CONTAINER_CREDENTIALS_FULL_URI="+url+"/pod")

		bucket := connect(t)
		if first, second := signer(t, server, bucket), signer(t, server, bucket); (first != second) != renewed {
			t.Errorf("lasting %s: first %q, then %q", lifetime, first, second)
		}
	}
}

func TestADeniedRequestWithoutCredentialsSaysSo(t *testing.T) {
	server := s3test.Start(t)
	server.Intercept(s3test.Refusing(403, "AccessDenied"))
	set(t, "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=")

	_, err := connect(t).Stat(t.Context(), "a")
	wantError(t, err, "no credentials were found")
}

// No request is sent here.
func TestEndpoint(t *testing.T) {
	profiles := file(t, `
[profile all]
endpoint_url = http://127.0.0.1:1
[profile own]
endpoint_url = http://127.0.0.1:1
services = local
[services local]
s3 =
  endpoint_url = http://127.0.0.1:2
`)

	for variables, want := range map[string]string{
		"AWS_REGION=eu-west-2":                                "https://s3.eu-west-2.amazonaws.com",
		"AWS_REGION=cn-north-1":                               "https://s3.cn-north-1.amazonaws.com.cn",
		"AWS_REGION=us-east-2 AWS_USE_FIPS_ENDPOINT=true":     "https://s3-fips.us-east-2.amazonaws.com",
		"AWS_PROFILE=all":                                     "http://127.0.0.1:1",
		"AWS_PROFILE=own":                                     "http://127.0.0.1:2",
		"AWS_PROFILE=own AWS_ENDPOINT_URL=http://127.0.0.1:3": "http://127.0.0.1:3",
		"AWS_ENDPOINT_URL=http://127.0.0.1:3 AWS_ENDPOINT_URL_S3=http://127.0.0.1:4": "http://127.0.0.1:4",
		"AWS_PROFILE=own AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=true":                   "https://s3.us-east-1.amazonaws.com",
	} {
		s3test.Point(t, "", "id", "x-y")
		set(t, append(strings.Fields(variables), "AWS_CONFIG_FILE="+profiles)...)

		if got := connect(t).Endpoint(); got != want {
			t.Errorf("with %s: got %s", variables, got)
		}
	}
}

func TestACertificateIsTrustedOnlyThroughTheBundle(t *testing.T) {
	secure := httptest.NewUnstartedServer(s3test.Start(t))
	secure.Config.ErrorLog, secure.EnableHTTP2 = log.New(io.Discard, "", 0), true
	secure.StartTLS()

	defer secure.Close()

	t.Setenv("AWS_ENDPOINT_URL", secure.URL)
	wantError(t, connect(t).Delete(t.Context(), "a"), "is not trusted", "AWS_CA_BUNDLE")

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	t.Setenv("AWS_CA_BUNDLE", file(t, string(authority)))
	must(t, connect(t).Delete(t.Context(), "a"))
}
