package live

import (
	"context"
	"sync"
	"time"

	"ecsaudit/scanner/internal/awsclient"
)

// connection is the state of one Read.
type connection struct {
	ctx     context.Context
	session *awsclient.Session

	// prefetched has a channel for each step, which is closed when its prefetch has finished or was skipped.
	prefetched map[*Step]chan struct{}
	prefetches sync.WaitGroup
	// batchCount counts the batches of Load keys that are in flight. Each sends its completion function to completedBatches.
	batchCount       int
	completedBatches chan func()
}

// Reader makes calls on behalf of one Step.
type Reader struct {
	*Data
	Context context.Context
	Session *awsclient.Session
	step    *Step
}

func (d *Data) newReader(step *Step) *Reader {
	return &Reader{Data: d, Context: d.connection.ctx, Session: d.connection.session, step: step}
}

// Reader returns a Reader for calls outside Fetch and Prefetch, or nil if data is offline or from a snapshot.
func (s *Step) Reader(data *Data) *Reader {
	if data.connection == nil {
		return nil
	}
	return data.newReader(s)
}

// Read starts an observation of AWS by prefetching request.Needs. It returns when Load can be called; call Data.Wait
// before any other use of the data. A failed call gives an unavailable result, and never an error.
//
// Successive observations can share session, with its credentials, clients and rate limiters. They share no results or failures.
func Read(ctx context.Context, session *awsclient.Session, request *Request) *Data {
	session.ResetFailures()
	data := newData(request, time.Now().Unix(), Reason{CodeNotRequested, "AWS was not asked, because an earlier call failed"})
	data.connection = &connection{ctx: ctx, session: session, prefetched: map[*Step]chan struct{}{}, completedBatches: make(chan func())}
	for _, step := range registeredSteps {
		data.connection.prefetched[step] = make(chan struct{})
	}
	for _, step := range registeredSteps {
		data.connection.prefetches.Go(func() {
			defer close(data.connection.prefetched[step])
			r := data.newReader(step)
			r.WaitFor(step.After...) // also if step is skipped, so that After is transitive
			if request.Needs[step.Fact] && step.Run != nil {
				step.Run(r)
			}
		})
	}
	for _, step := range registeredSteps {
		if !step.Background {
			<-data.connection.prefetched[step]
		}
	}
	return data
}

// WaitFor blocks until the prefetch of each of prerequisites has finished.
func (r *Reader) WaitFor(prerequisites ...*Step) {
	for _, step := range prerequisites {
		<-r.connection.prefetched[step]
	}
}

// Wait waits for every call, and sets Problems.
func (d *Data) Wait() {
	if d.connection == nil {
		return
	}
	d.connection.prefetches.Wait()
	for d.connection.batchCount > 0 {
		d.connection.awaitBatch()
	}
	d.Problems = d.failures.listProblems()
}
