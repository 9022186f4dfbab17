package migration

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
)

// matches reports whether a part deploys the same objects as a planned component.
func (p part) matches(c v1alpha1.InventoryComponent, content delivery.Content) bool {
	if content.Delegation != nil {
		return sameSpec(p.written(), content.Delegation.Component)
	}
	return p.objects != nil && len(p.objects) == len(c.Objects) && !slices.ContainsFunc(c.Objects, func(entry v1alpha1.InventoryObject) bool { return !p.hasObject(entry, content.Find(entry)) })
}

// hasObject reports whether a part has an object exactly as it is planned.
func (p part) hasObject(entry v1alpha1.InventoryObject, planned *delivery.Object) bool {
	if planned == nil || p.objects[planned.Output] == nil {
		return false
	}
	stored := (&render.Component{Spec: p.spec}).WithoutInvalidBuiltInFields(p.objects[planned.Output]).DeepCopy()
	if entry.OnHub {
		// KubeVela moved hub objects to the Application's namespace when it applied them. The
		// plan now does that itself.
		stored.SetNamespace((&unstructured.Unstructured{Object: planned.Manifest}).GetNamespace())
	}
	return sameJSON(stored.Object, planned.Manifest)
}

// sameSpec compares two components without dependsOn, because a child lists only the
// dependencies that it deploys itself.
func sameSpec(a, b common.ApplicationComponent) bool {
	a.DependsOn, b.DependsOn = nil, nil
	return sameJSON(a, b)
}

// sameJSON compares plain data, ignoring the order of keys and the Go types of numbers.
func sameJSON(a, b any) bool {
	decode := func(value any) (fields any) {
		data, _ := json.Marshal(value) // It was JSON a moment ago.
		_ = json.Unmarshal(data, &fields)
		return fields
	}
	return reflect.DeepEqual(decode(a), decode(b))
}
