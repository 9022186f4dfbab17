package vclusterpreview

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestEffectsOnAccess(t *testing.T) {
	const plain, published = "spec: {domain: a.test}", "spec: {domain: a.test, publish: {via: Ingress}}"
	const secured = "spec: {domain: a.test, publish: {via: Ingress, tlsSecret: {name: tls}}}"
	const on, off = "spec: {network: {isolated: true}}", "spec: {network: {isolated: false}}"
	for name, c := range map[string]struct {
		old, updated string
		// want has a substring of each effect.
		want []string
	}{
		"Published":   {plain, secured, []string{"from NAME.NAMESPACE.a.test to NAME-NAMESPACE.a.test", "whoever can reach the hub's ingress"}},
		"Unpublished": {published, "spec: {}", []string{"from NAME-NAMESPACE.a.test to NAME.NAMESPACE.vcluster.internal", "no longer published"}},
		"Moved": {
			published, "spec: {domain: b.test, publish: {via: LoadBalancer}}",
			[]string{"from *.a.test to *.b.test", "to a load balancer of its own, and the DNS record *.b.test must follow"},
		},
		"Secured":         {published, secured, []string{"from http to https"}},
		"Unsecured":       {secured, published, []string{"from https to http"}},
		"Isolated":        {off, on, []string{"it is isolated: its control plane restarts"}},
		"EarlierVCluster": {"spec: {}, status: {stage: Ready}", on, []string{"it is isolated: its control plane restarts"}},
		"AlreadyIsolated": {"spec: {}, status: {isolated: true}", on, nil},
		"Offline":         {"spec: {}", on, []string{"if it is not yet: its control plane restarts"}},
		"Opened":          {"spec: {}, status: {isolated: true}", off, []string{"it is no longer isolated: "}},
		"NeverIsolated":   {"spec: {}, status: {stage: Ready}", off, nil},
		"DefaultAfterOn":  {on, "spec: {}", []string{"no longer isolated if it was created before"}},
		"DefaultAfterOff": {off, "spec: {}", []string{"it is isolated, unless it was created before"}},
		"Openings": {
			"spec: {network: {allow: [{cidr: 10.1.0.0/16}, {namespace: db}]}}", "spec: {network: {allow: [{namespace: db}, {vcluster: prod}]}}",
			[]string{"it allows traffic to and from vCluster prod", "no longer allows traffic to and from 10.1.0.0/16"},
		},
		"Port": {"spec: {expose: LoadBalancer}", "spec: {expose: LoadBalancer, port: 8443}", []string{"its API server moves"}},
	} {
		t.Run(name, func(t *testing.T) {
			parse := func(text string) *unstructured.Unstructured {
				var environment unstructured.Unstructured
				if err := yaml.Unmarshal([]byte("{"+text+"}"), &environment.Object); err != nil {
					t.Fatal(err)
				}
				return &environment
			}
			got := effects(parse(c.old), parse(c.updated))
			if len(got) != len(c.want) {
				t.Fatalf("got %q, want %q", got, c.want)
			}
			for i, part := range c.want {
				if !strings.Contains(got[i], part) {
					t.Errorf("%q is not in %q", part, got[i])
				}
			}
		})
	}
}
