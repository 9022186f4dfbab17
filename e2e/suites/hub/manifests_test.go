package hub

import (
	"fmt"
	"strings"
)

// The functions of this file return parts of an Application, each as one line of YAML.

// A behaviour is the image of a pod. The lab runs no pods, so the image's name tells the simulated controllers what
// the pod would do.
type behaviour string

const (
	works behaviour = "works"
	waits behaviour = "waits"
	fails behaviour = "fails"
)

// on returns a behaviour that applies on the given cluster only. The pod works on every other cluster.
func (b behaviour) on(cluster string) behaviour { return b + "-on-" + behaviour(cluster) }

// at returns what the pod does on one cluster.
func (b behaviour) at(cluster string) behaviour {
	what, where, only := strings.Cut(string(b), "-on-")
	if only && where != cluster {
		return works
	}
	return behaviour(what)
}

func list(items ...string) string { return "[" + strings.Join(items, ", ") + "]" }

// with adds fields to a map.
func with(object, fields string) string {
	return strings.TrimSuffix(object, "}") + ", " + fields + "}"
}

func withMetadata(object, fields string) string {
	return strings.Replace(object, "metadata: {", "metadata: {"+fields+", ", 1)
}

func component(name string, objects ...string) string {
	return fmt.Sprintf("{name: %s, type: k8s-objects, properties: {objects: %s}}", name, list(objects...))
}

func policy(kind, properties string) string {
	return fmt.Sprintf("{name: %[1]s, type: %[1]s, properties: {%s}}", kind, properties)
}

// rulesFor returns the rules of one of KubeVela's policies, for all objects of the given kinds.
func rulesFor(kinds, fields string) string {
	return fmt.Sprintf("rules: [{selector: {resourceTypes: [%s]}, %s}]", kinds, fields)
}

func topology(name, properties string) string {
	return fmt.Sprintf("{name: %s, type: clusterset-topology, properties: {%s}}", name, properties)
}

// overrides returns the policy "overrides", which changes objects in one set.
func overrides(set string, manifestOverrides ...string) string {
	return fmt.Sprintf("{name: overrides, type: clusterset-override, properties: {clusterSetOverrides: [{clusterSetName: %s, manifestOverrides: %s}]}}",
		set, list(manifestOverrides...))
}

// step uses the policy of its own name, and any others.
func step(name, properties string, policies ...string) string {
	return fmt.Sprintf("{name: %s, type: clusterset-deploy, properties: {policies: %s, %s}}", name, list(append([]string{name}, policies...)...), properties)
}

func configMap(name, data string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {%s}}", name, data)
}

func secret(name, stringData string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {%s}}", name, stringData)
}

func claim(name string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s}, "+
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}", name)
}

func namespace(name string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s: "true"}}}`, name, labelFinalize)
}

// deployment changes with every version.
func deployment(name string, b behaviour) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {replicas: 1, selector: {matchLabels: {app: %[1]s}}, `+
		`template: {metadata: {labels: {app: %[1]s, version: "VERSION"}}, `+
		`spec: {containers: [{name: main, image: %s, readinessProbe: {tcpSocket: {port: 80}}}]}}}}`, name, b)
}

func job(name string, b behaviour) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, `+
		`spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: %s}]}}}}`, name, b)
}

// Each test has the kind Widget in a group of its own.
const (
	widgetKind = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.NAME.test}, ` +
		`spec: {group: NAME.test, scope: Namespaced, names: {kind: Widget, plural: widgets}, ` +
		`versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`
	widget = `{apiVersion: NAME.test/v1, kind: Widget, metadata: {name: blue, namespace: NAME}, spec: {colour: blue}}`
)
