package override

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
)

// A mergePlace is an object with a %s where a case's text goes.
type mergePlace string

const (
	inPod         mergePlace = "{apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {%s}}}}"
	inContainer   mergePlace = "{apiVersion: batch/v1, kind: CronJob, spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: c, %s}]}}}}}}"
	inKnative     mergePlace = "{apiVersion: serving.knative.dev/v1, kind: Service, spec: {template: {spec: {containers: [{%s}]}}}}"
	inService     mergePlace = "{apiVersion: v1, kind: Service, spec: {ports: [%s]}}"
	inDeployment  mergePlace = "{apiVersion: apps/v1, kind: Deployment, spec: {%s}}"
	inStatefulSet mergePlace = "{apiVersion: apps/v1, kind: StatefulSet, spec: {%s}}"
	inBudget      mergePlace = "{apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {%s}}"
	inMetadata    mergePlace = "{apiVersion: v1, kind: ConfigMap, metadata: {%s}}"
	inWidget      mergePlace = "{apiVersion: example.com/v1, kind: Widget, spec: {%s}}"
	inUnknown     mergePlace = "{apiVersion: example.com/v1, kind: Gadget, spec: {%s}}"
)

const widgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Cluster
  versions:
    - name: v1
      served: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                plain: {type: array, items: {type: object, properties: {name: {type: string}}}}
                routes:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [host, scheme]
                  items: {type: object, properties: {host: {type: string}, scheme: {type: string, default: https}, weight: {type: integer}}}
                pools:
                  type: object
                  additionalProperties:
                    type: array
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys: [name]
                    items: {type: object, properties: {name: {type: string}, value: {type: string}, valueFrom: {type: object}}}
`

func widgetCatalog(t *testing.T) *schemas.Catalog {
	return schemas.NewCatalog(schemas.FromObject(toMap(t, widgetCRD)))
}

// A mergeCase expects the result in want. If want starts with "!", it expects an error that contains the rest.
type mergeCase struct {
	place             mergePlace
	base, patch, want string
}

func checkMerges(t *testing.T, cases map[string]mergeCase) {
	crds := widgetCatalog(t)
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			object := func(text string) map[string]any { return toMap(t, fmt.Sprintf(string(tc.place), text)) }
			base, patch := object(tc.base), object(tc.patch)
			got, err := merge(base, patch, crds)
			if diff := cmp.Diff(object(tc.base), base) + cmp.Diff(object(tc.patch), patch); diff != "" {
				t.Errorf("an input was changed:\n%s", diff)
			}
			if refusal, refused := strings.CutPrefix(tc.want, "!"); refused {
				if err == nil || !strings.Contains(err.Error(), refusal) {
					t.Errorf("got %v and the error %v, want the error %q", got, err, refusal)
				}
				return
			}
			if diff := cmp.Diff(object(tc.want), got); diff != "" {
				t.Fatalf("error %v, -want +got:\n%s", err, diff)
			}
			again, err := merge(got, patch, crds)
			if diff := cmp.Diff(got, again); diff != "" {
				t.Errorf("error %v, -once +twice:\n%s", err, diff)
			}
		})
	}
}

func TestMergeKeepsOrder(t *testing.T) {
	checkMerges(t, map[string]mergeCase{
		"InitContainers": {
			inPod, "initContainers: [{name: one, image: a}, {name: two, image: a}]", "initContainers: [{name: two, image: b}, {name: one, image: b}]",
			"initContainers: [{name: one, image: b}, {name: two, image: b}]",
		},
		"NewGoesLast":    {inContainer, "env: [{name: IP}]", "env: [{name: URL, value: $(IP)}, {name: B}]", "env: [{name: IP}, {name: URL, value: $(IP)}, {name: B}]"},
		"Knative":        {inKnative, "env: [{name: Z}, {name: A}]", "env: [{name: M}, {name: A, value: a}]", "env: [{name: Z}, {name: A, value: a}, {name: M}]"},
		"PlainValues":    {inMetadata, "finalizers: [b, a]", "finalizers: [c, a]", "finalizers: [b, a, c]"},
		"DeletedThenSet": {inContainer, "env: [{name: A, value: a}, {name: B}]", "env: [{name: A, $patch: delete}, {name: A}]", "env: [{name: A}, {name: B}]"},
	})
}

func TestMergeByRealKeys(t *testing.T) {
	const dns = "{name: udp, port: 53, protocol: UDP}, {name: tcp, port: 53}"
	checkMerges(t, map[string]mergeCase{
		"OtherProtocol":      {inService, "{name: a, port: 443, protocol: TCP}", "{name: b, port: 443, protocol: UDP}", "{name: a, port: 443, protocol: TCP}, {name: b, port: 443, protocol: UDP}"},
		"ContainerPort":      {inContainer, "ports: [{containerPort: 53}]", "ports: [{containerPort: 53, protocol: UDP}]", "ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]"},
		"DefaultProtocol":    {inService, dns, "{port: 53, protocol: TCP, targetPort: 1}", "{name: udp, port: 53, protocol: UDP}, {name: tcp, port: 53, protocol: TCP, targetPort: 1}"},
		"NumberAlone":        {inService, "{name: a, port: 53, protocol: UDP}", "{port: 53, targetPort: 1}", "{name: a, port: 53, protocol: UDP, targetPort: 1}"},
		"NumberAloneOfTwo":   {inService, dns, "{port: 53, targetPort: 1}", "{name: udp, port: 53, protocol: UDP}, {name: tcp, port: 53, targetPort: 1}"},
		"NumberAndName":      {inService, dns, "{name: udp, port: 53, targetPort: 1}", "{name: udp, port: 53, protocol: UDP, targetPort: 1}, {name: tcp, port: 53}"},
		"TCPBesideUDP":       {inService, "{name: udp, port: 53, protocol: UDP}", "{name: tcp, port: 53}", dns},
		"Renumbered":         {inService, "{name: web, port: 80, targetPort: 1}", "{name: web, port: 90}", "{name: web, port: 90, targetPort: 1}"},
		"Renamed":            {inService, "{name: web, port: 80, targetPort: 1}", "{name: www, port: 80}", "{name: www, port: 80, targetPort: 1}"},
		"NumberBeatsName":    {inService, "{name: web, port: 80, targetPort: 1}", "{name: web, port: 90}, {name: old, port: 80}", "{name: old, port: 80, targetPort: 1}, {name: web, port: 90}"},
		"SoleUnnamedPort":    {inService, "{port: 53, targetPort: 1}", "{port: 53, protocol: UDP}", "{port: 53, protocol: UDP, targetPort: 1}"},
		"DeleteOneProtocol":  {inService, dns, "{port: 53, protocol: UDP, $patch: delete}", "{name: tcp, port: 53}"},
		"DeleteByNumber":     {inService, dns + ", {port: 1}", "{port: 53, $patch: delete}", "{port: 1}"},
		"DeleteByName":       {inService, dns, "{name: udp, $patch: delete}", "{name: tcp, port: 53}"},
		"AmbiguousNumber":    {inService, "{port: 1, protocol: UDP}, {port: 1, protocol: SCTP}", "{port: 1, targetPort: 2}", "!spec.ports[0]: this matches entries 0 and 1"},
		"NoKey":              {inService, dns, "{targetPort: 1}", "!spec.ports[0]: this list merges by port and protocol; add that"},
		"NoMap":              {inService, dns, "53", "!each item must be a map"},
		"RepeatedInBase":     {inContainer, "env: [{name: A, value: a}, {name: B}, {name: A, valueFrom: {}}]", "env: [{name: A, value: c}]", "env: [{name: A, value: c}, {name: B}]"},
		"RepeatedAndUnlike":  {inPod, "containers: [{name: a, image: i}, {name: a, image: j}]", "containers: [{name: a, args: [x]}]", "!which differ; tell them apart by name"},
		"RepeatedAndDeleted": {inContainer, "env: [{name: A}, {name: B}, {name: A}]", "env: [{name: A, $patch: delete}]", "env: [{name: B}]"},
		"RepeatedInPatch":    {inContainer, "image: i", "env: [{name: A, value: a}, {name: A, value: b}]", "image: i, env: [{name: A, value: b}]"},
		"ClaimTemplates": {
			inStatefulSet, "volumeClaimTemplates: [{metadata: {name: a}, spec: {storageClassName: s, resources: {requests: {storage: 1Gi}}}}, {metadata: {name: b}}]",
			"volumeClaimTemplates: [{metadata: {name: a}, spec: {resources: {requests: {storage: 9Gi}}}}]",
			"volumeClaimTemplates: [{metadata: {name: a}, spec: {storageClassName: s, resources: {requests: {storage: 9Gi}}}}, {metadata: {name: b}}]",
		},
		"SecondSpread": {
			inPod, "topologySpreadConstraints: [{topologyKey: z, whenUnsatisfiable: DoNotSchedule, maxSkew: 3}]", "topologySpreadConstraints: [{topologyKey: z, whenUnsatisfiable: ScheduleAnyway, maxSkew: 1}]",
			"topologySpreadConstraints: [{topologyKey: z, whenUnsatisfiable: DoNotSchedule, maxSkew: 3}, {topologyKey: z, whenUnsatisfiable: ScheduleAnyway, maxSkew: 1}]",
		},
		"RelaxedSpread": {
			inPod, "topologySpreadConstraints: [{topologyKey: z, whenUnsatisfiable: DoNotSchedule, maxSkew: 3}]", "topologySpreadConstraints: [{topologyKey: z, whenUnsatisfiable: ScheduleAnyway}]",
			"topologySpreadConstraints: [{topologyKey: z, whenUnsatisfiable: ScheduleAnyway, maxSkew: 3}]",
		},
		"AtomicList":         {inPod, "tolerations: [{key: a}]", "tolerations: [{key: b}]", "tolerations: [{key: b}]"},
		"AtomicMap":          {inBudget, "selector: {matchLabels: {a: b}}", "selector: {matchLabels: {c: d}}", "selector: {matchLabels: {c: d}}"},
		"EmptyAsWithKubectl": {inContainer, "env: [{name: A}], args: [a]", "env: [], args: []", "env: [{name: A}], args: []"},
		"CRD": {
			inWidget, "routes: [{host: a, weight: 1}, {host: b, weight: 1}], plain: [{name: a}]", "routes: [{host: a, scheme: http}, {host: b, scheme: https, weight: 2}], plain: [{name: b}]",
			"routes: [{host: a, weight: 1}, {host: b, scheme: https, weight: 2}, {host: a, scheme: http}], plain: [{name: b}]",
		},
		"CRDEmpty": {inWidget, "routes: [{host: a}]", "routes: [], plain: [{name: a}]", "routes: [], plain: [{name: a}]"},
	})
}

// The merge assumes that a patch key of "name" is the whole key, and that every list which kubectl merges has keys.
func TestBuiltInKeysAgreeWithTheSchema(t *testing.T) {
	seen, lists := map[reflect.Type]bool{}, 0
	var visit func(reflect.Type)
	visit = func(of reflect.Type) {
		if seen[of] {
			return
		}
		seen[of] = true
		for name, f := range structOf(of).fields {
			if name == "status" {
				continue
			}
			if visit(f.goType); f.patchKey == "" || !strings.Contains(f.patchStrategy, "merge") {
				continue
			}
			lists++
			keys := f.listRule().keys
			if !slices.ContainsFunc(keys, func(k listKey) bool { return k.String() == f.patchKey }) || len(schemaKeys(f)) > len(keys) {
				t.Errorf("%s.%s merges by %v, but kubectl by %s and the schema by %v", of, name, keys, f.patchKey, schemaKeys(f))
			}
		}
	}
	for kind := range scheme.Scheme.AllKnownTypes() {
		if of := goTypeOf(kind); of != nil && !strings.Contains(kind.Version, "alpha") && kind.Kind != "ComponentStatus" && !strings.HasSuffix(kind.Kind, "List") {
			visit(of)
		}
	}
	if lists < 20 {
		t.Errorf("only %d lists were looked at", lists)
	}
}

func TestMergeOfAKnativeService(t *testing.T) {
	const (
		inService  mergePlace = "{apiVersion: serving.knative.dev/v1, kind: Service, %s}"
		inRevision mergePlace = "{apiVersion: serving.knative.dev/v1, kind: Service, spec: {template: {spec: {%s}}}}"
	)
	checkMerges(t, map[string]mergeCase{
		"PodListsMergeByTheirKeys": {inRevision, "hostAliases: [{ip: a}]", "hostAliases: [{ip: b}]", "hostAliases: [{ip: a}, {ip: b}]"},
		"TrafficIsReplaced":        {inService, "spec: {traffic: [{tag: a}]}", "spec: {traffic: [{tag: b}]}", "spec: {traffic: [{tag: b}]}"},
		"ConditionsAreReplaced":    {inService, "status: {conditions: [{type: A}]}", "status: {conditions: [{type: B}]}", "status: {conditions: [{type: B}]}"},
		"NewerFieldsAreKept":       {inRevision, "newer: {a: 1}", "newer: {b: 2}, newest: [c]", "newer: {a: 1, b: 2}, newest: [c]"},
	})
}

func TestMergeRemovesAlternatives(t *testing.T) {
	const secret = "valueFrom: {secretKeyRef: {name: s, key: k}}"
	replaces := func(place mergePlace, base, patch string) mergeCase { return mergeCase{place, base, patch, patch} }
	checkMerges(t, map[string]mergeCase{
		"ValueFrom":  replaces(inContainer, "env: [{name: A, value: a}]", "env: [{name: A, "+secret+"}]"),
		"Value":      replaces(inKnative, "env: [{name: A, "+secret+"}]", "env: [{name: A, value: ''}]"),
		"EnvSource":  replaces(inContainer, "env: [{name: A, valueFrom: {fieldRef: {fieldPath: p}}}]", "env: [{name: A, "+secret+"}]"),
		"Volume":     replaces(inPod, "volumes: [{name: v, emptyDir: {}}]", "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]"),
		"Hook":       replaces(inContainer, "lifecycle: {preStop: {exec: {}}}", "lifecycle: {preStop: {sleep: {seconds: 1}}}"),
		"Recreate":   replaces(inDeployment, "strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}", "strategy: {type: Recreate}"),
		"OnDelete":   replaces(inStatefulSet, "updateStrategy: {rollingUpdate: {partition: 1}}", "updateStrategy: {type: OnDelete}"),
		"Seccomp":    replaces(inPod, "securityContext: {seccompProfile: {type: Localhost, localhostProfile: p}}", "securityContext: {seccompProfile: {type: RuntimeDefault}}"),
		"Budget":     replaces(inBudget, "minAvailable: 1", "maxUnavailable: 1"),
		"CRD":        replaces(inWidget, "pools: {p: [{name: A, value: a}]}", "pools: {p: [{name: A, "+secret+"}]}"),
		"Probe":      {inContainer, "livenessProbe: {tcpSocket: {port: 1}, periodSeconds: 3}", "livenessProbe: {grpc: {port: 2}}", "livenessProbe: {grpc: {port: 2}, periodSeconds: 3}"},
		"Rolling":    {inDeployment, "strategy: {type: Recreate}", "strategy: {rollingUpdate: {maxSurge: 1}}", "strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}"},
		"SameType":   {inDeployment, "strategy: {rollingUpdate: {maxSurge: 1}}", "strategy: {type: RollingUpdate}", "strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}"},
		"SameSource": {inPod, "volumes: [{name: v, secret: {secretName: s}}]", "volumes: [{name: v, secret: {optional: true}, emptyDir: null}]", "volumes: [{name: v, secret: {secretName: s, optional: true}}]"},
		"NoneSet":    {inContainer, "livenessProbe: {exec: {}}", "livenessProbe: {grpc: null, periodSeconds: 3}", "livenessProbe: {exec: {}, periodSeconds: 3}"},
	})
}

func TestDirectives(t *testing.T) {
	const abc, pair = "env: [{name: A, value: a}, {name: B}, {name: C}]", "items: [{name: a, size: 1}, {name: b}]"
	checkMerges(t, map[string]mergeCase{
		"DeleteMap":        {inContainer, "image: i, resources: {limits: {cpu: 1}}", "resources: {$patch: delete}", "image: i"},
		"DeleteAbsent":     {inContainer, "image: i", "env: [{name: A, $patch: delete}], resources: {limits: {$patch: delete}}", "image: i"},
		"ReplaceMap":       {inContainer, "resources: {limits: {cpu: 1}}", "resources: {$patch: replace, requests: {cpu: 2}}", "resources: {requests: {cpu: 2}}"},
		"ReplaceList":      {inContainer, abc, "env: [{name: D}, {$patch: replace}, {name: A}]", "env: [{name: D}, {name: A}]"},
		"ReplaceEntry":     {inContainer, abc, "env: [{name: A, $patch: replace}]", "env: [{name: A}, {name: B}, {name: C}]"},
		"Merge":            {inContainer, abc, "env: [{$patch: merge}, {name: A, $patch: merge}]", abc},
		"InNewEntry":       {inPod, "hostname: h", "containers: [{name: c, $retainKeys: [name, env], env: [{name: A, $patch: delete}, {name: B, $patch: replace}]}]", "hostname: h, containers: [{name: c, env: [{name: B}]}]"},
		"RetainKeys":       {inContainer, "resources: {limits: {cpu: 1}, requests: {cpu: 1}}", "resources: {$retainKeys: [limits]}", "resources: {limits: {cpu: 1}}"},
		"NewFirst":         {inContainer, abc, "env: [{name: D}], $setElementOrder/env: [{name: D}, {name: A}]", "env: [{name: D}, {name: A, value: a}, {name: B}, {name: C}]"},
		"Reversed":         {inContainer, abc, "$setElementOrder/env: [{name: C}, {name: X}, {name: B}, {name: A}]", "env: [{name: C}, {name: B}, {name: A, value: a}]"},
		"DeleteValue":      {inContainer, "args: [a, b]", "$deleteFromPrimitiveList/args: [a], $deleteFromPrimitiveList/command: [a]", "args: [b]"},
		"DeleteWithNoKeys": {inUnknown, pair, "items: [{name: b, $patch: delete}]", "items: [{name: a, size: 1}]"},
		"ReplaceNoKeys":    {inUnknown, pair, "items: [{$patch: replace}, {name: c, sub: {$patch: delete}}]", "items: [{name: c}]"},
		"DataWithADollar":  {inUnknown, "a: 1", "$ref: r, $patches: p", "a: 1, $ref: r, $patches: p"},
		"MixedWithNoKeys":  {inUnknown, pair, "items: [{name: a}, {name: b, $patch: delete}]", "!spec.items[1]: this list has no known keys"},
		"WithinNoKeys":     {inUnknown, pair, "items: [{name: a, env: [{name: A, $patch: delete}]}]", "!spec.items[0].env[0].$patch: this list has no known keys"},
		"MergeWithNoKeys":  {inUnknown, pair, "items: [{$patch: merge}]", "!spec.items: this list has no known keys"},
		"Unknown":          {inUnknown, pair, "other: {$patch: remove}", "!spec.other.$patch: unknown directive; choose from delete, merge, replace"},
		"DeleteWhat":       {inContainer, abc, "env: [{$patch: delete}]", "!does not say which entry"},
		"DeleteNoKey":      {inContainer, abc, "env: [{value: a, $patch: delete}]", "!this list merges by name"},
		"NotRetained":      {inContainer, abc, "image: i, $retainKeys: [name]", "!the patch sets image, which is not listed"},
		"OrderOfNothing":   {inContainer, abc, "$setElementOrder: [{name: A}]", "!does not name a list"},
		"OrderByText":      {inContainer, abc, "$setElementOrder/env: [B, A]", "!name each entry by its key"},
		"DeleteMapsAsText": {inContainer, abc, "$deleteFromPrimitiveList/env: [A]", "!delete an entry of env with $patch: delete"},
		"NotAList":         {inContainer, abc, "$retainKeys: name", "!the directive needs a list"},
		"WholeObject":      {"{%s}", "a: b", "$patch: delete", "!a patch cannot delete the whole object"},
	})
}

func TestOverridesThatAreProbablyWrongAreRefused(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, spec: {initContainers: [{name: setup, image: i}], containers: [{name: api, image: i}]}}"
	cases := map[string]struct{ override, want string }{
		"DirectiveInManifest": {"replaceManifest: {spec: {containers: [{$patch: replace}]}}", "spec.containers[0].$patch: " + onlyInMergePatch + " (at override.replaceManifest)"},
		"DirectiveInValue":    {"specOverride: [{op: add, path: /a, value: [{$retainKeys: []}]}]", "value[0].$retainKeys: " + onlyInMergePatch + " (at override.specOverride[0])"},
		"DirectiveInPath":     {"specOverride: [{op: add, path: /spec/$setElementOrder~1volumes, value: []}]", "path: " + onlyInMergePatch + " (at override.specOverride[0])"},
		"MisnamedContainer": {
			"mergePatch: {spec: {containers: [{name: app, args: [a]}]}}, metadataOverride: {name: a}",
			`there is no container "app" in containers, and a new one needs an image; did you mean "api"? (at override.mergePatch)`,
		},
		"WrongList": {
			"mergePatch: {spec: {containers: [{name: setup, args: [a]}]}}",
			`there is no container "setup" in containers, and a new one needs an image; patch it in initContainers, where it is (at override.mergePatch)`,
		},
		"ImageSetByALaterOverride": {"mergePatch: {spec: {containers: [{name: app}]}}, specOverride: [{op: add, path: /spec/containers/1/image, value: i}]", ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if _, got := run(t, inProd("{override: {"+tc.override+"}}"), pod); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
