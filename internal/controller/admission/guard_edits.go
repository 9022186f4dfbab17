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

// annotationMayDrop holds the generation whose cluster flotilla cluster has been allowed to drop.
const annotationMayDrop = "flotilla.oam.dev/may-drop"

// applicationUpdate refuses the edits that can be seen to lose a vCluster, or to ask the impossible of its volume.
func (g guard) applicationUpdate(ctx context.Context, old, now *v1beta1.Application) error {
	envs, err := g.environments(ctx, appliedBy(old))
	if err != nil {
		return err
	}
	confirmed := now.Annotations[annotationMayDrop] == strconv.FormatInt(old.Generation, 10)
	before, after := declaredVClusters(old), declaredVClusters(now)
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(before)) {
		var live *v1alpha1.VClusterEnvironment
		if i := slices.IndexFunc(envs, func(env v1alpha1.VClusterEnvironment) bool { return env.Name == name }); i >= 0 {
			live = &envs[i]
		}
		how := howDropped(before[name], after[name])
		if how != "" && !confirmed {
			errs = append(errs, checkConsent(before[name], live, how))
		}
		if live != nil && how != "" {
			errs = append(errs, g.checkUnused(ctx, name, is(client.ObjectKeyFromObject(old))))
		} else if live != nil {
			errs = append(errs, g.checkVolume(ctx, name, before[name].spec, after[name].spec))
		}
	}
	return errors.Join(errs...)
}

// howDropped says how an edit may keep KubeVela from applying a vCluster, which KubeVela
// then deletes. It returns "" for an edit that cannot be seen to.
func howDropped(before, after declared) string {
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

// checkConsent refuses to drop a vCluster until its deletionPolicy is where the deletion will look for it.
// Live is nil if the vCluster has not been created.
func checkConsent(d declared, live *v1alpha1.VClusterEnvironment, how string) error {
	switch policy := d.spec.DeletionPolicy; {
	case policy == "" && (live == nil || live.Spec.DeletionPolicy == ""):
		return refuse("this update would delete the vCluster of component %s and its data: %s. "+
			"To delete it, first apply the Application with deletionPolicy: Delete on the component, or with Orphan to leave it running", d.component, how)
	case policy != "" && live != nil && live.Spec.DeletionPolicy != policy:
		return refuse("deletionPolicy: %s has not reached the vCluster of component %s yet; let the step that applies it run, and then try again", policy, d.component)
	}
	return nil
}

func (g guard) environmentUpdate(ctx context.Context, old, now *v1alpha1.VClusterEnvironment) error {
	return g.checkVolume(ctx, now.Name, old.Spec, now.Spec)
}

func (g guard) checkVolume(ctx context.Context, cluster string, old, now v1alpha1.VClusterEnvironmentSpec) error {
	from, to := environment.VolumeOf(old.Values), environment.VolumeOf(now.Values)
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
