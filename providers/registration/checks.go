package registration

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// runChecks returns the names of the checks that pass, and the problems of the others. The checks run
// concurrently, because a Service that is starting may hang.
func (m clusterClient) runChecks(ctx context.Context, checks []v1alpha1.ReadinessCheck) (passed, problems []string) {
	pending, errs := make([][]string, len(checks)), make([]error, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() { pending[i], errs[i] = m.waitingFor(ctx, check) })
	}
	running.Wait()
	for i, check := range checks {
		switch {
		case errs[i] != nil:
			problems = append(problems, fmt.Sprintf("%s cannot be checked: %s", check.Name, stableMessage(errs[i])))
		case len(pending[i]) > 0:
			problems = append(problems, fmt.Sprintf("%s is waiting for %s", check.Name, input.AbbreviateList(pending[i])))
		default:
			passed = append(passed, check.Name)
		}
	}
	return passed, problems
}

// waitingFor returns the first things that a check is waiting for. It checks Deployments, then Services, then conditions.
func (m clusterClient) waitingFor(ctx context.Context, check v1alpha1.ReadinessCheck) ([]string, error) {
	if len(check.Deployments) > 0 {
		found, err := m.AppsV1().Deployments(check.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		if missing := unavailableDeployments(check.Deployments, found.Items); len(missing) > 0 {
			return missing, nil
		}
	}
	for _, service := range check.Services {
		if got := m.checkService(ctx, check.Namespace, service); got != "" {
			return []string{fmt.Sprintf("Service %s to answer GET %s (%s)", service.Name, service.Path, got)}, nil
		}
	}
	for _, condition := range check.Conditions {
		if unmet, err := m.unmetConditions(ctx, condition); err != nil || len(unmet) > 0 {
			return unmet, err
		}
	}
	return nil, nil
}

// checkService returns an empty string if a Service responds with a 2xx status, and otherwise describes the failure.
func (m clusterClient) checkService(ctx context.Context, namespace string, s v1alpha1.ServiceCheck) string {
	service := fmt.Sprintf("%s:%s:%d", cmp.Or(s.Scheme, "http"), s.Name, s.Port)
	address := m.endpoint.JoinPath("api/v1/namespaces", namespace, "services", service, "proxy", s.Path)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err.Error()
	}
	response, err := m.http.Do(request)
	if err != nil {
		return "no response"
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 != 2 {
		return fmt.Sprint("status ", response.StatusCode)
	}
	return ""
}

// objectWithConditions is the part of an object of any kind that a check reads.
type objectWithConditions struct {
	Metadata metav1.ObjectMeta      `json:"metadata"`
	Status   xpv1.ConditionedStatus `json:"status"`
}

// isTrue reports whether a condition is true and is not known to be from an earlier generation.
func (o objectWithConditions) isTrue(conditionType string) bool {
	c := o.Status.GetCondition(xpv1.ConditionType(conditionType))
	return c.Status == corev1.ConditionTrue && (c.ObservedGeneration == 0 || c.ObservedGeneration >= o.Metadata.Generation)
}

func (m clusterClient) unmetConditions(ctx context.Context, c v1alpha1.ConditionCheck) ([]string, error) {
	root := "/api"
	if strings.Contains(c.APIVersion, "/") {
		root = "/apis"
	}
	body, err := m.get(ctx, path.Join(root, c.APIVersion, c.Resource))
	if apierrors.IsNotFound(err) {
		return []string{fmt.Sprintf("%s of %s to be served", c.Resource, c.APIVersion)}, nil
	} else if err != nil {
		return nil, err
	}
	var list struct {
		Items []objectWithConditions `json:"items"`
	}
	if err := json.Unmarshal(body, &list); err != nil {
		return nil, fmt.Errorf("cannot read the conditions of %s: %w", c.Resource, err)
	}
	var unmet []string
	for _, o := range list.Items {
		if c.Type != "" && !o.isTrue(c.Type) {
			unmet = append(unmet, fmt.Sprintf("%s %s to be %s", c.Resource, path.Join(o.Metadata.Namespace, o.Metadata.Name), c.Type))
		}
	}
	slices.Sort(unmet)
	return unmet, nil
}

// unavailableDeployments returns the wanted Deployments that have no available pod at their current version.
func unavailableDeployments(wanted []string, found []appsv1.Deployment) []string {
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
