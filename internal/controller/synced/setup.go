package synced

import (
	"context"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	policyclient "k8s.io/client-go/kubernetes/typed/policy/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

// Register adds the webhooks to a server. They reach vClusters through the gateway of the given hub.
func Register(server webhook.Server, hub *rest.Config) {
	server.Register("/synced/pod", &admission.Webhook{Handler: admission.HandlerFunc(addPullSecret)})
	server.Register("/synced/budget", &admission.Webhook{Handler: budgetReader(func(ctx context.Context, cluster string, name types.NamespacedName) (*policyv1.PodDisruptionBudget, error) {
		inside, err := policyclient.NewForConfig(gateway.Config(hub, cluster))
		if err != nil {
			return nil, err
		}
		return inside.PodDisruptionBudgets(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	})})
}
