package migration

import (
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/pkg/oam"
	"github.com/oam-dev/kubevela/pkg/utils/apply"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
)

// chartObjects returns a chart's objects as KubeVela last applied them, or nil if KubeVela has not stored them all.
// Rendering the chart again could change them, because its tag may have moved and its passwords may be random.
func (r *recorder) chartObjects(p part) []plan.Object {
	own := slices.DeleteFunc(slices.Clone(r.tracked), func(t kubevela.Tracked) bool { return t.Component != p.spec.Name })
	var objects []plan.Object
	for _, t := range own {
		if t.Revision != "" && t.Revision != own[len(own)-1].Revision {
			continue
		}
		object := r.trackers.Manifest(t)
		if object == nil {
			return nil
		}
		if t.Trait == markerTrait || describesRelease(t, object) {
			continue
		}
		output := object.GetLabels()[oam.TraitResource]
		for _, key := range []string{oam.LabelAppRevision, oam.LabelAppRevisionHash, oam.LabelAppCluster, apply.LabelRenderHash} {
			unstructured.RemoveNestedField(object.Object, "metadata", "labels", key)
		}
		objects = append(objects, plan.Object{
			Output: output, Object: &override.Object{Rendered: object, Final: object}, Trait: t.Trait, OnHub: t.Cluster != r.cluster, Secrets: r.Secrets.FoundIn(object.Object),
		})
	}
	return objects
}

// describesRelease reports whether KubeVela added the object to describe a release, so
// that it is not part of the chart.
func describesRelease(t kubevela.Tracked, object *unstructured.Unstructured) bool {
	return t.Kind == "Secret" && object.Object["type"] == "helm.sh/release.v1" ||
		t.Kind == "ConfigMap" && t.Trait == "" && strings.HasSuffix(t.Name, "-helm-release")
}
