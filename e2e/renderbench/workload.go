package main

import (
	"fmt"
	"strings"
)

const (
	sets       = 10
	components = 5
)

// A cluster is known by its number, from which its name and set follow.
type cluster int

func (c cluster) name() string { return fmt.Sprintf("cluster-%05d", int(c)) }
func (c cluster) set() int     { return int(c) % sets }

func replicasIn(set int) int { return 2 + set }

// A style is one way to write the override, which gives a Deployment its set's
// replicas and a variable with its cluster's name.
type style struct {
	name string
	// list is the field of an entry that has the override for Flotilla, and item returns the override for one
	// component.
	list string
	item func(component string, replicas int) string
	// patch is what kustomize gets.
	patch patch
}

type patch func(component string, replicas int, clusterName string) string

func jsonPatch(_ string, replicas int, clusterName string) string {
	return fmt.Sprintf(`[{op: add, path: /spec/replicas, value: %d}, `+
		`{op: add, path: /spec/template/spec/containers/0/env/0, value: {name: CLUSTER, value: "%s"}}]`, replicas, clusterName)
}

func strategicMerge(component string, replicas int, clusterName string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {replicas: %[2]d, `+
		`template: {spec: {containers: [{name: %[1]s, env: [{name: CLUSTER, value: "%[3]s"}]}]}}}}`, component, replicas, clusterName)
}

// patching is a style in which Flotilla has the same text as kustomize, in some field of an override.
func patching(name, field string, p patch) style {
	return style{name, "manifestOverrides", func(component string, replicas int) string {
		return fmt.Sprintf("{resourceIdentifier: {kind: Deployment, name: %s}, override: {%s: %s}}", component, field, p(component, replicas, "${cluster.name}"))
	}, p}
}

var styles = []style{
	patching("JSON Patch", "specOverride", jsonPatch),
	patching("strategic merge", "mergePatch", strategicMerge),
	// kustomize has no properties, so it gets the patch that is cheaper for it.
	{"componentOverrides", "componentOverrides", func(component string, replicas int) string {
		return fmt.Sprintf(`{component: %s, properties: {env: [{name: CLUSTER, value: "${cluster.name}"}]}, `+
			`traits: [{type: scaler, properties: {replicas: '${cluster.labels.size | default "%d" | number}'}}]}`, component, replicas)
	}, jsonPatch},
}

func repeat(n int, text func(int) string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(text(i))
	}
	return all.String()
}

func forComponents(text func(name string) string) string {
	return repeat(components, func(i int) string { return text(fmt.Sprintf("web-%d", i)) })
}

func inventory(clusters int) string {
	return "clusters:\n" + repeat(clusters, func(i int) string {
		return fmt.Sprintf("- name: %s\n  labels: {cluster.open-cluster-management.io/clusterset: set-%d}\n", cluster(i).name(), cluster(i).set())
	})
}

// webservices begins an Application whose components each render a Deployment and a Service.
func webservices(moreEnv, traits string) string {
	return "apiVersion: core.oam.dev/v1beta1\nkind: Application\nmetadata: {name: bench, namespace: default}\nspec:\n  components:\n" +
		forComponents(func(name string) string {
			return fmt.Sprintf(`  - name: %[1]s
    type: webservice
    properties:
      image: example.com/shop/%[1]s:1.4.2
      ports: [{port: 8080, expose: true}]
      cpu: 250m
      memory: 128Mi
      env: [%[2]s{name: LOG_LEVEL, value: info}]
    traits: [%[3]s]
`, name, moreEnv, traits)
		})
}

// application deploys to every set, with these entries of a clusterset-override policy.
// It has two steps, since one does not hold the largest fleet.
func application(entries string) string {
	const steps = 2
	return webservices("", "") + "  workflow:\n    steps:\n" + repeat(steps, func(step int) string {
		return fmt.Sprintf("    - {name: deploy-%[1]d, type: clusterset-deploy, properties: {policies: [half-%[1]d, by-set]}}\n", step)
	}) + "  policies:\n" + repeat(steps, func(step int) string {
		return fmt.Sprintf("  - name: half-%d\n    type: clusterset-topology\n    properties:\n      clusterSets:\n", step) +
			repeat(sets/steps, func(set int) string { return fmt.Sprintf("      - set-%d\n", step*sets/steps+set) })
	}) + `  - name: by-set
    type: clusterset-override
    properties:
      clusterSetOverrides:` + entries
}

func (s style) application() string {
	return application(repeat(sets, func(set int) string {
		return fmt.Sprintf("\n      - clusterSetName: set-%d\n        %s:", set, s.list) +
			forComponents(func(name string) string { return "\n        - " + s.item(name, replicasIn(set)) })
	}))
}

func (s style) overlay(c cluster) string {
	return "resources: [../base]\npatches:\n" + forComponents(func(name string) string {
		return fmt.Sprintf("- target: {kind: Deployment, name: %s}\n  patch: |\n    %s\n", name, s.blockPatch(name, c))
	})
}

// blockPatch keeps kustomize from parsing a patch that begins with a bracket as JSON.
func (s style) blockPatch(component string, c cluster) string {
	return "---\n    " + s.patch(component, replicasIn(c.set()), c.name())
}

// velaApplication has one cluster's values written in, since vela has no placeholders.
func velaApplication(c cluster) string {
	return webservices(fmt.Sprintf("{name: CLUSTER, value: %s}, ", c.name()), fmt.Sprintf("{type: scaler, properties: {replicas: %d}}", replicasIn(c.set())))
}

// closedHub is a kubeconfig for vela, which exits without one even when offline.
const closedHub = `apiVersion: v1
kind: Config
clusters: [{name: none, cluster: {server: "https://127.0.0.1:1"}}]
contexts: [{name: none, context: {cluster: none}}]
current-context: none
`
