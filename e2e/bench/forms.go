package bench

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
)

// fleetComponents each give a cluster one ConfigMap. The first component's ConfigMap has the value of the cluster's
// set.
var fleetComponents = []string{"settings", "routes", "limits"}

// overrides has the value of each set.
type overrides map[string]string

// A form is one way to write the Application that gives a fleet its objects.
type form struct {
	name, title string
	write       func(clusters proxyfleet.Fleet, values overrides, namespace string) parts
}

// parts are the items of an Application's lists, in YAML's flow style.
type parts struct {
	// byEnding is a property of the first component.
	byEnding        map[string]string
	policies, steps []string
}

func (f form) application(clusters proxyfleet.Fleet, values overrides) []byte {
	p := f.write(clusters, values, f.name)
	var components []string
	for i, name := range fleetComponents {
		byEnding := []byte("{}")
		if i == 0 && p.byEnding != nil {
			byEnding, _ = json.Marshal(p.byEnding) // Encoding strings cannot fail.
		}
		components = append(components, fmt.Sprintf(`{name: %s, type: fleet-config, properties: {data: {version: "1"}, byEnding: %s}}`, name, byEnding))
	}
	return fmt.Appendf(nil, `{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: %s, namespace: default},
spec: {components: [%s], policies: [%s], workflow: {steps: [%s]}}}`,
		f.name, strings.Join(components, ","), strings.Join(p.policies, ","), strings.Join(p.steps, ","))
}

// One deploy step has the same overrides for all its clusters, so there the template
// chooses the value. Every tenth cluster is in the same set.
var flatDeploy = form{"flat", "KubeVela, one flat deploy", func(clusters proxyfleet.Fleet, values overrides, namespace string) parts {
	p := parts{byEnding: map[string]string{}, steps: []string{`{name: ship, type: deploy, properties: {policies: [where]}}`}}
	var names []string
	for _, c := range clusters {
		names, p.byEnding[c.Name[len(c.Name)-1:]] = append(names, c.Name), values[c.Set]
	}
	p.policies = []string{fmt.Sprintf(`{name: where, type: topology, properties: {clusters: [%s], namespace: %s}}`, strings.Join(names, ","), namespace)}
	return p
}}

var stepPerCluster = form{"steps", "KubeVela, a step for each cluster", func(clusters proxyfleet.Fleet, values overrides, namespace string) (p parts) {
	for _, set := range tenSets {
		p.policies = append(p.policies, fmt.Sprintf(
			`{name: %s, type: override, properties: {components: [{name: settings, properties: {data: {override: %s}}}]}}`, set, values[set]))
	}
	for _, c := range clusters {
		p.policies = append(p.policies, fmt.Sprintf(`{name: %[1]s, type: topology, properties: {clusters: [%[1]s], namespace: %s}}`, c.Name, namespace))
		p.steps = append(p.steps, fmt.Sprintf(`{name: %[1]s, type: deploy, properties: {policies: [%[1]s, %s]}}`, c.Name, c.Set))
	}
	return p
}}

var withFlotilla = form{"sets", "Flotilla", func(_ proxyfleet.Fleet, values overrides, namespace string) parts {
	var entries []string
	for _, set := range tenSets {
		entries = append(entries, fmt.Sprintf(`{clusterSetName: %s, manifestOverrides: [{resourceIdentifier: {component: settings},
override: {specOverride: [{op: add, path: /data/override, value: %s}]}}]}`, set, values[set]))
	}
	return parts{
		policies: []string{
			fmt.Sprintf(`{name: where, type: clusterset-topology, properties: {clusterSets: [%s], namespace: %s}}`, strings.Join(tenSets, ","), namespace),
			fmt.Sprintf(`{name: per-set, type: clusterset-override, properties: {clusterSetOverrides: [%s]}}`, strings.Join(entries, ",")),
		},
		steps: []string{`{name: ship, type: clusterset-deploy, properties: {policies: [where, per-set]}}`},
	}
}}
