package s3

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"bobbin/internal/store/object"
)

// A failure is a line that is ready to show. It matches its kind, and nothing of what caused it: a token
// file that is missing must not pass for a missing key.
type failure struct {
	text string
	kind error
}

func (f *failure) Error() string { return f.text }
func (f *failure) Unwrap() error { return f.kind }

func failuref(kind error, format string, args ...any) error {
	return &failure{fmt.Sprintf(format, args...), kind}
}

// Kinds that mean something else to each call.
var (
	errCondition      = errors.New("a condition did not hold")
	errNotImplemented = errors.New("not implemented")
)

// errGarbled is for a reply of 200 that lacks its result, as one does that is cut off while the service works.
var errGarbled = object.Passing(errors.New("S3's reply ended before its result"))

func (b *bucket) service() string { return cmp.Or(b.endpoint, "Amazon S3") }

func (b *bucket) explain(err error, r reply, keys aws.Credentials) error {
	switch {
	case r.status == 0 && r.code == "":
		return b.explainSilence(err)
	case r.status < 300 && r.code == "":
		return object.Passing(failuref(nil, "the reply of %s cannot be read (%s); check %s if this goes on", b.service(), cause(err), b.endpointName))
	case r.is("NoSuchBucket", "NoSuchAccessPoint", "InvalidBucketName"):
		return failuref(nil, "the bucket %s does not exist at %s; check its name and %s", b.name, b.service(), b.endpointName)
	case r.is("NoSuchKey", "NoSuchVersion", "NotFound"):
		return fs.ErrNotExist
	case r.is("NoSuchUpload"):
		return failuref(fs.ErrNotExist, "the upload is gone: it was completed or aborted, perhaps by a lifecycle rule of the bucket %s", b.name)
	case r.is("InvalidPart"):
		return failuref(object.ErrPartLost, "%v (%s)", object.ErrPartLost, r)
	case r.is("PreconditionFailed", "InvalidRange") || r.status == http.StatusPreconditionFailed || r.status == http.StatusRequestedRangeNotSatisfiable:
		return failuref(errCondition, "%s refused the request (%s)", b.service(), r)
	case r.isElsewhere():
		return b.wrongRegion(r)
	case r.is("InvalidAccessKeyId"):
		return failuref(nil, "%s does not know the access key from %s; check the key and %s, and set fs.s3a.session.token if the key is temporary", b.service(), keys.Source, b.endpointName)
	case r.is("SignatureDoesNotMatch"):
		return failuref(nil, "the secret key does not match the access key from %s; correct %s", keys.Source, partner(keys.Source, "secret.key", "AWS_SECRET_ACCESS_KEY"))
	case r.isExpired():
		return failuref(nil, "the session token has expired; renew %s and its keys", partner(keys.Source, "session.token", "AWS_SESSION_TOKEN"))
	case r.is("InvalidToken", "InvalidTokenId"):
		return failuref(nil, "the session token is not valid, or has expired; renew %s and its keys", partner(keys.Source, "session.token", "AWS_SESSION_TOKEN"))
	case r.is("RequestTimeTooSkewed"):
		return failuref(nil, "this machine's clock is too far from that of %s; set it right", b.service())
	case r.is("InvalidObjectState"):
		return failuref(nil, "the object is archived; restore it first, as with aws s3api restore-object")
	case r.status == http.StatusProxyAuthRequired:
		return failuref(nil, proxyLogin)
	case r.is("AccessDenied", "AllAccessDisabled") || r.status == http.StatusForbidden || r.status == http.StatusUnauthorized:
		return failuref(fs.ErrPermission, "permission denied to %s (%s); check the policies for the bucket %s, where a missing key is denied too without s3:ListBucket, or set fs.s3a.requester.pays.enabled if its readers pay", signer(keys), r, b.name)
	case r.is("NotImplemented") || r.status == http.StatusNotImplemented:
		return failuref(errNotImplemented, "%s does not implement the request (%s); check the fs.s3a settings for encryption, ACLs and checksums against what it offers", b.service(), r)
	case r.passes():
		return object.Passing(failuref(nil, "%s is busy or failing (%s); try again, or raise fs.s3a.retry.limit", b.service(), r))
	case r.isBare():
		return failuref(nil, "%s answered %s; check the scheme, host and port in %s", b.service(), r, b.endpointName)
	case strings.Contains(strings.ToLower(r.message), "encrypt") || strings.HasPrefix(r.code, "KMS."):
		return failuref(nil, "%s refused the request (%s); check fs.s3a.encryption.algorithm and fs.s3a.encryption.key", b.service(), r)
	case r.is("AccessControlListNotSupported"):
		return failuref(nil, "the bucket %s allows no ACLs; unset fs.s3a.acl.default", b.name)
	}
	return failuref(nil, "%s refused the request (%s)", b.service(), r)
}

const proxyLogin = "the proxy wants a login; check fs.s3a.proxy.username and fs.s3a.proxy.password"

// partner names the setting that goes with an access key's.
func partner(source, option, variable string) string {
	if prefix, ok := strings.CutSuffix(source, "access.key"); ok {
		return prefix + option
	} else if prefix, ok := strings.CutSuffix(source, "awsAccessKeyId"); ok {
		return prefix + "awsSecretAccessKey"
	} else if source == "AWS_ACCESS_KEY_ID" {
		return variable
	}
	return source
}

func (b *bucket) wrongRegion(r reply) error {
	where, remedy := "another region", "set "+b.regionName+" to it"
	if isRegion(r.region) {
		where, remedy = "the region "+r.region, "set "+b.regionName+"="+r.region
	}
	if b.endpoint != "" {
		remedy += ", and " + b.endpointName + " to that region's"
	}
	return failuref(nil, "the bucket %s is in %s; %s", b.name, where, remedy)
}

// patience is how long an endpoint that has never answered may be unreachable before it counts as a mistake.
const patience = 2 * time.Second

func (b *bucket) explainSilence(err error) error {
	request, sent := errors.AsType[*url.Error](err)
	if !sent && !errors.Is(err, context.DeadlineExceeded) {
		return failuref(nil, "no request for the bucket %s can be made (%s); check %s and %s", b.name, cause(err), b.endpointName, b.regionName)
	}
	setting, known := b.endpointName, b.answered.Load()
	network, _ := errors.AsType[*net.OpError](err)
	if network != nil && network.Op == "proxyconnect" {
		setting = "fs.s3a.proxy.host and fs.s3a.proxy.port, or HTTPS_PROXY"
	} else if b.endpoint == "" {
		setting = "the network and " + b.regionName + ", or set " + setting
	}
	if line := tlsFailure(err, b.service(), setting); line != nil {
		return line
	}
	if sent && request.Err.Error() == http.StatusText(http.StatusProxyAuthRequired) {
		return failuref(nil, proxyLogin)
	}
	lookup, _ := errors.AsType[*net.DNSError](err)
	if lookup != nil && !b.isAWS && strings.HasPrefix(lookup.Name, b.name+".") {
		setting += ", or set fs.s3a.path.style.access=true"
	}
	line := failuref(nil, "cannot reach %s (%s); check %s", b.service(), cause(err), setting)
	unreachable := lookup != nil || network != nil && (network.Op == "dial" || network.Op == "proxyconnect")
	if !known && unreachable && (lookup != nil && lookup.IsNotFound || time.Since(b.firstSent()) > patience) {
		return line
	}
	return object.Passing(line)
}

func tlsFailure(err error, service, setting string) error {
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return failuref(nil, "the certificate of %s is not trusted (%s); check %s, or name its authority's PEM file in AWS_CA_BUNDLE", service, cause(untrusted.Err), setting)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return failuref(nil, "%s does not speak TLS; check %s, which may start with http://", service, setting)
	}
	return nil
}

// sourceError explains why a source of credentials gave none.
func sourceError(ctx context.Context, name string, err error) error {
	if inner, ok := errors.AsType[*failure](err); ok && object.IsPassing(err) {
		return object.Passing(inner)
	} else if ok || ctx.Err() != nil {
		return cmp.Or[error](ctx.Err(), inner)
	}
	const setting = "fs.s3a.assumed.role.sts.endpoint"
	if line := tlsFailure(err, "the token service", setting); line != nil {
		return line
	}
	r, why := replyOf(err), cause(err)
	if r.code != "" {
		why = r.String()
	}
	line := failuref(nil, "no credentials came from %s (%s); correct that, or choose others with fs.s3a.aws.credentials.provider", name, why)
	network, _ := errors.AsType[*net.OpError](err)
	if _, sent := errors.AsType[*url.Error](err); r.passes() || sent && (network == nil || network.Op != "dial") {
		return object.Passing(line)
	}
	return line
}

// cause returns what lies under the SDK's layers, which would show a URL or what a process printed.
func cause(err error) string {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return "the name " + lookup.Name + " does not resolve"
	} else if file, ok := errors.AsType[*fs.PathError](err); ok {
		return file.Error()
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return "the connection was closed"
	} else if slow, ok := errors.AsType[net.Error](err); ok && slow.Timeout() {
		return "timed out"
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return oneLine(err.Error())
}
