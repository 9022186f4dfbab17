package definitions_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type fields = map[string]string

const queueProxy = `queue.sidecar.serving.knative.dev/cpu-resource-request: 25m, queue.sidecar.serving.knative.dev/cpu-resource-limit: 500m,
	queue.sidecar.serving.knative.dev/memory-resource-request: 32Mi, queue.sidecar.serving.knative.dev/memory-resource-limit: 256Mi`

var parameterCases = map[string]struct {
	properties string
	want       fields
}{
	"ReleasedParametersGiveTheReleasedService": {`port: 80, command: [run], args: ['\(x)'], environment: {B: "2", A: ""}`, fields{
		"metadata": "{name: web, namespace: default, labels: {app.oam.dev/component: web}}",
		"spec": `{template: {spec: {containers: [{name: web, image: 'web:1', ports: [{containerPort: 80}], command: [run], args: ['\(x)'],
			env: [{name: A, value: ""}, {name: B, value: "2"}]}]}}}`,
	}},
	"OnlyAnImage": {"", fields{"spec": "{template: {spec: {containers: [{name: web, image: 'web:1', ports: [{containerPort: 8080}]}]}}}"}},
	"Environment": {`environment: {S: {secretKeyRef: {name: s, key: k}}, C: {configMapKeyRef: {name: c, key: k, optional: true}}, V: v},
		envFrom: [{secretRef: {name: s}}, {configMapRef: {name: c}, prefix: P_}]`, fields{
		"container env": `[{name: C, valueFrom: {configMapKeyRef: {name: c, key: k, optional: true}}},
			{name: S, valueFrom: {secretKeyRef: {name: s, key: k}}}, {name: V, value: v}]`,
		"container envFrom": "[{secretRef: {name: s}}, {configMapRef: {name: c}, prefix: P_}]",
	}},
	"ReferenceToALaterVariable": {`environment: {A: '$(Z)/$(M)', B: b, M: '$(N)', 'N': {secretKeyRef: {name: s, key: k}}, Z: z, ZZ: zz}`, fields{
		"container env": `[{name: B, value: b}, {name: "N", valueFrom: {secretKeyRef: {name: s, key: k}}}, {name: M, value: '$(N)'},
			{name: Z, value: z}, {name: A, value: '$(Z)/$(M)'}, {name: ZZ, value: zz}]`,
	}},
	"ChainOfReferences": {`environment: {A: '$(B)', B: '$(C)', C: '$(D)', D: '$(E)', E: '$(F)', F: '$$$(G)', G: g}`, fields{
		"container env": `[{name: G, value: g}, {name: F, value: '$$$(G)'}, {name: E, value: '$(F)'}, {name: D, value: '$(E)'},
			{name: C, value: '$(D)'}, {name: B, value: '$(C)'}, {name: A, value: '$(B)'}]`,
	}},
	"ReferencesThatNeedNoOtherOrder": {`environment: {A: '$$(Z)', B: '$(B):$(OTHER)', C: '$(A)', D: '$(Z', Z: z}`, fields{
		"container env": `[{name: A, value: '$$(Z)'}, {name: B, value: '$(B):$(OTHER)'}, {name: C, value: '$(A)'}, {name: D, value: '$(Z'}, {name: Z, value: z}]`,
	}},
	"CycleOfReferences": {`environment: {A: '$(C)', B: '$(C)', C: '$(B)$(D)', D: d}`, fields{
		"container env": `[{name: D, value: d}, {name: B, value: '$(C)'}, {name: C, value: '$(B)$(D)'}, {name: A, value: '$(C)'}]`,
	}},
	"FlatResources": {"resources: {cpu: 0.5, memory: 1Gi, limits: {cpu: 2}}", fields{
		"container resources":  "{requests: {cpu: '0.5', memory: 1Gi}, limits: {cpu: '2', memory: 1Gi}}",
		"revision annotations": "{" + queueProxy + "}",
		"metadata annotations": "null",
	}},
	"SidecarResources": {"resources: {limits: {ephemeral-storage: 1Gi}}, annotations: {queue.sidecar.serving.knative.dev/cpu-resource-limit: '2'}", fields{
		"revision annotations": "{" + strings.Replace(queueProxy, "500m", "'2'", 1) + "}",
	}},
	"Language": {"language: Go", fields{
		"container resources":     "{requests: {cpu: 50m, memory: 64Mi}, limits: {cpu: 500m, memory: 256Mi}}",
		"container startupProbe":  "{tcpSocket: {port: 8080}, periodSeconds: 1, failureThreshold: 30}",
		"container livenessProbe": "null",
		"revision annotations":    "{" + queueProxy + "}",
	}},
	"FrameworkBeforeLanguage": {"language: java, framework: quarkus", fields{"container resources limits memory": "512Mi"}},
	"UnknownFramework":        {"language: Node.js, framework: ours", fields{"container resources limits memory": "512Mi"}},
	"UnknownLanguage":         {"language: 'c++'", fields{"container resources": "null", "container startupProbe": "null", "revision": "null"}},
	"DefaultsAreAdjusted": {"framework: Spring Boot, resources: {requests: {memory: 2G}, limits: {cpu: 100m}}", fields{
		"container resources":                     "{requests: {cpu: 100m, memory: 2G}, limits: {cpu: 100m, memory: 2G}}",
		"container startupProbe failureThreshold": "180",
	}},
	"DefaultsFillIn": {"language: python, resources: {requests: {memory: 200Mi}}", fields{
		"container resources": "{requests: {cpu: 100m, memory: 200Mi}, limits: {cpu: '1', memory: 512Mi}}",
	}},
	"HealthPath": {"port: 81, healthPath: /up", fields{
		"container readinessProbe": "{httpGet: {path: /up, port: 81}, successThreshold: 1}",
		"container livenessProbe":  "{httpGet: {path: /up, port: 81}}",
		"container startupProbe":   "{httpGet: {path: /up, port: 81}, periodSeconds: 1, failureThreshold: 60}",
	}},
	"Probes": {"healthPath: /up, probes: {readiness: {failureThreshold: 5}, liveness: {exec: {command: [ok]}}, startup: {tcpSocket: {port: 8080}, periodSeconds: 7}}", fields{
		"container readinessProbe": "{httpGet: {path: /up, port: 8080}, successThreshold: 1, periodSeconds: 10, timeoutSeconds: 1, failureThreshold: 5}",
		"container livenessProbe":  "{exec: {command: [ok]}}",
		"container startupProbe":   "{tcpSocket: {port: 8080}, periodSeconds: 7, failureThreshold: 9}",
	}},
	"GRPC": {"probes: {readiness: {grpc: {}}}", fields{"container readinessProbe": "{grpc: {port: 8080}, successThreshold: 1}", "container startupProbe": "null"}},
	"Autoscaling": {`autoscaling: {minScale: 0, maxScale: 4, initialScale: 2, metric: rps, target: 2.5, targetUtilization: 80,
		containerConcurrency: 10, window: 6s, scaleDownDelay: 1m30s, scaleToZeroRetention: 0s}`, fields{
		"revision annotations": strings.ReplaceAll(`{@min-scale: '0', @max-scale: '4', @initial-scale: '2', @metric: rps, @target: '2.5',
			@target-utilization-percentage: '80', @window: 6s, @scale-down-delay: 1m30s, @scale-to-zero-pod-retention-period: 0s}`, "@", "autoscaling.knative.dev/"),
		"pod containerConcurrency": "10",
	}},
	"Traffic": {"traffic: [{revisionName: web-00001, percent: 90}, {percent: 10, tag: canary}, {latestRevision: true, tag: next}]", fields{
		"spec traffic": `[{revisionName: web-00001, latestRevision: false, percent: 90}, {latestRevision: true, percent: 10, tag: canary},
			{latestRevision: true, percent: 0, tag: next}]`,
	}},
	"Volumes": {`openApiConfigMap: api, volumes: [{name: s, mountPath: /s, subPath: k, secret: {secretName: s, items: [{key: k, path: k}]}},
		{name: tmp, mountPath: /tmp, emptyDir: {}}]`, fields{
		"pod volumes": "[{name: s, secret: {secretName: s, items: [{key: k, path: k}]}}, {name: tmp, emptyDir: {}}, {name: openapi, configMap: {name: api}}]",
		"container volumeMounts": `[{name: s, mountPath: /s, subPath: k, readOnly: true}, {name: tmp, mountPath: /tmp},
			{name: openapi, mountPath: /etc/openapi, readOnly: true}]`,
	}},
	"Metadata": {`version: v2, labels: {team: a, networking.knative.dev/visibility: cluster-local},
		annotations: {note: b, autoscaling.knative.dev/activation-scale: '2', serving.knative.dev/rollout-duration: 1m}`, fields{
		"metadata labels":      "{app.oam.dev/component: web, app.kubernetes.io/version: v2, team: a, networking.knative.dev/visibility: cluster-local}",
		"metadata annotations": "{note: b, serving.knative.dev/rollout-duration: 1m}",
		"revision":             "{labels: {app.kubernetes.io/version: v2, team: a}, annotations: {note: b, autoscaling.knative.dev/activation-scale: '2'}}",
	}},
	"Identity": {"serviceAccountName: sa, imagePullSecrets: [pull], securityContext: {runAsUser: 7, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}", fields{
		"pod serviceAccountName":    "sa",
		"pod imagePullSecrets":      "[{name: pull}]",
		"container securityContext": "{runAsUser: 7, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}",
	}},
	"Federated": {"enableGraphQLFederation: true, framework: fastapi, apiVersion: v3", fields{
		"metadata labels":      "{app.oam.dev/component: web, graphql.federation/enabled: 'true'}",
		"revision labels":      "{graphql.federation/enabled: 'true'}",
		"metadata annotations": "{graphql.federation/enabled: 'true', graphql.federation/openapi-path: /openapi.json, graphql.federation/api-version: v3}",
	}},
	"OwnOpenAPIPath": {"enableGraphQLFederation: true, framework: fastapi, openApiPath: /spec", fields{"revision annotations graphql.federation/openapi-path": "/spec"}},
	"NotFederated": {"enableGraphQLFederation: false, openApiPath: /spec, apiVersion: v3", fields{
		"metadata": "{name: web, namespace: default, labels: {app.oam.dev/component: web}}",
		"revision": "null",
	}},
}

func oneLine(text string) string { return strings.NewReplacer("\n", " ", "\t", "").Replace(text) }

func TestKnativeAcceptsEveryParameter(t *testing.T) {
	for name, tc := range parameterCases {
		t.Run(name, func(t *testing.T) {
			object := service(t, web(oneLine(tc.properties)))
			expect(t, object, tc.want)

			// Going there and back, as a rollback does, leaves nothing behind.
			k, plain := &knative{T: t}, service(t, web(""))
			k.settle(plain)
			before := k.stored
			k.settle(object)
			k.settle(plain)
			if diff := cmp.Diff(before, k.stored); diff != "" {
				t.Errorf("-before +after going back:\n%s", diff)
			}
		})
	}
}

func TestProblemsNameTheirFix(t *testing.T) {
	for properties, want := range map[string]string{
		"port: 0":                                          "use one from 1 to 65535",
		"port: 65536":                                      "use one from 1 to 65535",
		"port: 8012":                                       "port: Knative's sidecar listens on 8012; use another",
		"environment: {PORT: '80'}":                        "Knative itself sets PORT",
		"environment: {A: {}}":                             "environment.A: give it a string, or one of",
		"environment: {A: 5}":                              "quotes",
		"environment: {A: {secretRef: {}}}":                `unknown field "secretRef"; did you mean "secretKeyRef"?`,
		"environment: {A: {secretKeyRef: {name: s}}}":      `"key" is required`,
		"envFrom: [{prefix: a}]":                           "envFrom[0]: set one of",
		"resources: {memory: 1GB}":                         `memory cannot be "1GB"`,
		"resources: {memory: 1Gi, limits: {memory: 1G}}":   "the request for memory, 1Gi, is above its limit, 1G",
		"autoscaling: {minscale: 1}":                       `did you mean "minScale"?`,
		"autoscaling: {minScale: 3, maxScale: 2}":          "minScale is above maxScale",
		"autoscaling: {metric: cpu}":                       `"cpu" is not valid here`,
		"probes: {liveness: {httpGet: {}, tcpSocket: {}}}": "probes.liveness: keep one of",
		"probes: {liveness: {httpGet: {port: 9}}}":         "remove the probe's port",
		"probes: {liveness: {htpGet: {}}}":                 `did you mean "httpGet"?`,
		"volumes: [{name: a, mountPath: /a}]":              "give a one of configMap, secret",
		"volumes: [{name: a, mountPath: /a, secret: {secretName: s, name: s}}]":        `unknown field "name"`,
		"openApiConfigMap: a, volumes: [{name: openapi, mountPath: /a, emptyDir: {}}]": "two have the same name",
		"traffic: [{percent: 60}, {percent: 30, revisionName: a}]":                     "add up to 90",
		"traffic: [{percent: 100, latestRevision: true, revisionName: a}]":             "set either revisionName or latestRevision",
		"traffic: [{percent: 100, tag: a}, {tag: a}]":                                  "the same tag",
		"annotations: {serving.knative.dev/creator: me}":                               "Knative itself sets serving.knative.dev/creator",
		"version: 'not a label'":                                                       "app.kubernetes.io/version",
	} {
		if _, err := preview(t, web(properties)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", properties, err, want)
		}
	}
}

func overridden(properties, override string) string {
	return web(properties) + `
policies:
  - {name: where, type: topology, properties: {clusters: [local]}}
  - {name: what, type: clusterset-override, properties: {clusterSetOverrides: [{clusterSelector: {}, manifestOverrides: [{override: ` + override + `}]}]}}
workflow: {steps: [{name: ship, type: clusterset-deploy, properties: {policies: [where, what]}}]}`
}

func TestOverridesNeverFightKnative(t *testing.T) {
	k := &knative{T: t}
	k.settle(service(t, web("")))
	k.settle(service(t, overridden("", "{replaceManifest: {spec: {template: {spec: {containers: [{image: other}]}}}}}")))

	// Knative fills in no default under a revision's name that it has seen, and refuses the loss as a change.
	for i, c := range []struct{ properties, container string }{
		{"", ""},
		{"healthPath: /up, openApiConfigMap: api", ""},
		{"", "readinessProbe: {periodSeconds: 5}"},
		{"", "readinessProbe: {httpGet: {path: /up, port: 8080}}"},
	} {
		named := fmt.Sprintf("{mergePatch: {spec: {template: {metadata: {name: web-%d}, spec: {containers: [{%s}]}}}}}", i, c.container)
		k.settle(service(t, overridden(c.properties, named)))
	}

	_, err := preview(t, overridden("", "{metadataOverride: {annotations: {serving.knative.dev/creator: me}}}"))
	if want := "serving.knative.dev/creator is for Knative to set"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

// The first release left these to Knative, so refusing them here breaks nothing that worked.
func TestKnativeRefusesTheReservedPortsAndVariablesToo(t *testing.T) {
	var containers []string
	for _, port := range []int{8008, 8012, 8013, 8022, 9090, 9091} {
		containers = append(containers, fmt.Sprintf("ports: [{containerPort: %d}]", port))
	}
	for _, name := range []string{"PORT", "K_SERVICE", "K_CONFIGURATION", "K_REVISION"} {
		containers = append(containers, "env: [{name: "+name+", value: '8080'}]")
	}
	for _, container := range containers {
		_, previewed := preview(t, overridden("", "{mergePatch: {spec: {template: {spec: {containers: [{"+container+"}]}}}}}"))
		applied := (&knative{T: t}).apply("first", serviceWith(t, withContainer(container)))
		for who, err := range map[string]error{"the preview": previewed, "Knative": applied} {
			if err == nil || !strings.Contains(err.Error(), "reserved") {
				t.Errorf("%s: %s reports %v, want that it is reserved", container, who, err)
			}
		}
	}
}
