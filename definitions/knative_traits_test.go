package definitions_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/oam-dev/kubevela/pkg/appfile"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

// workingTraits have properties, and what those must lead to.
var workingTraits = map[string]struct{ properties, path, want string }{
	"affinity":           {"tolerations: [{key: gpu, operator: Exists}]", "pod tolerations", "[{key: gpu, operator: Exists}]"},
	"annotations":        {"note: a", "revision annotations note", "a"},
	"command":            {"args: [fast]", "container args", "[fast]"},
	"configmap":          {"volumes: [{name: c, mountPath: /c}]", "pod volumes 1 configMap", "{name: c}"},
	"container-image":    {"image: other", "container image", "other"},
	"env":                {"env: {B: b}", "container env", "[{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}, {name: B, value: b}]"},
	"hostalias":          {"hostAliases: [{ip: 127.0.0.1, hostnames: [db]}]", "pod hostAliases 0 hostnames", "[db]"},
	"init-container":     {"name: init, image: init, mountName: m, appMountPath: /m, initMountPath: /m", "pod initContainers 0 image", "init"},
	"json-merge-patch":   {"spec: {template: {spec: {timeoutSeconds: 9}}}", "pod timeoutSeconds", "9"},
	"json-patch":         {"operations: [{op: add, path: /spec/template/spec/timeoutSeconds, value: 9}]", "pod timeoutSeconds", "9"},
	"labels":             {"team: a", "revision labels team", "a"},
	"node-affinity":      {"tolerations: {gpu: any}", "pod tolerations 0 key", "gpu"},
	"podsecuritycontext": {"fsGroup: 7", "pod securityContext fsGroup", "7"},
	"pvc": {"claimName: c, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumesToMount: [{name: v, mountPath: /v}]",
		"pod volumes 1 persistentVolumeClaim", "{claimName: c}"},
	"resource":        {"cpu: 2, memory: 3Gi", "container resources", "{requests: {cpu: 2, memory: 3Gi}, limits: {cpu: 2, memory: 3Gi}}"},
	"securitycontext": {"runAsUser: 7", "container securityContext runAsUser", "7"},
	"service-account": {"name: sa", "pod serviceAccountName", "sa"},
	"service-binding": {"envMappings: {B: {secret: s}}", "container env 1", "{name: B, valueFrom: {secretKeyRef: {name: s, key: B}}}"},
	"sidecar":         {"name: side, image: side", "pod containers 1", "{name: side, image: side}"},
	"startup-probe":   {"tcpSocket: {port: 8080}, failureThreshold: 9", "container startupProbe failureThreshold", "9"},
	"storage": {"secret: [{name: s, mountPath: /s, mountToEnv: {envName: B, secretKey: k}}]", "container env",
		"[{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}, {name: B, valueFrom: {secretKeyRef: {name: s, key: k}}}]"},
	"topologyspreadconstraints": {"constraints: [{maxSkew: 1, topologyKey: zone, labelSelector: {matchLabels: {a: b}}}]", "pod topologySpreadConstraints 0 topologyKey", "zone"},
}

// refusedTraits have the parameter to use instead.
var refusedTraits = map[string]string{
	"scaler": "autoscaling.minScale", "cpuscaler": "autoscaling", "hpa": "autoscaling",
	"expose": "port", "gateway": "port", "ingress": "port", "ingress-1-20": "port", "pure-ingress": "port", "container-ports": "port",
	"k8s-update-strategy": "traffic", "lifecycle": "command", "nocalhost": "image", "volumes": "volumes",
}

func TestEveryBuiltInTraitWorksOrIsRefused(t *testing.T) {
	const crowded = `language: go, version: v1, openApiConfigMap: api, environment: {A: {secretKeyRef: {name: s, key: k}}},
		securityContext: {runAsGroup: 7, capabilities: {drop: [ALL]}}`
	for name := range sourcetest.Revision(t, "components: []").Spec.TraitDefinitions {
		if strings.HasPrefix(name, "flotilla-") {
			continue
		}
		t.Run(name, func(t *testing.T) {
			if fix, refused := refusedTraits[name]; refused {
				spec, want := web("", "{type: "+name+"}"), "; set "+fix
				_, err := preview(t, spec)
				for who, err := range map[string]error{"Flotilla": err, "KubeVela": validateAsKubeVela(t, spec)} {
					if err == nil || !strings.Contains(err.Error(), "trait "+name) || !strings.Contains(err.Error(), want) {
						t.Errorf("%s says %v, want %q", who, err, want)
					}
				}
				return
			}
			tc, known := workingTraits[name]
			if !known {
				t.Fatal("nobody has checked this trait")
			}
			object := service(t, web(oneLine(crowded), fmt.Sprintf("{type: %s, properties: {%s}}", name, tc.properties)))
			expect(t, object, fields{tc.path: tc.want})
			(&knative{T: t, features: chartFeatures(t)}).settle(object)
		})
	}
}

// validateAsKubeVela does what vela-core's webhook does, whatever the workflow.
func validateAsKubeVela(t *testing.T, spec string) error {
	revision := sourcetest.Revision(t, spec)
	parser, app := appfile.NewApplicationParser(fake.NewClientBuilder().Build()), revision.Spec.Application
	component, err := parser.ParseComponentFromRevision(app.Spec.Components[0], revision)
	must(t, err)
	return parser.ValidateCUESchematicAppfile(&appfile.Appfile{
		Name: app.Name, Namespace: app.Namespace, Context: t.Context(), Components: app.Spec.Components, ParsedComponents: []*appfile.Component{component},
	})
}

func TestATraitIsRefusedWhereverItComesFrom(t *testing.T) {
	const added = "\npolicies: [{name: more, type: override, properties: {components: [{name: web, traits: [{type: hpa}]}]}}]"
	for spec, want := range map[string]string{
		web("") + added: "trait hpa does not work on a Knative Service; set autoscaling",
		web("", "{type: annotations, properties: {autoscaling.knative.dev/min-scale: '1'}}"): "set autoscaling or annotations instead",
	} {
		if _, err := preview(t, spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", spec, err, want)
		}
	}
}

func TestAGatewayToAnExistingServiceWorks(t *testing.T) {
	spec := web("", "{type: gateway, properties: {existingServiceName: proxy, domain: shop.example.com, http: {/: 80}}}")
	must(t, validateAsKubeVela(t, spec))
	expect(t, service(t, spec), fields{"container image": "web:1"})
}
