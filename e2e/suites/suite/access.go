package suite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Developer has a kubeconfig from flotilla cluster kubeconfig.
type Developer struct {
	t    Test
	File string
}

// Kubeconfig runs flotilla cluster kubeconfig until it prints a kubeconfig, because a new right takes a moment to take
// effect.
func (t Test) Kubeconfig(args ...string) Developer {
	t.Helper()
	d := Developer{t, filepath.Join(t.TempDir(), "kubeconfig")}
	t.Eventually(func() error {
		config, err := exec.CommandContext(t.Context(), "flotilla", append([]string{"cluster", "kubeconfig"}, args...)...).Output()
		if exit := (*exec.ExitError)(nil); errors.As(err, &exit) {
			return fmt.Errorf("%w: %s", err, exit.Stderr)
		}
		return errors.Join(err, os.WriteFile(d.File, config, 0o600))
	})
	return d
}

// Try runs kubectl with the kubeconfig.
func (d Developer) Try(args ...string) (string, error) {
	return d.t.User.Run(d.t.Context(), "kubectl", append([]string{"--kubeconfig=" + d.File}, args...)...)
}

// Can expects kubectl to succeed, and returns what it printed.
func (d Developer) Can(args ...string) string {
	d.t.Helper()
	out, err := d.Try(args...)
	d.t.Must(err)
	return out
}

// Cannot expects kubectl to be forbidden.
func (d Developer) Cannot(args ...string) {
	d.t.Helper()
	if out, err := d.Try(args...); err == nil || Contains(out, "orbidden") != nil {
		d.t.Errorf("kubectl %q: want it forbidden, got:\n%s", args, out)
	}
}

// GiveControllerEndpoints gives the controller's Service an endpoint in a hub-only lab, until the test ends. The hub
// forwards no request to an aggregated API whose Service has no endpoints.
func (t Test) GiveControllerEndpoints() {
	t.Helper()
	var service corev1.Service
	t.Must(t.User.Hub.Get(t.Context(), client.ObjectKey{Namespace: "flotilla-system", Name: "flotilla"}, &service))
	slice := &discoveryv1.EndpointSlice{
		ObjectMeta:  metav1.ObjectMeta{Namespace: service.Namespace, GenerateName: "flotilla-", Labels: map[string]string{discoveryv1.LabelServiceName: service.Name}},
		AddressType: discoveryv1.AddressTypeIPv4,
		Endpoints:   []discoveryv1.Endpoint{{Addresses: []string{service.Spec.ClusterIP}, Conditions: discoveryv1.EndpointConditions{Ready: new(true)}}},
	}
	for _, port := range service.Spec.Ports {
		slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{Name: &port.Name, Port: &port.Port})
	}
	t.Must(t.User.Hub.Create(t.Context(), slice))
	t.Cleanup(func() {
		if err := t.User.Hub.Delete(context.WithoutCancel(t.Context()), slice); client.IgnoreNotFound(err) != nil {
			t.Error(err)
		}
	})
}
