package environment

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestTopLayer(t *testing.T) {
	cases := map[string]struct {
		reason          string
		remaining, want []string
	}{
		"Registration": {
			reason:    "Nothing else is deleted while workloads may still be on the cluster.",
			remaining: []string{"namespace", "addon-knative", "registration", "vcluster"},
			want:      []string{"registration"},
		},
		"AddOns": {
			reason:    "Add-ons are deleted together, before their vCluster.",
			remaining: []string{"addon-knative", "vcluster", "namespace", "addon-traefik"},
			want:      []string{"addon-knative", "addon-traefik"},
		},
		"VCluster": {
			reason:    "An unknown resource is deleted with the vCluster, before the namespace.",
			remaining: []string{"namespace", "vcluster", ""},
			want:      []string{"vcluster", ""},
		},
		"Namespace": {reason: "The namespace and its volumes are deleted last.", remaining: []string{"namespace"}, want: []string{"namespace"}},
		"Nothing":   {reason: "Nothing is left."},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var remaining []*unstructured.Unstructured
			for _, name := range tc.remaining {
				resource := &unstructured.Unstructured{}
				resource.SetAnnotations(map[string]string{annotationResourceName: name})
				remaining = append(remaining, resource)
			}
			var got []string
			for _, resource := range topLayer(remaining) {
				got = append(got, resource.GetAnnotations()[annotationResourceName])
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
