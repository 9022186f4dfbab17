package details

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"golang.org/x/sync/semaphore"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
)

const (
	readTimeout = 10 * time.Second
	planTimeout = 30 * time.Second
	// concurrentPlans keeps many tabs from taking every core.
	concurrentPlans = 2
)

// A Reader reads details. It is safe for concurrent use.
type Reader struct {
	config                   func() *rest.Config
	readTimeout, planTimeout time.Duration
	plans                    *semaphore.Weighted
}

// New returns a Reader. It calls config for each read, so that it has the latest credentials.
func New(config func() *rest.Config) *Reader {
	return &Reader{config: config, readTimeout: readTimeout, planTimeout: planTimeout, plans: semaphore.NewWeighted(concurrentPlans)}
}

// within runs a read, and returns by its time limit. Discovery, credential plugins and rendering do not all stop when
// a context ends, so the read may go on for a while. Its requests have the same limit.
func within[T any](ctx context.Context, limit time.Duration, config *rest.Config, subject string, read func(context.Context, *rest.Config) (T, error)) (T, *view.Problem) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	config = rest.CopyConfig(config)
	config.Timeout, config.QPS = limit, -1
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		var r result
		defer func() {
			// This is not the goroutine of the page's request, so a panic would end the whole server.
			if cause := recover(); cause != nil {
				r.err = fmt.Errorf("reading %s has crashed, which is a bug in Flotilla: %v", subject, cause)
			}
			done <- r
		}()
		r.value, r.err = read(ctx, config)
	}()
	var got result
	select {
	case got = <-done:
	case <-ctx.Done():
		got.err = ctx.Err()
	}
	if got.err != nil && ctx.Err() != nil || errors.Is(got.err, context.DeadlineExceeded) {
		message := fmt.Sprintf("Reading %s took longer than %s. Check the cluster with flotilla doctor, and reload the page.", subject, limit)
		return got.value, &view.Problem{Reason: view.ProblemTimedOut, Message: message}
	}
	return got.value, problemOf(got.err)
}

func problemOf(err error) *view.Problem {
	if refusal, is := errors.AsType[gateway.ForbiddenError](err); is {
		return &view.Problem{Reason: view.ProblemForbidden, Message: refusal.Message, Right: refusal.Right}
	}
	switch {
	case apierrors.IsForbidden(err):
		const right = "the ClusterRole flotilla-viewer in the Application's namespace"
		return view.Forbidden(err.Error()+".", right)
	case errors.Is(err, follow.ErrNoApplication):
		return &view.Problem{Reason: view.ProblemNotFound, Message: err.Error()}
	}
	return view.ProblemOf(err)
}

// connect returns a client for the hub, and one of its Applications.
func connect(ctx context.Context, config *rest.Config, key client.ObjectKey) (client.Client, *v1beta1.Application, error) {
	hub, err := client.New(config, client.Options{Scheme: scheme.New()})
	if err != nil {
		return nil, nil, err
	}
	app, err := follow.GetApplication(ctx, hub, key)
	return hub, app, err
}
