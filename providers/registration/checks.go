package registration

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/gateway"
	"github.com/flotilla-oam/flotilla/internal/problem"
)

// runChecks looks at a joined cluster as KubeVela will, through the gateway. It
// returns the checks that pass, and what is amiss if anything is.
func runChecks(ctx context.Context, hub *rest.Config, cluster string, checks []v1alpha1.ReadinessCheck) (passed []string, amiss string) {
	member, err := gateway.Client(hub, cluster)
	if err == nil {
		err = gateway.Ping(ctx, hub, cluster)
	}
	if err != nil {
		return nil, "KubeVela's gateway cannot reach the cluster: " + err.Error()
	}
	var waiting []string
	for _, check := range checks {
		deployments, err := member.AppsV1().Deployments(check.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			waiting = append(waiting, fmt.Sprintf("%s cannot be checked: %v", check.Name, err))
		} else if missing := unavailable(check.Deployments, deployments.Items); len(missing) > 0 {
			waiting = append(waiting, fmt.Sprintf("%s is waiting for %s", check.Name, problem.Some(missing)))
		} else {
			passed = append(passed, check.Name)
		}
	}
	return passed, strings.Join(waiting, "; ")
}

// unavailable returns the wanted Deployments that have no current pod that serves.
func unavailable(wanted []string, found []appsv1.Deployment) []string {
	serving := map[string]bool{}
	for _, d := range found {
		// During an upgrade, the available pods may all be old ones.
		old := d.Status.Replicas - d.Status.UpdatedReplicas
		serving[d.Name] = d.Status.ObservedGeneration == d.Generation && d.Status.UpdatedReplicas > 0 && d.Status.AvailableReplicas > max(old, 0)
	}
	var missing []string
	for _, name := range wanted {
		if !serving[name] {
			missing = append(missing, name)
		}
	}
	return missing
}
