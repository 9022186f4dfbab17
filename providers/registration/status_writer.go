package registration

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A quietManager returns a client that skips status updates which would change nothing. crossplane-runtime
// updates the status on every poll, and takes its client from the manager.
type quietManager struct{ ctrl.Manager }

func (m quietManager) GetClient() client.Client { return quietClient{m.Manager.GetClient()} }

type quietClient struct{ client.Client }

func (c quietClient) Status() client.SubResourceWriter {
	return quietStatus{SubResourceWriter: c.Client.Status(), cache: c.Client}
}

type quietStatus struct {
	client.SubResourceWriter
	cache client.Reader
}

func (s quietStatus) Update(ctx context.Context, object client.Object, options ...client.SubResourceUpdateOption) error {
	r, stored := object.(*v1alpha1.ClusterRegistration), &v1alpha1.ClusterRegistration{}
	err := s.cache.Get(ctx, client.ObjectKeyFromObject(r), stored)
	if err == nil && stored.ResourceVersion == r.ResourceVersion && equality.Semantic.DeepEqual(stored.Status, r.Status) {
		return nil
	}
	return s.SubResourceWriter.Update(ctx, object, options...)
}
