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

// environmentDeletion is the check that protects a vCluster, whatever has made KubeVela garbage-collect it. The
// checks of edits only tell the user sooner.
func (g guard) environmentDeletion(ctx context.Context, env *v1alpha1.VClusterEnvironment) error {
	// A preview must end on time, even if one of KubeVela's steps has deployed something else to it.
	if env.Spec.Labels[v1alpha1.LabelPreview] != "" {
		return nil
	}
	owner, owned := env.Application()
	if owned {
		app := &v1beta1.Application{}
		switch err := g.hub.Get(ctx, owner, app); {
		case apierrors.IsNotFound(err):
		case err != nil:
			return fmt.Errorf("cannot read Application %s: %w", owner, err)
		case app.DeletionTimestamp != nil:
			return nil // applicationDeletion has already checked for other users.
		case declaredVClusters(app)[env.Name].alwaysApplied():
			return refuse("Application %s still has vCluster %s; delete the Application, or set deletionPolicy on the component and then drop that", owner, env.Name)
		case env.Spec.DeletionPolicy == "" && app.Annotations[annotationMayDrop] == "":
			return refuse("vCluster %s is kept, because Application %s exists and deletionPolicy is not set; "+
				"have a step apply it again, or set spec.deletionPolicy on the VClusterEnvironment to allow the deletion", env.Name, owner)
		}
	}
	return g.checkUnused(ctx, env.Name, isApplication(owner))
}

// applicationDeletion refuses to delete an Application if that would delete a vCluster which other Applications
// use.
func (g guard) applicationDeletion(ctx context.Context, app *v1beta1.Application) error {
	// Once the namespace is terminating, it is too late to refuse. That would only block the deletion of the
	// Applications in it that use the vCluster.
	if terminating, err := g.terminating(ctx, app.Namespace); terminating || err != nil {
		return err
	}
	return g.checkVClustersUnused(ctx, app, isApplication(client.ObjectKeyFromObject(app)))
}

// namespaceDeletion makes the check of applicationDeletion for all the Applications in a namespace.
func (g guard) namespaceDeletion(ctx context.Context, namespace *corev1.Namespace) error {
	var apps v1beta1.ApplicationList
	if err := g.hub.List(ctx, &apps, client.InNamespace(namespace.Name)); err != nil {
		return fmt.Errorf("cannot list the Applications in %s: %w", namespace.Name, err)
	}
	var errs []error
	for i := range apps.Items {
		errs = append(errs, g.checkVClustersUnused(ctx, &apps.Items[i], func(user string) bool { return strings.HasPrefix(user, namespace.Name+"/") }))
	}
	return errors.Join(errs...)
}

func (g guard) checkVClustersUnused(ctx context.Context, app *v1beta1.Application, deletedWithIt func(user string) bool) error {
	envs, err := g.environments(ctx, appliedBy(app))
	errs := []error{err}
	for i := range envs {
		if !outlives(&envs[i], app) {
			errs = append(errs, g.checkUnused(ctx, envs[i].Name, deletedWithIt))
		}
	}
	return errors.Join(errs...)
}

// outlives reports whether an Application tells KubeVela to keep an environment when the Application is deleted.
func outlives(env *v1alpha1.VClusterEnvironment, app *v1beta1.Application) bool {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.KindVClusterEnvironment))
	object.SetName(env.Name)
	object.SetLabels(env.Labels)
	return slices.Contains(app.Finalizers, oam.FinalizerOrphanResource) || slices.ContainsFunc(app.Spec.Policies, func(p v1beta1.AppPolicy) bool {
		if p.Type != velav1alpha1.GarbageCollectPolicyType {
			return false
		}
		rules := decodeLenient[velav1alpha1.GarbageCollectPolicySpec](p.Properties)
		orphaned, _ := rules.FindDeleteOption(object)
		strategy := rules.FindStrategy(object)
		return orphaned || strategy != nil && *strategy == velav1alpha1.GarbageCollectStrategyNever
	})
}

// partDeletion stops others from deleting an environment's composed resources. The API server does not call it for
// the controller's own requests. Without it, --cascade=foreground would make the garbage collector delete all the
// parts at once.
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
			return refusePartDeletion(part.Kind, part.Name, env)
		}
		return nil
	}
	if part.Namespace != "" {
		if terminating, err := g.terminating(ctx, part.Namespace); terminating || err != nil {
			return err
		}
	}
	return refuse("%s %s is part of vCluster %s, whose parts Flotilla is deleting in order; to see what that is waiting for, run kubectl get vclusterenvironments -o wide", part.Kind, part.Name, env.Name)
}

// serviceDeletion protects a vCluster's Service, which owns the claims of the workloads inside. Helm must still be
// able to delete it during teardown, and after a first install that failed.
func (g guard) serviceDeletion(ctx context.Context, service *metav1.PartialObjectMetadata) error {
	env := &v1alpha1.VClusterEnvironment{}
	if err := g.hub.Get(ctx, client.ObjectKey{Name: service.Name}, env); err != nil {
		return client.IgnoreNotFound(err)
	}
	if env.DeletionTimestamp == nil && env.Status.Endpoint != "" && service.Namespace == v1alpha1.HostNamespace(env.Name) {
		return refusePartDeletion(service.Kind, service.Name, env)
	}
	return nil
}

func refusePartDeletion(kind, name string, env *v1alpha1.VClusterEnvironment) error {
	owner := "the VClusterEnvironment " + env.Name
	if app, owned := env.Application(); owned {
		owner = "the Application " + app.String()
	}
	return refuse("deleting %s %s would lose vCluster %s or its data; to delete the vCluster, delete %s", kind, name, env.Name, owner)
}
