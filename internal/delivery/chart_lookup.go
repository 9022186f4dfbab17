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

// APIs returns the API versions that the cluster serves, in the format of Helm's .Capabilities.APIVersions.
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
	api, _, _, err := c.Locate(ctx, LookupReference(ref))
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

// LookupReference converts the reference of a chart's lookup call to the form that inventories use.
func LookupReference(ref helmchart.Reference) v1alpha1.ObjectReference {
	return v1alpha1.ObjectReference{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
}

// LookupInInventory answers a chart's lookup call from an inventory. For a Secret or ConfigMap it returns the
// recorded content, which is still right if someone has deleted or changed the live object. For other kinds, or if
// the key does not decrypt the content, Object is nil and the caller must read the cluster.
func LookupInInventory(inventory v1alpha1.ClusterInventorySpec, key []byte, ref helmchart.Reference) helmchart.Found {
	for _, c := range slices.Concat(inventory.Components, inventory.Dropped) {
		entry, listed := rollout.IndexObjects([]v1alpha1.InventoryComponent{c}).Get(LookupReference(ref))
		if !listed {
			continue
		}
		found := helmchart.Found{Component: c.Name}
		if ref.HoldsData() {
			content, _ := Decode(c, key) // Delivery reports what cannot be read.
			if o := content.Find(entry); o != nil && o.Sealed == nil && helmchart.IsFullyKnownFromManifest(o.Manifest) && !o.Rules.ReadOnly && o.Rules.ApplyOnce == nil {
				found.Object = helmchart.AsServed(o.Manifest)
			}
		}
		return found
	}
	return helmchart.Found{}
}
