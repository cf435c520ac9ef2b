package input

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"ecsaudit/internal/parallel"
	"ecsaudit/internal/text"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/input/format"
	"ecsaudit/scanner/internal/resource"
)

const s3Scheme = "s3://"

// IsS3 reports whether an input is in S3.
func IsS3(path string) bool { return strings.HasPrefix(path, s3Scheme) }

// SplitS3 returns the bucket and the key. A key that is empty or ends in a slash is a prefix.
func SplitS3(path string) (bucket, key string, isPrefix bool) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(path, s3Scheme), "/")
	return bucket, key, key == "" || strings.HasSuffix(key, "/")
}

// bucketReader reads one S3 bucket, and follows redirects to its region.
type bucketReader struct {
	name   string
	client *s3.Client
}

// openBucket returns a client for the bucket name. region is only the initial guess: S3 responds with the correct one.
func (o *Opener) openBucket(ctx context.Context, name, region string) (*bucketReader, error) {
	config, err := o.Session.BaseConfig(ctx)
	if err != nil {
		return nil, err
	}
	config.Region = cmp.Or(region, config.Region, "us-east-1")
	return &bucketReader{name, s3.NewFromConfig(config, func(options *s3.Options) {
		options.UsePathStyle = options.BaseEndpoint != nil
		options.HTTPClient = idleTimeoutClient{options.HTTPClient, cmp.Or(o.idleTimeout, defaultIdleTimeout)}
		options.DisableLogOutputChecksumValidationSkipped = true
	})}, nil
}

func (o *Opener) openS3(ctx context.Context, spec Spec) (result openResult) {
	if o.Offline {
		return newFailedResult(spec.Path, errors.New("--offline makes no AWS call; download the state first, or remove --offline"))
	}
	name, key, isPrefix := SplitS3(spec.Path)
	bucketClient, err := o.openBucket(ctx, name, "")
	if err != nil {
		return newFailedResult(spec.Path, newS3Error(ctx, spec.Path, err))
	}
	keys := []string{key}
	if isPrefix {
		keys, result.failures = bucketClient.listStateKeys(ctx, key)
	}

	matcher, results := o.newSourceMatcher(ctx, spec), make([]openResult, len(keys))
	parallel.ForEachLimit(maxConcurrency, keys, func(i int, key string) {
		url := bucketClient.formatURL(key)
		input, err := bucketClient.read(ctx, key, func(content io.Reader) (*resource.Input, error) {
			return o.readInput(ctx, &resource.Input{Name: url}, matcher.findSource(name, key), content)
		})
		switch {
		case err == nil:
			results[i] = newResult(url, input, nil)
		case awsclient.IsAccessDenied(err):
			results[i] = newFailedResult(url, &Error{Name: url, IsRemote: true, Cause: describeAccessDenied(err, isPrefix)})
		case isPrefix && isUnrelatedFile(key, err):
			results[i] = newFailedResult(url, errOtherFormat)
		default:
			results[i] = newFailedResult(url, newS3Error(ctx, url, err))
		}
	})
	for _, keyResult := range results {
		result.merge(keyResult)
	}
	if len(result.inputs)+len(result.failures) == 0 {
		return newFailedResult(spec.Path, errors.New("there is no state under this prefix"))
	}
	return result
}

func (b *bucketReader) formatURL(key string) string { return s3Scheme + b.name + "/" + key }

// read passes the object at key to consume. It retries an interrupted download, because the SDK does not retry after the body has begun.
func (b *bucketReader) read(ctx context.Context, key string, consume func(io.Reader) (*resource.Input, error)) (*resource.Input, error) {
	const maxAttempts = 3
	ctx, cancel := withOperationTimeout(ctx)
	defer cancel()
	for attempt := 1; ; attempt++ {
		input, err := b.download(ctx, key, consume)
		if err == nil {
			return input, nil
		}
		if ctx.Err() != nil || attempt == maxAttempts || !errors.Is(err, errInterruptedDownload) {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
	}
}

var errInterruptedDownload = errors.New("the download from S3 stalled or was interrupted; check the network and the proxy, and run again")

func (b *bucketReader) download(ctx context.Context, key string, consume func(io.Reader) (*resource.Input, error)) (*resource.Input, error) {
	object, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: &key})
	if redirected := b.followRedirect(err); redirected != nil {
		return redirected.download(ctx, key, consume)
	}
	if err != nil {
		return nil, err
	}
	defer object.Body.Close() //nolint:errcheck // it was only read
	if aws.ToInt64(object.ContentLength) > format.MaxBytes {
		return nil, text.TooLargeError{Limit: format.MaxBytes}
	}
	body := &failureRecorder{Reader: object.Body}
	input, err := consume(body)
	switch {
	case err == nil:
		return input, nil
	case body.failed:
		return nil, errInterruptedDownload
	}
	return nil, contentError{err}
}

// failureRecorder distinguishes a transport error from an error in the content.
type failureRecorder struct {
	io.Reader
	failed bool
}

func (r *failureRecorder) Read(buffer []byte) (int, error) {
	count, err := r.Reader.Read(buffer)
	r.failed = r.failed || err != nil && !errors.Is(err, io.EOF)
	return count, err
}

// followRedirect returns the bucket with a client for the region that err names, or nil if that is the current region.
func (b *bucketReader) followRedirect(err error) *bucketReader {
	response, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok || response.Response == nil || response.Response.Response == nil {
		return nil
	}
	options, region := b.client.Options(), response.Response.Header.Get("X-Amz-Bucket-Region")
	if region == "" || region == options.Region {
		return nil
	}
	options.Region = region
	return &bucketReader{b.name, s3.New(options)}
}

// contentError is an error in the content of an object, as opposed to a transport or access error.
type contentError struct{ error }

func (e contentError) Unwrap() error { return e.error }

// describeAccessDenied formats a denied GetObject. listed is true if the key is known to exist.
func describeAccessDenied(err error, listed bool) error {
	const (
		policy = " (`ecsaudit iam-policy` with this input prints all needed permissions)"
		grant  = "grant it, and kms:Decrypt if the bucket has its own key" + policy
	)
	switch {
	case strings.Contains(err.Error(), "kms:Decrypt"):
		return errors.New("AWS denied kms:Decrypt on the key that encrypts it; grant it, and check the key's policy" + policy)
	case listed:
		return errors.New("AWS denied s3:GetObject; " + grant)
	}
	return errors.New("AWS denied s3:GetObject, as it also does for a key that does not exist; check the bucket and the key for a typing mistake, or " + grant)
}

func newS3Error(ctx context.Context, name string, err error) *Error {
	_, isContentError := errors.AsType[contentError](err)
	_, tooLarge := errors.AsType[text.TooLargeError](err)
	switch code := awsclient.ErrorCode(err); {
	case ctx.Err() == nil && (isContentError || tooLarge):
		return &Error{Name: name, Cause: err}
	case errors.Is(err, errOperationTimeout), errors.Is(err, errInterruptedDownload), errors.Is(err, errTruncatedListing):
		return &Error{Name: name, IsRemote: true, Cause: err}
	case code == "NoSuchKey":
		return &Error{Name: name, Cause: errors.New("there is no such key; end it with a slash to read every state under a prefix")}
	case strings.HasPrefix(code, "KMS.") && code != "KMS.ThrottlingException":
		return &Error{Name: name, IsRemote: true, Cause: errors.New("the KMS key that encrypts it cannot be used (" + code + "); check that the key is enabled")}
	case code == "NoSuchBucket":
		return &Error{Name: name, Cause: errors.New("there is no such bucket")}
	}
	return &Error{Name: name, IsRemote: true, Cause: errors.New(awsclient.DescribeError(ctx, err))}
}
