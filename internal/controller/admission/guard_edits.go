package admission

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/environment"
)

// annotationMayDrop is set by flotilla cluster. Its value is the Application's generation from which the user has
// confirmed that a vCluster may be dropped.
const annotationMayDrop = "flotilla.oam.dev/may-drop"

// applicationUpdate refuses an edit if the specs show that it would delete a vCluster, or change its volume in a
// way that is not possible.
func (g guard) applicationUpdate(ctx context.Context, old, updated *v1beta1.Application) error {
	envs, err := g.environments(ctx, appliedBy(old))
	if err != nil {
		return err
	}
	confirmed := updated.Annotations[annotationMayDrop] == strconv.FormatInt(old.Generation, 10)
	before, after := declaredVClusters(old), declaredVClusters(updated)
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(before)) {
		var live *v1alpha1.VClusterEnvironment
		if i := slices.IndexFunc(envs, func(env v1alpha1.VClusterEnvironment) bool { return env.Name == name }); i >= 0 {
			live = &envs[i]
		}
		reason := dropReason(before[name], after[name])
		if reason != "" && !confirmed {
			errs = append(errs, checkDeletionPolicy(before[name], live, reason))
		}
		if live != nil && reason != "" {
			errs = append(errs, g.checkUnused(ctx, name, isApplication(client.ObjectKeyFromObject(old))))
		} else if live != nil {
			errs = append(errs, g.checkVolume(ctx, name, before[name].spec, after[name].spec))
		}
	}
	return errors.Join(errs...)
}

// dropReason returns why an edit could stop KubeVela from applying a vCluster, which KubeVela would then delete.
// It returns "" if the specs show no such risk.
func dropReason(before, after declaredVCluster) string {
	switch {
	case after.component == "":
		return "it is no longer in the Application"
	case after.alwaysApplied() || after.undecidable:
		return ""
	case len(after.conditions) == 0 && len(before.conditions) > 0:
		return "no join-cluster, apply-component or deploy step would apply it; list it in the components of a join-cluster step"
	case slices.ContainsFunc(before.conditions, func(c string) bool { return !slices.Contains(after.conditions, c) }):
		return "an if could skip the step that applies it; remove the if"
	}
	return ""
}

// checkDeletionPolicy refuses to drop a vCluster until its deletionPolicy is set on the live environment, where
// environmentDeletion reads it. live is nil if the vCluster has not been created.
func checkDeletionPolicy(d declaredVCluster, live *v1alpha1.VClusterEnvironment, reason string) error {
	switch policy := d.spec.DeletionPolicy; {
	case policy == "" && (live == nil || live.Spec.DeletionPolicy == ""):
		return refuse("this update would delete the vCluster of component %s and its data: %s. "+
			"To delete it, first apply the Application with deletionPolicy: Delete on the component, or with Orphan to leave it running", d.component, reason)
	case policy != "" && live != nil && live.Spec.DeletionPolicy != policy:
		return refuse("deletionPolicy: %s has not reached the vCluster of component %s yet; let the step that applies it run, and then try again", policy, d.component)
	}
	return nil
}

func (g guard) environmentUpdate(ctx context.Context, old, updated *v1alpha1.VClusterEnvironment) error {
	return g.checkVolume(ctx, updated.Name, old.Spec, updated.Spec)
}

func (g guard) checkVolume(ctx context.Context, cluster string, old, updated v1alpha1.VClusterEnvironmentSpec) error {
	from, to := environment.VolumeOf(old.Values), environment.VolumeOf(updated.Values)
	if from == to {
		return nil
	}
	claims, err := environment.Claims(ctx, g.hub, cluster)
	if err != nil {
		return fmt.Errorf("cannot list the claims of vCluster %s: %w", cluster, err)
	}
	for _, claim := range claims {
		var class storagev1.StorageClass
		if name := ptr.Deref(claim.Spec.StorageClassName, ""); name != "" {
			if err := g.hub.Get(ctx, client.ObjectKey{Name: name}, &class); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("cannot read the StorageClass of vCluster %s: %w", cluster, err)
			}
		}
		if err := to.CheckChange(from, &claim, &class); err != nil {
			return refuse("vCluster %s: %w", cluster, err)
		}
	}
	return nil
}
