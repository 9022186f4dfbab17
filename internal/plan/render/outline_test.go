package render

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/definitions"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// In these components, TEXT and COUNT mark every value that the tables list as only copied.
const (
	commonCopied = "image: TEXT, args: [TEXT, TEXT], labels: {a: TEXT}, annotations: {a: TEXT}"
	podCopied    = commonCopied + ", cmd: [TEXT], env: [{name: A, value: TEXT}, {name: B, value: TEXT}]"
)

var (
	copyingComponents = map[string]string{
		"cron-task": podCopied + ", schedule: '* * * * *'", "daemon": podCopied, "statefulset": podCopied, "task": podCopied, "worker": podCopied,
		Webservice:     podCopied + ", ports: [{port: 80, expose: true}]",
		KnativeService: commonCopied + ", command: [TEXT], environment: {A: '$(B)', B: TEXT, C: {secretKeyRef: {name: s, key: k}}}",
		"k8s-objects": "objects: [{apiVersion: v1, kind: Secret, metadata: {name: s, labels: {a: TEXT}, annotations: {a: TEXT}}, data: {a: TEXT}, stringData: {a: TEXT}}, " +
			"{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {replicas: COUNT, template: {spec: {containers: [{name: a, image: TEXT, env: [{name: A, value: TEXT}]}]}}}}]",
	}
	copyingTraits = map[string]string{
		"annotations": "a: TEXT, b: TEXT", "labels": "a: TEXT, b: TEXT", "env": "env: {A: TEXT, C: TEXT}", "scaler": "replicas: COUNT",
		"sidecar":  "name: side, image: TEXT, env: [{name: A, value: TEXT}]",
		"affinity": "tolerations: [{key: a}]", "cpuscaler": "", "expose": "port: [80]", "gateway": "domain: a.example.com, http: {/: 80}", "hpa": "",
		"hostalias": "hostAliases: [{ip: 192.0.2.1, hostnames: [a]}]", "k8s-update-strategy": "strategy: {type: Recreate}",
		"init-container": "name: init, image: a, mountName: m, appMountPath: /a, initMountPath: /b, extraVolumeMounts: []",
		"lifecycle":      "preStop: {exec: {command: [a]}}", "resource": "cpu: 1", "service-account": "name: a",
		"storage":                   "configMap: [{name: c, mountPath: /c, mountToEnv: {envName: Z, configMapKey: z}}]",
		"topologyspreadconstraints": "constraints: [{maxSkew: 1, topologyKey: zone, labelSelector: {matchLabels: {a: b}}}]",
	}
)

// builtInRevision returns a revision with the built-in definitions that a component uses.
func builtInRevision(t *testing.T, spec common.ApplicationComponent) *v1beta1.ApplicationRevision {
	t.Helper()
	read := func(name string, into any) {
		data, err := definitions.Files.ReadFile("kubevela/" + name + ".yaml")
		if name == KnativeService {
			data, _ = definitions.Files.ReadFile(name + ".cue")
			data, err = convertDefinition(string(data))
		}
		if err == nil {
			err = yaml.Unmarshal(data, into)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	revision := &v1beta1.ApplicationRevision{}
	revision.Spec.Application.Name, revision.Spec.Application.Namespace = "shop", "default"
	revision.Spec.ComponentDefinitions, revision.Spec.TraitDefinitions = map[string]*v1beta1.ComponentDefinition{spec.Type: {}}, map[string]*v1beta1.TraitDefinition{}
	read(spec.Type, revision.Spec.ComponentDefinitions[spec.Type])
	for _, trait := range spec.Traits {
		revision.Spec.TraitDefinitions[trait.Type] = &v1beta1.TraitDefinition{}
		read(trait.Type, revision.Spec.TraitDefinitions[trait.Type])
	}
	return revision
}

// checkVariants compares variants of a component with plain renderings, and reports whether they came from an outline.
func checkVariants(t *testing.T, component string) (filled bool) {
	t.Helper()
	var variants *Variants
	// In the first variant all values differ. In the others they are all equal, and hard to quote.
	for count, text := range []string{"", "true", "a \"b\" \\(c) <d>\n\té"} {
		written := strings.ReplaceAll(component, "COUNT", fmt.Sprint(2-count))
		for i := 0; text == "" && strings.Contains(written, "TEXT"); i++ {
			written = strings.Replace(written, "TEXT", fmt.Sprint("text-", i), 1)
		}
		quoted, _ := json.Marshal(text)
		var spec common.ApplicationComponent
		if err := yaml.Unmarshal([]byte(strings.ReplaceAll(written, "TEXT", string(quoted))), &spec); err != nil {
			t.Fatal(err)
		}
		if variants == nil {
			variants = NewVariants(builtInRevision(t, spec))
		}
		variant, err := variants.Prepare(spec)
		if err != nil {
			t.Fatal(err)
		}
		got, err := variant.Render(t.Context(), fleet.Cluster{}, "")
		if err != nil {
			t.Fatal(err)
		}
		if count == 0 {
			continue
		}
		plain, err := variants.prepare(spec)
		if err != nil {
			t.Fatal(err)
		}
		want, err := plain.Render(t.Context(), fleet.Cluster{}, "")
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v: -plain +variant:\n%s", err, diff)
		}
		filled = variant.outline != nil && variant.outline.matches[viewpoint{}]
	}
	return filled
}

func TestOutlinesMatchPlainRenderings(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(copiedProperties)) {
		t.Run(name, func(t *testing.T) {
			if !checkVariants(t, fmt.Sprintf("{name: api, type: %s, properties: {%s}}", name, copyingComponents[name])) {
				t.Error("each variant was rendered")
			}
		})
	}
	for _, name := range slices.Sorted(maps.Keys(copiedTraitProperties)) {
		t.Run(name, func(t *testing.T) {
			if !checkVariants(t, fmt.Sprintf("{name: api, type: webservice, properties: {%s}, traits: [{type: %s, properties: {%s}}]}", podCopied, name, copyingTraits[name])) {
				t.Error("each variant was rendered")
			}
		})
	}
}

func TestTemplatesThatInspectValuesUseNoOutline(t *testing.T) {
	for name, component := range map[string]string{
		"HashOfProperties": "{name: api, type: webservice, properties: {image: TEXT, addRevisionLabel: true}}",
		"NameFromHash":     "{name: api, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: Secret}, {apiVersion: v1, kind: ConfigMap, data: {a: TEXT}}]}}",
		"UnlistedTrait":    "{name: api, type: webservice, properties: {image: a, args: [TEXT]}, traits: [{type: command, properties: {delArgs: ['true']}}]}",
	} {
		t.Run(name, func(t *testing.T) {
			if checkVariants(t, component) {
				t.Error("a variant was filled in")
			}
		})
	}
}
