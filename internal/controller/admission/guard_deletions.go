package admission

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/environment"
)

// environmentDeletion is what keeps a vCluster, in whatever way KubeVela has come
// to collect it. The checks of edits only tell the user sooner.
func (g guard) environmentDeletion(ctx context.Context, env *v1alpha1.VClusterEnvironment) error {
	owner, owned := env.Application()
	if owned {
		app := &v1beta1.Application{}
		switch err := g.hub.Get(ctx, owner, app); {
		case apierrors.IsNotFound(err):
		case err != nil:
			return fmt.Errorf("cannot read Application %s: %w", owner, err)
		case app.DeletionTimestamp != nil:
			return nil // Its users were looked for when that was asked.
		case declaredVClusters(app)[env.Name].alwaysApplied():
			return refuse("Application %s still has vCluster %s; delete the Application, or set deletionPolicy on the component and then drop that", owner, env.Name)
		case env.Spec.DeletionPolicy == "" && app.Annotations[annotationMayDrop] == "":
			return refuse("vCluster %s is kept, because Application %s exists and deletionPolicy is not set; "+
				"have a step apply it again, or set spec.deletionPolicy on the VClusterEnvironment to let it go", env.Name, owner)
		}
	}
	return g.checkUnused(ctx, env.Name, is(owner))
}

// applicationDeletion refuses to delete an Application that would take along a vCluster which others use.
func (g guard) applicationDeletion(ctx context.Context, app *v1beta1.Application) error {
	// It is too late once the namespace is going, and a refusal would keep the users in it from being deleted.
	if going, err := g.terminating(ctx, app.Namespace); going || err != nil {
		return err
	}
	return g.checkMayGo(ctx, app, is(client.ObjectKeyFromObject(app)))
}

// namespaceDeletion does the same for all the Applications in a namespace.
func (g guard) namespaceDeletion(ctx context.Context, namespace *corev1.Namespace) error {
	var apps v1beta1.ApplicationList
	if err := g.hub.List(ctx, &apps, client.InNamespace(namespace.Name)); err != nil {
		return fmt.Errorf("cannot list the Applications in %s: %w", namespace.Name, err)
	}
	var errs []error
	for i := range apps.Items {
		errs = append(errs, g.checkMayGo(ctx, &apps.Items[i], func(user string) bool { return strings.HasPrefix(user, namespace.Name+"/") }))
	}
	return errors.Join(errs...)
}

func (g guard) checkMayGo(ctx context.Context, app *v1beta1.Application, leaves func(user string) bool) error {
	envs, err := g.environments(ctx, appliedBy(app))
	errs := []error{err}
	for i := range envs {
		if !outlives(&envs[i], app) {
			errs = append(errs, g.checkUnused(ctx, envs[i].Name, leaves))
		}
	}
	return errors.Join(errs...)
}

// outlives reports whether KubeVela has been told to leave an environment when it deletes an Application.
func outlives(env *v1alpha1.VClusterEnvironment, app *v1beta1.Application) bool {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.KindVClusterEnvironment))
	object.SetName(env.Name)
	object.SetLabels(env.Labels)
	return slices.Contains(app.Finalizers, oam.FinalizerOrphanResource) || slices.ContainsFunc(app.Spec.Policies, func(p v1beta1.AppPolicy) bool {
		if p.Type != velav1alpha1.GarbageCollectPolicyType {
			return false
		}
		rules := read[velav1alpha1.GarbageCollectPolicySpec](p.Properties)
		orphaned, _ := rules.FindDeleteOption(object)
		strategy := rules.FindStrategy(object)
		return orphaned || strategy != nil && *strategy == velav1alpha1.GarbageCollectStrategyNever
	})
}

// partDeletion keeps everyone but the controller, whom the API server does not ask about, from
// taking an environment apart. With --cascade=foreground, the garbage collector would delete all parts at once.
func (g guard) partDeletion(ctx context.Context, part *metav1.PartialObjectMetadata) error {
	owner := metav1.GetControllerOf(part)
	if owner == nil {
		return nil
	}
	env := &v1alpha1.VClusterEnvironment{}
	if err := g.hub.Get(ctx, client.ObjectKey{Name: owner.Name}, env); err != nil || env.UID != owner.UID {
		return client.IgnoreNotFound(err)
	}
	if env.DeletionTimestamp == nil {
		if environment.HoldsVCluster(part) {
			return refuseByHand(part.Kind, part.Name, env)
		}
		return nil
	}
	if part.Namespace != "" {
		if going, err := g.terminating(ctx, part.Namespace); going || err != nil {
			return err
		}
	}
	return refuse("%s %s is part of vCluster %s, which Flotilla is taking down in order; kubectl get vclusterenvironments -o wide says what it waits for", part.Kind, part.Name, env.Name)
}

// serviceDeletion keeps a vCluster's Service, which owns the claims of the workloads inside.
// Helm must be able to remove it at the end, and after a first install that failed.
func (g guard) serviceDeletion(ctx context.Context, service *metav1.PartialObjectMetadata) error {
	env := &v1alpha1.VClusterEnvironment{}
	if err := g.hub.Get(ctx, client.ObjectKey{Name: service.Name}, env); err != nil {
		return client.IgnoreNotFound(err)
	}
	if env.DeletionTimestamp == nil && env.Status.Endpoint != "" && service.Namespace == v1alpha1.HostNamespace(env.Name) {
		return refuseByHand(service.Kind, service.Name, env)
	}
	return nil
}

func refuseByHand(kind, name string, env *v1alpha1.VClusterEnvironment) error {
	holder := "the VClusterEnvironment " + env.Name
	if app, owned := env.Application(); owned {
		holder = "the Application " + app.String()
	}
	return refuse("deleting %s %s would lose vCluster %s or its data; to delete the vCluster, delete %s", kind, name, env.Name, holder)
}
