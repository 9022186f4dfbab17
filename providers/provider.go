package providers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/kubevela/pkg/cue/cuex/externalserver"
	providertypes "github.com/kubevela/workflow/pkg/providers/types"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const maxRequestSize = 1 << 20

// A Reference identifies an object that the caller has read.
type Reference struct {
	Kind      string    `json:"kind"`
	Namespace string    `json:"namespace,omitempty"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
}

// A Verdict tells a step to succeed or to fail. If neither field is true, the step waits.
type Verdict struct {
	Done    bool   `json:"done"`
	Failed  bool   `json:"failed"`
	Message string `json:"message"`
}

func (v Verdict) isFinal() bool { return v.Done || v.Failed }

// A Provider answers the calls of workflow steps.
type Provider struct {
	hub client.Reader
	now func() time.Time
}

// New returns a provider that reads the hub through an uncached reader. A cache
// could show a step the object as it was before the step changed it.
func New(hub client.Reader) *Provider { return &Provider{hub: hub, now: time.Now} }

// Handler serves the provider's functions with CueX's protocol, which is a POST of the parameters to /v1/FUNCTION.
func (p *Provider) Handler() http.Handler {
	server := externalserver.NewServer("/v1", map[string]externalserver.ServerProviderFn{
		"register": serve(p.Register),
		"deploy":   serve(p.Deploy),
	})
	return http.MaxBytesHandler(server.Container, maxRequestSize)
}

// serve converts an error to a verdict that makes the step wait. CueX ignores HTTP status codes, and a
// short outage of the hub must not use up the step's retries.
func serve[T any](fn func(context.Context, *providertypes.Params[T]) (*providertypes.Returns[Verdict], error)) externalserver.ServerProviderFn {
	return externalserver.GenericServerProviderFn[T, Verdict](func(ctx context.Context, params *T) (*Verdict, error) {
		returns, err := fn(ctx, &providertypes.Params[T]{Params: *params})
		if err != nil {
			return &Verdict{Message: err.Error()}, nil
		}
		return &returns.Returns, nil
	})
}

func returnVerdict(v Verdict) (*providertypes.Returns[Verdict], error) {
	return &providertypes.Returns[Verdict]{Returns: v}, nil
}

// get reads a referenced object. It returns the same error for a wrong name and a wrong UID, so that
// neither can be guessed.
func (p *Provider) get(ctx context.Context, ref Reference, into client.Object) error {
	if ref.Name == "" || ref.UID == "" {
		return errors.New("a reference needs the object's name and uid")
	}
	err := p.hub.Get(ctx, types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}, into)
	if apierrors.IsNotFound(err) || err == nil && into.GetUID() != ref.UID {
		return fmt.Errorf("there is no %s %s with that uid", ref.Kind, ref.Name)
	}
	return err
}
