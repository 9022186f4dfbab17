package definitions_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

func environment(t *testing.T, properties string) (*unstructured.Unstructured, error) {
	t.Helper()
	revision := sourcetest.Revision(t, "components: [{name: dev, type: vcluster, properties: {"+properties+"}}]")
	component, err := render.Prepare(revision, revision.Spec.Application.Spec.Components[0])
	if err != nil {
		return nil, err
	}
	objects, err := component.Render(t.Context(), fleet.Cluster{Name: fleet.Hub}, "default")
	if err != nil {
		return nil, err
	}
	return objects[0].Unstructured, nil
}

func TestVClusterParameters(t *testing.T) {
	const passedOn = `version: 0.36.1, clusterSet: prod, labels: {region: eu}, expose: Ingress, host: dev.example.com,
    domain: apps.example.com, values: {logging: {encoding: json}}, deletionPolicy: Orphan`
	const opened = `expose: LoadBalancer, port: 8443, network: {isolated: true, allow: [{vcluster: db}, {namespace: ops}, {cidr: 10.1.0.0/16}, {cidr: "fd00::/8"}]}`
	for name, c := range map[string]struct{ properties, spec string }{
		"defaults are left to the hub": {"", "{}"},
		"most are passed on":           {passedOn, "{" + passedOn + "}"},
		"secrets are the Application's own": {
			"secrets: [login, {name: tls, namespaces: [web]}]",
			"{secrets: [{namespace: default, name: login}, {namespace: default, name: tls, namespaces: [web]}]}",
		},
		"publish defaults to the Ingress": {
			"domain: a.example, publish: {}", "{domain: a.example, publish: {via: Ingress}}",
		},
		"the TLS Secret is the Application's own": {
			"domain: a.example, publish: {via: LoadBalancer, tlsSecret: wild}",
			"{domain: a.example, publish: {via: LoadBalancer, tlsSecret: {namespace: default, name: wild}}}",
		},
		"the port and the network are passed on": {opened, "{" + opened + "}"},
		"shorthands": {
			"istio: true, knativeServing: false, argoCD: true, crossplane: true, observability: false",
			`{addons: {istio: {enabled: true}, knative-serving: {enabled: false}, argo-cd: {enabled: true},
			 crossplane: {enabled: true}, observability: {enabled: false}}}`,
		},
		"a shorthand joins the entry's other fields": {
			"istio: true, addons: {istio: {version: 1.30.4}, own: {}}", "{addons: {istio: {enabled: true, version: 1.30.4}, own: {}}}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			object, err := environment(t, c.properties)
			must(t, err)
			expect(t, object, map[string]string{"metadata name": "dev", "spec": strings.ReplaceAll(c.spec, "\t", " ")})
		})
	}
}

func TestVClusterProblems(t *testing.T) {
	for properties, want := range map[string]string{
		"name: Dev":             "cannot name a vCluster",
		"version: latest":       "write one such as 0.36.1",
		"expose: NodePort":      "expose",
		"expose: Ingress":       "expose Ingress needs host",
		"host: dev.example.com": "host needs expose LoadBalancer or Ingress",
		"expose: Ingress, host: 'https://dev.example.com'": "with no scheme, port or path",
		"istio: true, addons: {istio: {enabled: false}}":   "istio and addons.istio.enabled disagree",
		"port: 8443":  "port needs expose LoadBalancer",
		"publish: {}": "publish needs domain",
		"domain: a.example, publish: {via: Gateway, tlsSecret: wild}": "remove publish.tlsSecret",
		"domain: a.example, publish: {tls: wild}":                     "tls",
		"network: {allow: [{}]}":                                      "network.allow[0] has 0 fields",
		"network: {allow: [{vcluster: db, namespace: web}]}":          "network.allow[0] has 2 fields",
		"network: {allow: [{cidr: 10.1.2.3}]}":                        "is not a range",
		"network: {allow: [{cluster: db}]}":                           "cluster",
		"addons: {istio: {enable: true}}":                             "enable",
		"secrets: [login, {name: login}]":                             "names a Secret twice",
		"secrets: [{name: login, namespace: kube-system}]":            "secrets",
	} {
		if _, err := environment(t, properties); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", properties, err, want)
		}
	}
}
