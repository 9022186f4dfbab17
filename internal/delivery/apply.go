package delivery

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/pkg/fieldpath"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/pkg/oam"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// An objectClient reads and writes one object of a component on its cluster.
type objectClient struct {
	*Syncer
	component v1alpha1.InventoryComponent
	entry     v1alpha1.InventoryObject
	// planned is nil for an object that KubeVela applied, or that was dropped.
	planned *Object
	client  *Client
	api     dynamic.ResourceInterface
	// resource is the plural name of the object's kind.
	resource string
	// dryRun is passed as the DryRun option of every write.
	dryRun []string
	// settings are the digests of ConfigMaps and Secrets to put in a workload's pod template.
	settings plan.SettingsDigests
	// rollingBack is true if the planned object is that of an earlier revision.
	rollingBack bool
}

func (s *Syncer) clientFor(ctx context.Context, c v1alpha1.InventoryComponent, entry v1alpha1.InventoryObject, planned *Object) (o objectClient, err error) {
	o = objectClient{Syncer: s, component: c, entry: entry, planned: planned, client: s.cluster}
	if entry.OnHub {
		o.client = s.hub
	}
	o.api, o.entry.ObjectReference, o.resource, err = o.client.Locate(ctx, entry.ObjectReference)
	return o, err
}

// get returns nil for an object that does not exist.
func (o objectClient) get(ctx context.Context) (*unstructured.Unstructured, error) {
	live, err := o.api.Get(ctx, o.entry.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return live, err
}

// apply makes the live object match the planned one, and returns it. It returns nil for a Job that has already run and
// no longer exists. If isNew is set, the object is not expected to exist, so apply first tries to create it.
func (o objectClient) apply(ctx context.Context, isNew bool) (*unstructured.Unstructured, error) {
	rules := o.planned.Rules
	if err := o.admit(); err != nil {
		return nil, err
	}
	if isNew && !rules.ReadOnly && !o.hasRun() {
		if created, err := o.create(ctx); !apierrors.IsConflict(err) {
			return created, err
		}
	}
	live, err := o.get(ctx)
	switch {
	case err != nil:
		return nil, err
	case rules.ReadOnly && live == nil:
		return nil, refuse("it does not exist, and a read-only policy keeps Flotilla from creating it; create it, or take it out of the policy")
	case rules.ReadOnly:
		return live, nil
	case (live == nil || live.GetDeletionTimestamp() != nil) && o.hasRun():
		return nil, nil
	case live == nil:
		return o.create(ctx)
	}
	how, err := o.ownershipOf(live, o.component, o.entry, rules)
	switch {
	case err != nil:
		return nil, err
	case live.GetDeletionTimestamp() != nil && o.entry.JobDigest != "":
		return nil, errPreviousRunDeleting
	case live.GetDeletionTimestamp() != nil:
		return nil, waitFor("it is being deleted, and can be created again only when it has gone")
	case how == shares:
		return o.share(ctx, live)
	}
	paths := rules.appliedOnce(false)
	if slices.Contains(paths, wholeObject) && ownerOf(live) == o.Application && live.GetLabels()[oam.LabelAppRevision] == "" {
		return live, nil
	}
	if o.entry.JobDigest != "" {
		switch replace, err := o.mustReplace(ctx, live); {
		case err != nil:
			return nil, err
		case replace:
			return o.recreate(ctx, live)
		case o.isAnotherRun(live):
			return live, nil // A rollback leaves the later Job as it is.
		}
	}
	manifest, err := o.manifestOver(ctx, live, how, paths)
	if err != nil {
		return nil, err
	}
	if o.changesRecreateField(manifest, live, contains) {
		return o.recreate(ctx, live)
	}
	if live, err = o.takeFieldsOver(ctx, live); err != nil {
		return nil, err
	}
	if live, err = o.takeTwinOver(ctx, live); err != nil {
		return nil, err
	}
	var updated *unstructured.Unstructured
	if err = o.annotateExisting(ctx, manifest, live); err == nil {
		updated, err = o.write(ctx, manifest, live)
	}
	// A field that the manifest no longer sets looks like a server default. The change
	// shows only when the server rejects the update.
	if apierrors.IsInvalid(err) && (o.changesRecreateField(manifest, live, reflect.DeepEqual) || len(o.entry.Hooks) > 0 && !rollout.IsProtected(o.entry.ObjectReference)) {
		return o.recreate(ctx, live)
	}
	return updated, err
}

// admit returns a refusal if the object cannot be decrypted, or if vela-core's limits forbid its kind or namespace.
func (o objectClient) admit() error {
	if o.planned.Sealed != nil {
		return refuse("its values were encrypted with a key that was lost with the record of the rollouts; run flotilla resume %s", o.Application.Name)
	}
	for _, err := range []error{o.Limits.AdmitKind(o.entry.ObjectReference), o.Limits.AdmitNamespace(o.entry.ObjectReference, o.Application.Namespace)} {
		if err != nil {
			return refusalError{err}
		}
	}
	return nil
}

// create creates the object, and fails with a conflict if it already exists. Server-side apply has no
// create-only option, so create sends resourceVersion 1, which matches no existing object and is ignored for a
// new one. This saves a read, and stops two Applications from both creating the same object.
func (o objectClient) create(ctx context.Context) (*unstructured.Unstructured, error) {
	manifest := o.manifestFor(o.component, o.entry, o.planned, nil, owns)
	o.annotateNew(manifest)
	manifest.SetResourceVersion("1")
	created, err := o.api.Apply(ctx, o.entry.Name, manifest, metav1.ApplyOptions{FieldManager: FieldManager, Force: true, DryRun: o.dryRun})
	if isMissingKind(err) {
		return nil, noSuchKind(o.entry.ObjectReference)
	}
	return created, err
}

// manifestOver returns the manifest to apply over an existing object. It leaves alone
// the fields that an autoscaler sets or an apply-once rule covers.
func (o objectClient) manifestOver(ctx context.Context, live *unstructured.Unstructured, how ownership, appliedOnce []string) (*unstructured.Unstructured, error) {
	planned := *o.planned
	if slices.Contains(appliedOnce, wholeObject) {
		planned.Manifest, appliedOnce = withoutServerFields(live), nil // Only its labels change.
		unstructured.RemoveNestedField(planned.Manifest, "metadata", "labels", oam.LabelAppRevision)
	}
	manifest := o.manifestFor(o.component, o.entry, &planned, live, how)
	plan.SettingsDigestsOf(live.Object).Annotate(manifest.Object)
	if o.entry.JobDigest != "" {
		o.keepLiveSpec(manifest, live)
	}
	if o.isAutoscaled(ctx, live) {
		if unstructured.RemoveNestedField(manifest.Object, "spec", "replicas"); o.replaces() {
			appliedOnce = append(slices.Clip(appliedOnce), "spec.replicas")
		}
	}
	return manifest, keepLiveValues(manifest, live, appliedOnce)
}

// isAutoscaled reports whether a controller sets the object's replicas. kube-controller-manager stays listed as the
// field's manager after a HorizontalPodAutoscaler is deleted, so in that case it checks that one still exists.
func (o objectClient) isAutoscaled(ctx context.Context, live *unstructured.Unstructured) bool {
	if manager := ScaledBy(live); manager != "kube-controller-manager" {
		return manager != ""
	}
	list, err := o.client.Typed().AutoscalingV2().HorizontalPodAutoscalers(live.GetNamespace()).List(ctx, metav1.ListOptions{})
	return err != nil || slices.ContainsFunc(list.Items, func(hpa autoscalingv2.HorizontalPodAutoscaler) bool {
		return hpa.Spec.ScaleTargetRef.Kind == live.GetKind() && hpa.Spec.ScaleTargetRef.Name == live.GetName()
	})
}

func (o objectClient) replaces() bool {
	return o.planned.Rules.Update != nil && o.planned.Rules.Update.Op == velav1alpha1.ResourceUpdateStrategyReplace
}

// write updates the live object. It sends the UID, so it never changes a newer object with the same name.
func (o objectClient) write(ctx context.Context, manifest, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	manifest = manifest.DeepCopy()
	live, err := o.switchStrategy(ctx, manifest, live)
	if err != nil {
		return nil, err
	}
	manifest.SetUID(live.GetUID())
	// Send the resourceVersion only if the write depends on what was read. Otherwise a
	// concurrent change is no reason to retry.
	if o.replaces() || len(sharersOf(manifest)) > 0 || ownerOf(live) != o.Application {
		manifest.SetResourceVersion(live.GetResourceVersion())
	}
	if o.replaces() {
		keepRestartStamp(manifest, live)
		keepPin(manifest, live)
	}
	if isKnativeService(o.entry.ObjectReference) {
		if err := o.reuseRevision(ctx, manifest, live); err != nil {
			return nil, err
		}
	}
	return o.send(ctx, manifest)
}

// send writes a manifest with the object's update strategy.
func (o objectClient) send(ctx context.Context, manifest *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if o.replaces() {
		return o.api.Update(ctx, manifest, metav1.UpdateOptions{FieldManager: FieldManager, DryRun: o.dryRun})
	}
	return o.api.Apply(ctx, o.entry.Name, manifest, metav1.ApplyOptions{FieldManager: FieldManager, Force: true, DryRun: o.dryRun})
}

// takeFieldsOver makes Flotilla the manager of the fields that KubeVela set for the Application. Without
// this, server-side apply would never remove a field that the Application has dropped since.
func (o objectClient) takeFieldsOver(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	managers := sets.New[string]()
	for _, entry := range live.GetManagedFields() {
		if entry.Operation == metav1.ManagedFieldsOperationUpdate && entry.FieldsV1 != nil && ownerOf(live).Name != "" &&
			strings.Contains(string(entry.FieldsV1.Raw), `"f:`+oam.LabelOAMResourceType+`"`) {
			managers.Insert(entry.Manager)
		}
	}
	if len(managers) == 0 || o.replaces() || o.dryRun != nil {
		return live, nil
	}
	return o.takeFieldsFrom(ctx, live, managers)
}

// takeFieldsFrom makes Flotilla the manager of the fields that the given managers set with an Update operation.
func (o objectClient) takeFieldsFrom(ctx context.Context, live *unstructured.Unstructured, managers sets.Set[string]) (*unstructured.Unstructured, error) {
	patch, err := csaupgrade.UpgradeManagedFieldsPatch(live, managers, FieldManager)
	if err != nil || patch == nil {
		return live, err
	}
	return o.api.Patch(ctx, o.entry.Name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: FieldManager})
}

func (o objectClient) changesRecreateField(manifest, live *unstructured.Unstructured, same func(live, wanted any) bool) bool {
	return o.planned.Rules.Update != nil && slices.ContainsFunc(o.planned.Rules.Update.RecreateFields, func(path string) bool {
		// A missing field is compared as nil.
		has, _ := fieldpath.Pave(live.Object).GetValue(path)
		wanted, _ := fieldpath.Pave(manifest.Object).GetValue(path)
		return !same(has, wanted)
	})
}

func (o objectClient) recreate(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if rollout.IsProtected(o.entry.ObjectReference) && o.entry.GarbageCollect != string(velav1alpha1.GarbageCollectStrategyOnAppUpdate) {
		return nil, refuse("the resource-update policy would delete it and what it holds; if that is meant, select it in a garbage-collect rule with the strategy onAppUpdate")
	}
	if err := o.tryReplacement(ctx); err != nil {
		return nil, err
	}
	propagation, going := metav1.DeletePropagationBackground, waitFor("it is being deleted, and will then be created again")
	if o.entry.JobDigest != "" {
		propagation, going = metav1.DeletePropagationForeground, errPreviousRunDeleting // Two runs must not overlap.
	}
	if err := o.delete(ctx, live, propagation); err != nil || o.dryRun != nil {
		return live, err
	}
	created, err := o.create(ctx)
	if apierrors.IsConflict(err) {
		return nil, going
	}
	return created, err
}

// tryReplacement checks, with a dry run, that the cluster would accept the new object before the old one is deleted.
// This works because the API server validates and admits an object before it checks whether the name is taken.
func (o objectClient) tryReplacement(ctx context.Context) error {
	_, err := o.api.Create(ctx, o.manifestFor(o.component, o.entry, o.planned, nil, owns),
		metav1.CreateOptions{FieldManager: FieldManager, DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict})
	// The old object still uses its quota, addresses and ports. Those errors end when it is deleted.
	if err == nil || apierrors.IsAlreadyExists(err) || strings.Contains(err.Error(), "exceeded quota") || strings.Contains(err.Error(), "already allocated") {
		return nil
	}
	return err
}

// share adds the Application to the sharers of an object that another Application owns.
func (o objectClient) share(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	sharers := sharersOf(live)
	if slices.Contains(sharers, o.Application.String()) {
		return live, nil
	}
	return o.patchMetadata(ctx, live, metadataPatch{Annotations: map[string]*string{oam.AnnotationAppSharedBy: new(strings.Join(withSharer(sharers, o.Application), ","))}})
}

func (o objectClient) patchMetadata(ctx context.Context, live *unstructured.Unstructured, patch metadataPatch) (*unstructured.Unstructured, error) {
	patch.ResourceVersion = live.GetResourceVersion()
	data, err := json.Marshal(map[string]metadataPatch{"metadata": patch})
	if err != nil {
		return nil, fmt.Errorf("cannot encode a patch: %w", err)
	}
	return o.api.Patch(ctx, o.entry.Name, types.MergePatchType, data, metav1.PatchOptions{FieldManager: FieldManager, DryRun: o.dryRun})
}

// delete deletes the object only if it has not changed since it was read, because it may have a new owner by now.
func (o objectClient) delete(ctx context.Context, live *unstructured.Unstructured, propagation metav1.DeletionPropagation) error {
	return o.api.Delete(ctx, o.entry.Name, metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: new(live.GetUID()), ResourceVersion: new(live.GetResourceVersion())},
		PropagationPolicy: &propagation, DryRun: o.dryRun,
	})
}
