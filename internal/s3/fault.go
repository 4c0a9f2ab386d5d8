package s3

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"github.com/minio/minio-go/v7"
)

// ErrChanged marks an object that was replaced or removed while it was being read.
var ErrChanged = errors.New("it changed while it was being read")

var (
	errUnordered = errors.New("the store does not list keys in order, as is so with directory buckets")
	errNoRanges  = errors.New("the store did not answer with the range of bytes that was asked for")
	errVanished  = errors.New("the store says that the object exists, but does not have it")
)

// fault is the failure of one try.
type fault struct {
	text string

	// is is what callers can test for, or nil.
	is error

	// status is 0 if there was no answer.
	status int

	// passing says that another try may work, and doubtful that this one may have taken effect.
	passing, doubtful bool
}

func (f *fault) Error() string { return f.text }
func (f *fault) Unwrap() error { return f.is }

// Passing reports whether an error is one of the network or of a busy store, so that a later try may work.
func Passing(err error) bool {
	f, ok := errors.AsType[*fault](err)

	return ok && f.passing
}

func hasStatus(err error, status int) bool {
	f, ok := errors.AsType[*fault](err)

	return ok && f.status == status
}

func (b *Bucket) explain(c *client, err error) *fault {
	for _, known := range []error{ErrChanged, fs.ErrExist, errUnordered, errNoRanges, errVanished} {
		if errors.Is(err, known) {
			return &fault{text: known.Error(), is: known, status: http.StatusOK, passing: errors.Is(err, errVanished)}
		}
	}

	if answer, ok := errors.AsType[minio.ErrorResponse](err); ok {
		return b.explainAnswer(c, answer)
	}

	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}

	endpoint, cause := b.settings.endpointIn(c.region), b.settings.keys.conceal(err.Error())
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	operation, _ := errors.AsType[*net.OpError](err)

	switch {
	case untrusted:
		return &fault{text: fmt.Sprintf("%s is not trusted (%s); AWS_CA_BUNDLE can name its authority", endpoint, cause)}
	case errors.Is(err, http.ErrSchemeMismatch):
		return &fault{text: fmt.Sprintf("%s does not speak TLS; its URL may have to start with http://", endpoint)}
	case operation != nil && (operation.Op == "dial" || operation.Op == "proxyconnect"):
		return &fault{text: fmt.Sprintf("cannot reach %s: %s", endpoint, cause), passing: true}
	case strings.HasPrefix(cause, "Connection closed by foreign host"):
		cause = "it was closed"
	}

	return &fault{text: fmt.Sprintf("the connection to %s failed: %s", endpoint, cause), passing: true, doubtful: true}
}

func (b *Bucket) explainAnswer(c *client, answer minio.ErrorResponse) *fault {
	endpoint := b.settings.endpointIn(c.region)
	f := &fault{status: answer.StatusCode}

	// minio-go takes the status line for the code of an answer that is not S3's, and the whole page for its message.
	said := b.settings.keys.conceal(answer.Code + ": " + strings.TrimSuffix(answer.Message, "."))
	if answer.Code == "" || unicode.IsDigit(rune(answer.Code[0])) {
		said = fmt.Sprint(f.status, " ", http.StatusText(f.status))
	}

	switch answer.Code {
	case minio.NoSuchKey:
		f.text, f.is = "there is no such object", fs.ErrNotExist
	case minio.NoSuchBucket:
		f.text = fmt.Sprintf("%s has no bucket %q; check its name and the endpoint, or make it first", endpoint, b.name)
	case "InvalidAccessKeyId":
		f.text, f.is = fmt.Sprintf("%s does not know the access key; check AWS_ACCESS_KEY_ID or the profile, "+
			"and AWS_ENDPOINT_URL", endpoint), fs.ErrPermission
	case "SignatureDoesNotMatch":
		f.text, f.is = "the secret key is wrong; check AWS_SECRET_ACCESS_KEY or the profile", fs.ErrPermission
	case "ExpiredToken", "InvalidToken", "InvalidTokenId", "TokenRefreshRequired":
		f.text, f.is = "the session token has expired or is wrong; renew AWS_SESSION_TOKEN or sign in again", fs.ErrPermission
	case "RequestTimeTooSkewed":
		f.text = "this machine's clock is too far from the store's; set it right"
	case "XMinioStorageFull", "XMinioAdminBucketQuotaExceeded", "QuotaExceeded":
		f.text = fmt.Sprintf("the store is full (%s)", said)
	default:
		f.text = fmt.Sprintf("%s answered %s", endpoint, said)
		b.classify(f, answer.Code, said)
	}

	return f
}

// classify goes by the status where the code says nothing more.
func (b *Bucket) classify(f *fault, code, said string) {
	switch {
	case strings.HasPrefix(strings.ToLower(code), "kms") && code != "KMS.ThrottlingException":
		f.text = fmt.Sprintf("the KMS key cannot be used (%s)", said)
	case f.status == http.StatusForbidden && b.settings.keys.source == nil:
		f.text, f.is = "access is denied, and no credentials were found; set AWS_ACCESS_KEY_ID and "+
			"AWS_SECRET_ACCESS_KEY, or AWS_PROFILE", fs.ErrPermission
	case f.status == http.StatusForbidden:
		f.text, f.is = fmt.Sprintf("access is denied (%s); check the policy of these credentials", said), fs.ErrPermission
	case f.status == http.StatusNotImplemented, f.status == http.StatusInsufficientStorage:
	case f.status >= http.StatusInternalServerError, f.status == http.StatusRequestTimeout, f.status == http.StatusOK:
		f.passing, f.doubtful = true, true
	case f.status == http.StatusConflict, f.status == http.StatusTooManyRequests,
		code == "RequestTimeout", code == "IncompleteBody", code == "XAmzContentSHA256Mismatch",
		strings.Contains(code, "Throttl"):
		f.passing = true
	}
}

// oneLine keeps another party's words from steering a terminal or filling it.
func oneLine(text string) string {
	const longest = 500

	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }), " "))
	if len(runes) > longest {
		return string(runes[:longest]) + "…"
	}

	return string(runes)
}
