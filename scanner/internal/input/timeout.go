package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// defaultIdleTimeout bounds one Read of the body of an S3 response.
const defaultIdleTimeout = 10 * time.Second

var errOperationTimeout = errors.New("it did not finish in half of the time that was left; run again, or set a longer --timeout")

// operationTimeoutDivisor is a variable so that tests can shorten the timeout.
var operationTimeoutDivisor time.Duration = 2

// withOperationTimeout bounds one download, listing or subprocess by half of the time until ctx's deadline,
// so that time remains to audit the other inputs if it stalls.
func withOperationTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, hasDeadline := ctx.Deadline()
	if !hasDeadline {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, time.Until(deadline)/operationTimeoutDivisor, errOperationTimeout)
}

// idleTimeoutClient cancels a request if one Read of its response body blocks for longer than timeout.
type idleTimeoutClient struct {
	aws.HTTPClient
	timeout time.Duration
}

func (c idleTimeoutClient) Do(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	response, err := c.HTTPClient.Do(request.WithContext(ctx))
	if err != nil {
		cancel(nil)
		return nil, err
	}
	response.Body = &idleTimeoutBody{response.Body, c.timeout, cancel}
	return response, nil
}

type idleTimeoutBody struct {
	io.ReadCloser
	timeout time.Duration
	cancel  context.CancelCauseFunc
}

// Read returns os.ErrDeadlineExceeded after the timeout, which the SDK's retryer treats as retryable.
func (b *idleTimeoutBody) Read(buffer []byte) (int, error) {
	timer := time.AfterFunc(b.timeout, func() { b.cancel(os.ErrDeadlineExceeded) })
	count, err := b.ReadCloser.Read(buffer)
	if expired := !timer.Stop(); expired && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("S3 sent no data for %s: %w", b.timeout, os.ErrDeadlineExceeded)
	}
	return count, err
}

func (b *idleTimeoutBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
