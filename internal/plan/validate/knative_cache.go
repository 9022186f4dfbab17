package validate

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
)

// knativeResults caches Knative's errors by the digest of a Service. Validating one Service costs about as much as
// all the rest of planning a cluster, and the Services of a fleet mostly differ in values that Knative ignores.
var knativeResults = lru.New(256)

// cachedKnativeErrors is knativeErrors with a cache. It changes the Service. Callers must not change the result.
func cachedKnativeErrors(service *servingv1.Service) []knativeError {
	clearIgnoredValues(service)
	data, _ := json.Marshal(service) // It was decoded from JSON.
	key := sha256.Sum256(data)
	if cached, found := knativeResults.Get(key); found {
		return cached.([]knativeError)
	}
	all := knativeErrors(service)
	knativeResults.Add(key, all)
	return all
}

// clearIgnoredValues clears the values that often differ by cluster, and that cannot change Knative's result.
func clearIgnoredValues(service *servingv1.Service) {
	template := &service.Spec.Template
	for _, metadata := range []*metav1.ObjectMeta{&service.ObjectMeta, &template.ObjectMeta} {
		metadata.Labels = nil
		maps.DeleteFunc(metadata.Annotations, func(key, _ string) bool { return !strings.Contains(key, "knative.dev") })
	}
	for _, containers := range [][]corev1.Container{template.Spec.InitContainers, template.Spec.Containers} {
		for i := range containers {
			container := &containers[i]
			container.Command, container.Args, container.Resources.Requests, container.Resources.Limits = nil, nil, nil, nil
			for j := range container.Env {
				container.Env[j].Value = ""
			}
			if _, err := name.ParseReference(container.Image); err == nil {
				container.Image = "valid"
			}
		}
	}
}
