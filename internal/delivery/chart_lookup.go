package delivery

import (
	"context"
	"errors"
	"slices"

	"helm.sh/helm/v3/pkg/action"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// APIs returns what the cluster serves, as a chart finds it in .Capabilities.APIVersions.
func (c *Client) APIs() ([]string, error) {
	server, err := discovery.NewDiscoveryClientForConfigAndClient(c.config, c.http)
	if err != nil {
		return nil, err
	}
	apis, err := action.GetVersionSet(server)
	if err != nil {
		return nil, err
	}
	return slices.Sorted(slices.Values(apis)), nil
}

// Lookup returns the live object or list that a chart asks for, or nil if there is none.
func (c *Client) Lookup(ctx context.Context, ref helmchart.Reference) (map[string]any, error) {
	api, _, _, err := c.Locate(ctx, LookedUp(ref))
	var found runtime.Unstructured
	switch {
	case err != nil:
	case ref.Name == "":
		found, err = api.List(ctx, metav1.ListOptions{})
	default:
		found, err = api.Get(ctx, ref.Name, metav1.GetOptions{})
	}
	switch {
	case apierrors.IsNotFound(err) || errors.Is(err, ErrNoSuchKind):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return found.UnstructuredContent(), nil
}

// LookedUp returns what a lookup asks for, as an inventory would name it.
func LookedUp(ref helmchart.Reference) v1alpha1.ObjectReference {
	return v1alpha1.ObjectReference{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
}

// LookupInInventory returns what an inventory has of an object that a chart asks for. It has a Secret's or
// a ConfigMap's content, which holds even if someone has deleted or changed the live one. For any
// other object, or without the key, Object is nil and the cluster must be asked.
func LookupInInventory(inventory v1alpha1.ClusterInventorySpec, key []byte, ref helmchart.Reference) helmchart.Found {
	for _, c := range slices.Concat(inventory.Components, inventory.Dropped) {
		entry, listed := rollout.IndexObjects([]v1alpha1.InventoryComponent{c}).Get(LookedUp(ref))
		if !listed {
			continue
		}
		found := helmchart.Found{Component: c.Name}
		if ref.HoldsData() {
			content, _ := Decode(c, key) // Delivery reports what cannot be read.
			if o := content.Find(entry); o != nil && o.Sealed == nil && helmchart.IsAllInManifest(o.Manifest) && !o.Rules.ReadOnly && o.Rules.ApplyOnce == nil {
				found.Object = helmchart.AsServed(o.Manifest)
			}
		}
		return found
	}
	return helmchart.Found{}
}
