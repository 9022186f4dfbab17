package diff

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
	"github.com/flotilla-oam/flotilla/internal/plan"
)

// A State is what each cluster has, by the cluster's name.
type State map[string][]Item

// An Item is an object, or the spec of a delegated component, whose objects cannot be planned.
type Item struct {
	Identity
	Content map[string]any
	// repaired is true if the plan for the item has not changed. Any difference is then
	// drift, and repairing drift restarts nothing.
	repaired bool
	// generated lists the fields where a plan has placeholders for values that a chart generates.
	generated []string
	// secretProperties are the properties of a delegated component that may end up in a Secret.
	secretProperties masking.Keys
	origin           origin
}

// An Identity identifies an item on a cluster.
type Identity struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// OnHub is true if the object is on the hub, although it is deployed for another cluster.
	OnHub bool `json:"onHub,omitempty"`
}

func (i Item) identity() Identity { return i.Identity }

// KindComponent is the kind of an item that is a component's spec. It is in lower
// case, so it matches no Kubernetes kind.
const KindComponent = "component"

// Planned returns the state that a plan leads to.
func Planned(outcomes []plan.Outcome) (State, error) {
	state := State{}
	for _, outcome := range outcomes {
		var items []Item
		for _, part := range outcome.Parts {
			if part.Opaque != "" {
				item, err := componentItem(part.Spec, part.Namespace, part.SecretProperties())
				if err != nil {
					return nil, err
				}
				item.origin = plannedOrigin(part, "")
				items = append(items, item)
			}
			for _, object := range part.Objects {
				item := objectItem(part.WithoutInvalidBuiltInFields(object.Final).Object, object.OnHub)
				item.generated, item.origin = object.Generated, plannedOrigin(part, object.Trait)
				items = append(items, item)
			}
		}
		state[outcome.Cluster.Name] = distinct(items)
	}
	return state, nil
}

// Deployed returns the state that an Application's inventories record, in which Secrets have
// no real values. It leaves out the objects that an earlier edit dropped.
func Deployed(inventories []v1alpha1.ClusterInventory) (State, error) {
	state := State{}
	for _, inventory := range inventories {
		records, err := recordsOf(inventory.Spec.Components, nil)
		if err != nil {
			return nil, fmt.Errorf("cluster %q: %w", inventory.Spec.Cluster, err)
		}
		if len(records) == 0 && len(inventory.Spec.Dropped) > 0 {
			continue // It has been pruned.
		}
		state[inventory.Spec.Cluster] = nil
		for _, r := range records {
			state[inventory.Spec.Cluster] = append(state[inventory.Spec.Cluster], r.Item)
		}
	}
	return state, nil
}

// MaskedLike returns the state with each secret value hidden in the same way as in a
// Deployed state: as a digest, omitted, or masked inside another kind of object. It also
// returns the sorted names of the objects with values that cannot be compared.
func (s State) MaskedLike(deployed State) (redacted State, withheld []string) {
	redacted = State{}
	for cluster, items := range s {
		redacted[cluster] = slices.Clone(items)
		recorded := byIdentity(deployed[cluster])
		for i, item := range items {
			var some bool
			if item.Kind == "Secret" && item.Group == "" {
				item.Content = delivery.DigestSecretValues(item.Content)
				some = omitLike(item.Content, recorded[item.Identity].Content)
			} else {
				item.Content, some = maskedLike(item.Content, recorded[item.Identity].Content)
			}
			if redacted[cluster][i] = item; some {
				withheld = append(withheld, item.Kind+" "+path.Join(item.Namespace, item.Name))
			}
		}
	}
	slices.Sort(withheld)
	return redacted, slices.Compact(withheld)
}

// maskedLike masks the parts of an object that are masked in its record, and reports whether there are any.
func maskedLike(object, recorded map[string]any) (map[string]any, bool) {
	like, some := masking.MaskLike(object, recorded)
	return like.(map[string]any), some
}

// omitLike omits the values of a Secret that its record omits, and reports whether there are any.
func omitLike(secret, recorded map[string]any) (some bool) {
	for _, field := range []string{"data", "stringData"} {
		values, _ := secret[field].(map[string]any)
		old, _ := recorded[field].(map[string]any)
		for key := range values {
			if old[key] == delivery.Omitted {
				values[key], some = delivery.Omitted, true
			}
		}
	}
	return some
}

// distinct removes duplicates. They occur when a component has the same object in several target namespaces.
func distinct[T interface{ identity() Identity }](items []T) []T {
	seen := map[Identity]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		again := seen[item.identity()]
		seen[item.identity()] = true
		return again
	})
}

// Items returns an item for each object.
func Items(objects []*unstructured.Unstructured) []Item {
	items := make([]Item, len(objects))
	for i, object := range objects {
		items[i] = objectItem(object.Object, false)
	}
	return items
}

func objectItem(object map[string]any, onHub bool) Item {
	// An override leaves a null where it removes a top-level field. Treat that as absent.
	object = maps.Clone(object)
	maps.DeleteFunc(object, func(_ string, value any) bool { return value == nil })
	u := unstructured.Unstructured{Object: object}
	return Item{Identity: Identity{u.GroupVersionKind().Group, u.GetKind(), u.GetNamespace(), u.GetName(), onHub}, Content: object}
}

func componentItem(spec common.ApplicationComponent, namespace string, secretProperties masking.Keys) (Item, error) {
	// dependsOn does not change any object.
	spec.DependsOn = nil
	item := Item{Identity: Identity{Kind: KindComponent, Namespace: namespace, Name: spec.Name}, secretProperties: secretProperties}
	data, err := json.Marshal(spec)
	if err != nil {
		return item, err
	}
	err = kjson.Unmarshal(data, &item.Content)
	return item, err
}
