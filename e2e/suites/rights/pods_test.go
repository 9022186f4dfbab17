package rights

import (
	"errors"
	"io"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/lab"
)

const restricted = "restricted"

// admit asks the hub whether a pod could run in a namespace that enforces restricted.
func (f fixture) admit(spec corev1.PodSpec) error {
	spec.ServiceAccountName, spec.DeprecatedServiceAccount, spec.Priority = "", "", nil
	return f.User.Hub.Create(f.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: restricted, Name: "try"}, Spec: spec}, client.DryRunAll)
}

// podsIn returns the pod of each workload among some manifests. There is at least one.
func (f fixture) podsIn(manifests string) (pods []corev1.PodSpec) {
	f.Helper()
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		var workload struct {
			Spec struct{ Template *corev1.PodTemplateSpec }
		}
		err := decoder.Decode(&workload)
		if errors.Is(err, io.EOF) && len(pods) > 0 {
			return pods
		}
		if f.Must(err); workload.Spec.Template != nil {
			pods = append(pods, workload.Spec.Template.Spec)
		}
	}
}

func TestOurPodsAreRestricted(t *testing.T) {
	f := newFixture(t)
	f.Apply(`{apiVersion: v1, kind: Namespace, metadata: {name: restricted, labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
	overcommit := func(mode string) []corev1.PodSpec {
		out, err := f.User.RunOn(t.Context(), deployment("ratios",
			"type: resource-overcommit, properties: {memoryRequestToLimitPercent: 50, mode: "+mode+"}", toShared, labelled), "flotilla", "render")
		f.Must(err)
		return f.podsIn(out)
	}
	// The one exception shows that the namespace refuses.
	f.Eventually(func() error {
		return refusal(f.admit(overcommit("Localhost")[0]), "violates PodSecurity", "host namespaces")
	})

	ours := map[string][]corev1.PodSpec{"overcommit": overcommit("Service")}
	for _, chart := range []string{"knative-serving", "net-istio", "prometheus", "traefik"} {
		ours[chart] = f.podsIn(f.Do("sh", "-c", `helm template "$0" 2>/dev/null`, "oci://"+lab.Registry+"/charts/"+chart))
	}
	// The controller has two replicas, and Crossplane runs our function and provider-helm for us.
	for namespace, label := range map[string]string{"flotilla-system": "app.oam.dev/component", "crossplane-system": "pkg.crossplane.io/revision"} {
		var running corev1.PodList
		if f.Must(f.User.Hub.List(t.Context(), &running, client.InNamespace(namespace), client.HasLabels{label})); len(running.Items) != 2 {
			t.Errorf("%s has %d pods of ours, want 2", namespace, len(running.Items))
		}
		for _, pod := range running.Items {
			ours[pod.Name] = []corev1.PodSpec{pod.Spec}
		}
	}
	for name, pods := range ours {
		for _, pod := range pods {
			if err := f.admit(pod); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}
