package admission

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// A guard refuses the edits and deletions that would lose a vCluster or its data.
type guard struct {
	// hub is uncached: a deletion often follows at once on the act that allows it.
	hub client.Reader
	// vclusters says whether the hub serves VClusterEnvironments.
	vclusters bool
}

// A refusal is a guard's verdict. Any other error is a failure to reach one.
type refusal struct{ error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// onUpdate serves a check of an object's old and new forms.
func onUpdate[T any](check func(ctx context.Context, old, now *T) error) *admission.Webhook {
	return &admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, req admission.Request) admission.Response {
		var old, now T
		if err := errors.Join(json.Unmarshal(req.OldObject.Raw, &old), json.Unmarshal(req.Object.Raw, &now)); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		return respond(check(ctx, &old, &now))
	})}
}

// onDelete serves a check of an object that is to be deleted.
func onDelete[T any](check func(context.Context, *T) error) *admission.Webhook {
	return &admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, req admission.Request) admission.Response {
		var old T
		if err := json.Unmarshal(req.OldObject.Raw, &old); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		return respond(check(ctx, &old))
	})}
}

// respond refuses with Conflict, so that a client can tell a refusal from a lack of rights.
func respond(err error) admission.Response {
	switch {
	case err == nil:
		return admission.Allowed("")
	case errors.As(err, new(refusal)):
		response := admission.Errored(http.StatusConflict, err)
		response.Result.Reason = metav1.StatusReasonConflict
		return response
	}
	return admission.Errored(http.StatusInternalServerError, err)
}

// environments returns those that have some labels and are not being deleted.
func (g guard) environments(ctx context.Context, labels client.MatchingLabels) ([]v1alpha1.VClusterEnvironment, error) {
	if !g.vclusters {
		return nil, nil
	}
	var list v1alpha1.VClusterEnvironmentList
	if err := g.hub.List(ctx, &list, labels); err != nil {
		return nil, fmt.Errorf("cannot list VClusterEnvironments: %w", err)
	}
	return slices.DeleteFunc(list.Items, func(env v1alpha1.VClusterEnvironment) bool { return env.DeletionTimestamp != nil }), nil
}

func appliedBy(app *v1beta1.Application) client.MatchingLabels {
	return client.MatchingLabels{oam.LabelAppNamespace: app.Namespace, oam.LabelAppName: app.Name}
}

// checkUnused refuses to let a vCluster go while Applications use it, other than those that leave with it.
// Its teardown would wait for them, and strike whenever the last one happened to go.
func (g guard) checkUnused(ctx context.Context, cluster string, leaves func(user string) bool) error {
	records, err := fleet.ReadUsage(ctx, g.hub)
	if err != nil {
		return fmt.Errorf("cannot find who uses vCluster %s: %w", cluster, err)
	}
	if users := slices.DeleteFunc(records.Users(cluster, false), leaves); len(users) > 0 {
		return refuse("vCluster %s is in use by Application %s; first delete that, or remove its workloads from the cluster", cluster, input.SomeNames(users))
	}
	return nil
}

// is returns a test for being one Application, named as users are.
func is(app client.ObjectKey) func(string) bool {
	return func(user string) bool { return user == app.String() }
}

// terminating reports whether a namespace is being deleted.
func (g guard) terminating(ctx context.Context, name string) (bool, error) {
	var namespace corev1.Namespace
	err := g.hub.Get(ctx, client.ObjectKey{Name: name}, &namespace)
	return namespace.DeletionTimestamp != nil, err
}
