package rights

import (
	"errors"
	"io"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const restricted = "restricted"

// admit asks the hub whether a pod could run in a namespace that enforces restricted.
func (f Fixture) admit(spec corev1.PodSpec) error {
	spec.ServiceAccountName, spec.DeprecatedServiceAccount, spec.Priority = "", "", nil
	return f.User.Hub.Create(f.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: restricted, Name: "try"}, Spec: spec}, client.DryRunAll)
}

// PodsIn returns the pod of each workload in the manifests. The test fails if there is none.
func (f Fixture) PodsIn(manifests string) (pods []corev1.PodSpec) {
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

// overcommitPods returns the pods that a resource-overcommit component renders in the given mode.
func (f Fixture) overcommitPods(mode string) []corev1.PodSpec {
	f.Helper()
	out, err := f.User.RunOn(f.Context(), deployment("ratios",
		"type: resource-overcommit, properties: {memoryRequestToLimitPercent: 50, mode: "+mode+"}", toShared, labelled), "flotilla", "render")
	f.Must(err)
	return f.PodsIn(out)
}

// ExpectRestricted expects every pod to meet the Pod Security Standard restricted. The keys appear in failures.
func (f Fixture) ExpectRestricted(podsByName map[string][]corev1.PodSpec) {
	f.Helper()
	f.Apply(`{apiVersion: v1, kind: Namespace, metadata: {name: restricted, labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
	// Flotilla's one pod that is not restricted shows that the namespace enforces the standard.
	f.Eventually(func() error {
		return refusal(f.admit(f.overcommitPods("Localhost")[0]), "violates PodSecurity", "host namespaces")
	})
	for name, pods := range podsByName {
		for _, pod := range pods {
			if err := f.admit(pod); err != nil {
				f.Errorf("%s: %v", name, err)
			}
		}
	}
}
