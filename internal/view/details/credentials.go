package details

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/view"
)

// Credentials describe how the hub reaches a cluster.
type Credentials struct {
	Endpoint string
	// ExpireAt is nil if they have no known expiry.
	ExpireAt *metav1.Time
	Problem  *view.Problem
}

// Credentials describes those of a cluster that has no ClusterRegistration. It reads the cluster's Secret, and keeps
// nothing else of it.
func (r *Reader) Credentials(ctx context.Context, cluster string) Credentials {
	credentials, problem := within(ctx, r.readTimeout, r.config(), fmt.Sprintf("the Secret of cluster %q", cluster), func(ctx context.Context, config *rest.Config) (c Credentials, err error) {
		core, err := corev1client.NewForConfig(config)
		if err != nil {
			return c, err
		}
		secret, err := core.Secrets(fleet.SecretNamespace).Get(ctx, cluster, metav1.GetOptions{})
		if err != nil {
			return c, view.NeedsRight(err, "Only the cluster's Secret says when its credentials expire.", view.Right("get", corev1.Resource("secrets"), fleet.SecretNamespace))
		}
		if !metav1.HasLabel(secret.ObjectMeta, fleet.LabelCredentialType) {
			return c, &view.Problem{Reason: view.ProblemNotFound, Message: fmt.Sprintf("There is no joined cluster %q. See flotilla cluster list.", cluster)}
		}
		c.Endpoint, c.ExpireAt = view.EndpointAndExpiry(secret)
		return c, nil
	})
	credentials.Problem = problem
	return credentials
}
