package diff

import (
	"github.com/crossplane/crossplane-runtime/pkg/fieldpath"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/delivery/traffic"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan"
)

// A pair is one item as recorded in the inventory and as planned, with its live object.
// At least one of recorded and planned is set, and live may be nil.
type pair struct {
	recorded, planned *record
	live              *unstructured.Unstructured
}

// pairUp returns the planned items in order, and then those that are only recorded.
func pairUp(recorded, planned []record) []*pair {
	var pairs []*pair
	index := map[Identity]*pair{}
	for i, r := range planned {
		index[r.Identity] = &pair{planned: &planned[i]}
		pairs = append(pairs, index[r.Identity])
	}
	for i, r := range recorded {
		if p := index[r.Identity]; p != nil {
			p.recorded = &recorded[i]
		} else {
			pairs = append(pairs, &pair{recorded: &recorded[i]})
		}
	}
	return pairs
}

func (p *pair) either() *record {
	if p.planned != nil {
		return p.planned
	}
	return p.recorded
}

func (p *pair) unchanged() bool {
	return p.planned != nil && p.recorded != nil && p.planned.entry.Digest == p.recorded.entry.Digest
}

// sides returns the item as the cluster has it and as the plan wants it. The two differ only where
// delivery would change something. A side is nil if the item does not exist there.
func (p *pair) sides(app *v1beta1.Application) (has, wants map[string]any) {
	switch {
	case p.either().Kind == KindComponent:
		return p.recorded.content(), p.planned.content()
	case p.planned != nil && p.recorded != nil && (p.recorded.entry.Finished || p.recorded.entry.IsIdleHook()) && p.planned.Kind != "Secret":
		wants, _ = maskedLike(p.planned.Content, p.recorded.Content)
		return p.recorded.Content, wants // Changes to a finished Job or an idle hook are not drift.
	case p.unchanged() && len(p.recorded.entry.Hooks) > 0:
		return p.planned.Content, p.planned.Content
	case p.live == nil:
		return nil, p.planned.content()
	case p.planned == nil:
		return project(p.live, p.recorded.nameOnly(), asApplied(p.recorded.Content)), nil
	case p.isOnlyUsed(app):
		return p.planned.Content, p.planned.Content
	}
	wants = asApplied(p.planned.Content)
	has = project(traffic.WithoutReuse(p.live), wants, asApplied(p.recorded.content()))
	plan.SettingsDigestsOf(has).Annotate(wants) // A restart is reported by its cause.
	if p.live.GetNamespace() == "" {
		// A plan sets a namespace even on a cluster-scoped custom kind.
		unstructured.RemoveNestedField(wants, "metadata", "namespace")
	}
	if p.recorded != nil {
		delivery.KeepRestartHashes(&unstructured.Unstructured{Object: wants}, p.recorded.entry.RestartHashes)
	}
	for _, path := range p.leftAlone() {
		if path == "*" {
			return wants, wants
		}
		// Ignore errors here. Delivery reports a path that does not match the object.
		_, _ = fieldpath.Pave(has).DeleteField(path), fieldpath.Pave(wants).DeleteField(path)
	}
	return has, wants
}

// isOnlyUsed reports whether the Application only uses the object, and never writes it.
func (p *pair) isOnlyUsed(app *v1beta1.Application) bool {
	labels := p.live.GetLabels()
	foreign := labels[oam.LabelAppName] != app.Name || labels[oam.LabelAppNamespace] != app.Namespace
	return p.planned.rules.ReadOnly || p.planned.rules.Shared && foreign && p.live.GetAnnotations()[oam.AnnotationAppSharedBy] != ""
}

// leftAlone returns the paths of the fields that keep their live values.
func (p *pair) leftAlone() []string {
	paths := p.planned.rules.LeftAlone(!p.unchanged())
	if delivery.ScaledBy(p.live) != "" {
		paths = append(paths, "spec.replicas")
	}
	return paths
}

// ownershipKeys are the labels and annotations that delivery adds to record an object's owner and run.
var ownershipKeys = map[string][]string{
	"labels": {
		oam.LabelAppName, oam.LabelAppNamespace, oam.LabelAppComponent, oam.LabelOAMResourceType, oam.WorkloadTypeLabel, oam.TraitTypeLabel, oam.TraitResource,
	},
	"annotations": {oam.AnnotationAppSharedBy, v1alpha1.AnnotationAdopted, v1alpha1.AnnotationJobDigest, v1alpha1.AnnotationJobAttempt},
}

// asApplied returns a copy of an object without its ownershipKeys, status and
// server-maintained metadata. A Secret's values are in the form that the server stores.
func asApplied(object map[string]any) map[string]any {
	if object == nil {
		return nil
	}
	object = runtime.DeepCopyJSON(object)
	input.DropNulls(object)
	delete(object, "status")
	metadata, _ := object["metadata"].(map[string]any)
	for _, name := range []string{"resourceVersion", "generation", "managedFields", "uid", "creationTimestamp"} {
		delete(metadata, name)
	}
	for name, keys := range ownershipKeys {
		values, _ := metadata[name].(map[string]any)
		for _, key := range keys {
			delete(values, key)
		}
		if len(values) == 0 {
			delete(metadata, name)
		}
	}
	if IsSecret(object) && object["apiVersion"] == "v1" {
		delivery.FoldStringData(&unstructured.Unstructured{Object: object})
	}
	return object
}
