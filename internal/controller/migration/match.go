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

// is reports whether a part deploys the same as a planned component.
func (p part) is(c v1alpha1.InventoryComponent, content delivery.Content) bool {
	if content.Delegation != nil {
		return sameSpec(p.written(), content.Delegation.Component)
	}
	return p.objects != nil && len(p.objects) == len(c.Objects) && !slices.ContainsFunc(c.Objects, func(entry v1alpha1.InventoryObject) bool { return !p.carries(entry, content.Find(entry)) })
}

// carries reports whether a part has an object as it is planned.
func (p part) carries(entry v1alpha1.InventoryObject, planned *delivery.Object) bool {
	if planned == nil || p.objects[planned.Output] == nil {
		return false
	}
	carried := (&render.Component{Spec: p.spec}).WithoutStrays(p.objects[planned.Output]).DeepCopy()
	if entry.OnHub {
		// KubeVela moved such an object to the Application's namespace, which a plan now does itself.
		carried.SetNamespace((&unstructured.Unstructured{Object: planned.Manifest}).GetNamespace())
	}
	return sameJSON(carried.Object, planned.Manifest)
}

// sameSpec leaves dependsOn out, of which a child has only what it deploys itself.
func sameSpec(a, b common.ApplicationComponent) bool {
	a.DependsOn, b.DependsOn = nil, nil
	return sameJSON(a, b)
}

// sameJSON compares plain data, whatever the order of its keys and the types of its numbers.
func sameJSON(a, b any) bool {
	decode := func(value any) (fields any) {
		data, _ := json.Marshal(value) // It was JSON a moment ago.
		_ = json.Unmarshal(data, &fields)
		return fields
	}
	return reflect.DeepEqual(decode(a), decode(b))
}
