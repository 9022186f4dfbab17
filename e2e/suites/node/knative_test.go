package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

func TestKnativeService(t *testing.T) {
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "install Knative on the hub", fixture.knativeOnHub)
	for name, test := range map[string]func(knativeFixture){
		"the example scales to zero and back":                 knativeFixture.scaleToZero,
		"settings and traits reach the program":               knativeFixture.settingsAndTraits,
		"traffic is split and tagged":                         knativeFixture.splitTraffic,
		"the status tells causes apart":                       knativeFixture.distinguishCauses,
		"only a change to the pod makes a revision":           knativeFixture.overrideAndRollBack,
		"a named revision is renamed for a setting":           knativeFixture.changeSettingOfNamedRevision,
		"it starts under a quota":                             knativeFixture.startUnderQuota,
		"a trait that would do nothing is refused with a fix": knativeFixture.refuseTraits,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.Limit = 5 * time.Minute // Without Flotilla, Knative may take ten minutes to report a crash.
			test(knativeFixture{f})
		})
	}
}

// A knativeFixture works with Services on the hub.
type knativeFixture struct{ fixture }

// application returns an Application with the given spec, which is deleted when the test ends.
func (f knativeFixture) application(name, spec string) string {
	f.deleteAtEnd("application.core.oam.dev/" + name)
	f.ExplainFailure(name)
	return fmt.Sprintf("apiVersion: core.oam.dev/v1beta1\nkind: Application\nmetadata: {name: %s, namespace: default}\nspec:%s", name, spec)
}

func (f knativeFixture) deleteAtEnd(args ...string) {
	f.Cleanup(func() {
		_, err := f.User.Run(context.WithoutCancel(f.Context()), "kubectl", append([]string{"delete", "--ignore-not-found"}, args...)...)
		f.Must(err)
	})
}

func (f knativeFixture) onHub(name string) user.KnativeService {
	f.Helper()
	service, err := f.User.KnativeService(f.Context(), fleet.Hub, name)
	f.Must(err)
	return service
}

func (f knativeFixture) pods(service string) []corev1.Pod {
	f.Helper()
	var pods corev1.PodList
	f.Must(f.User.Hub.List(f.Context(), &pods, client.MatchingLabels{"serving.knative.dev/service": service}))
	return slices.DeleteFunc(pods.Items, func(p corev1.Pod) bool { return p.DeletionTimestamp != nil })
}

func (f knativeFixture) expectRevisions(service string, want int) {
	f.Helper()
	names := strings.Fields(f.Do("kubectl", "get", "revisions.serving.knative.dev", "--selector=serving.knative.dev/service="+service, "--output=name"))
	if len(names) != want {
		f.Errorf("%s has the revisions %v, want %d", service, names, want)
	}
}

// expectPage waits for an answer at a path, under a traffic tag unless that is empty.
func (f knativeFixture) expectPage(service, tag, path, want string) {
	f.Helper()
	f.Eventually(func() error {
		got, err := f.User.Fetch(f.Context(), fleet.Hub, service, tag, path)
		if err == nil && got != want {
			return fmt.Errorf("%s answers %q at %s, want %q", service, got, path, want)
		}
		return err
	})
}

// awaitComponentMessage waits until the status message of a component contains every fragment.
func (f knativeFixture) awaitComponentMessage(application, component string, fragments ...string) {
	f.Helper()
	f.Eventually(func() error {
		app, err := f.User.Application(f.Context(), application)
		i := slices.IndexFunc(app.Status.Services, func(s common.ApplicationComponentStatus) bool { return s.Name == component })
		if err != nil || i < 0 {
			return errors.Join(err, fmt.Errorf("%s has no status: %s", component, user.Describe(app)))
		}
		return suite.Contains(app.Status.Services[i].Message, fragments...)
	})
}

func (f knativeFixture) scaleToZero() {
	const name = "greeter"
	f.deleteAtEnd("application.core.oam.dev/" + name)
	f.Do("vela", "up", "-f", "examples/knative.yaml")
	f.Running(name)
	f.AwaitStatusContains(name, "ready at http://greeter.default.hub.internal")
	f.expectPage(name, "", "/", "hello")

	f.Eventually(func() error {
		if pods := f.pods(name); len(pods) > 0 {
			return fmt.Errorf("the idle service has the pod %s", pods[0].Name)
		}
		return nil
	})
	f.Must(suite.Contains(f.Status(name), "Healthy: ✅"))
	if answer, err := f.User.Call(f.Context(), fleet.Hub, name); err != nil || answer != "hello" {
		f.Errorf("the first call after scaling to zero got %q, %v", answer, err)
	}
}

func (f knativeFixture) settingsAndTraits() {
	const name = "settings"
	f.deleteAtEnd("secret,configmap", name)
	f.Do("kubectl", "create", "secret", "generic", name, "--from-literal=password=sesame")
	f.Do("kubectl", "create", "configmap", name, "--from-literal=colour=teal", "--from-literal=openapi.yaml=openapi: 3.1.0")
	f.Up(f.application(name, `
  components:
    - name: settings
      type: webservice
      properties:
        image: registry.example.com/storefront:1.0
        port: 8081
        framework: gin
        healthPath: /
        environment:
          PLAIN: text
          PASSWORD: {secretKeyRef: {name: settings, key: password}}
          COLOUR: {configMapKeyRef: {name: settings, key: colour}}
        envFrom: [{secretRef: {name: settings}, prefix: ALL_}]
        openApiConfigMap: settings
        enableGraphQLFederation: true
        autoscaling: {minScale: 1}
        securityContext: {readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
      traits:
        - {type: env, properties: {env: {ADDED: by a trait}}}
        - {type: labels, properties: {team: shop}}
        - {type: resource, properties: {cpu: 60m, memory: 48Mi}}
  policies: [{name: hub, type: topology, properties: {clusters: [local]}}]
  workflow: {steps: [{name: ship, type: deploy, properties: {policies: [hub]}}]}`))
	f.Running(name)
	for path, want := range map[string]string{
		"/env/PORT": "8081", "/env/PLAIN": "text", "/env/PASSWORD": "sesame", "/env/COLOUR": "teal", "/env/ALL_password": "sesame",
		"/env/ADDED": "by a trait", "/etc/openapi/openapi.yaml": "openapi: 3.1.0",
	} {
		f.expectPage(name, "", path, want)
	}
	pod := f.pods(name)[0]
	if pod.Labels["team"] != "shop" || pod.Labels["graphql.federation/enabled"] != "true" {
		f.Errorf("the pod has the labels %v", pod.Labels)
	}
	if memory := pod.Spec.Containers[0].Resources.Limits.Memory().String(); memory != "48Mi" {
		f.Errorf("the container may use %s, want the trait's 48Mi", memory)
	}
}

func (f knativeFixture) splitTraffic() {
	const name = "split"
	app := f.application(name, `
  components:
    - name: split
      type: knative-service
      properties:
        image: registry.example.com/storefront:1.0
        environment: {GREETING: %s}
        traffic: [%s]`)
	f.Up(fmt.Sprintf(app, "one", ""))
	f.Running(name)
	f.Up(fmt.Sprintf(app, "two", "{revisionName: split-00001, percent: 50, tag: old}, {percent: 50, tag: new}"))
	f.Running(name)
	f.awaitComponentMessage(name, name, "ready at http://split.", "old at http://old-split.", "new at http://new-split.")
	f.expectPage(name, "old", "/", "one")
	f.expectPage(name, "new", "/", "two")
	f.expectPage(name, "", "/", "one")
	f.expectPage(name, "", "/", "two")

	f.Up(fmt.Sprintf(app, "two", "{revisionName: split-00001, percent: 100}, {tag: next}"))
	f.Running(name)
	f.expectPage(name, "next", "/", "two")
	answers := sets.New[string]()
	for range 20 {
		answer, err := f.User.Call(f.Context(), fleet.Hub, name)
		f.Must(err)
		answers.Insert(answer)
	}
	if !answers.Equal(sets.New("one")) {
		f.Errorf("with all traffic on the first revision, the answers are %v", sets.List(answers))
	}
	f.expectRevisions(name, 2)
}

func (f knativeFixture) distinguishCauses() {
	const name = "causes"
	f.Up(f.application(name, `
  components:
    - name: unready
      type: knative-service
      properties: {image: registry.example.com/storefront:1.0, probes: {readiness: {httpGet: {path: /etc/absent}, periodSeconds: 5}}}
    - {name: crashing, type: knative-service, properties: {image: registry.example.com/storefront:crashes}}
    - {name: imageless, type: knative-service, properties: {image: registry.example.com/storefront:absent}}
    - name: unrouted
      type: knative-service
      properties: {image: registry.example.com/storefront:1.0, annotations: {networking.knative.dev/ingress-class: absent}}`))
	f.awaitComponentMessage(name, "imageless", "image missing: ", "storefront:absent")
	f.awaitComponentMessage(name, "crashing", "crashed: ", "the shelves have collapsed")
	f.awaitComponentMessage(name, "unrouted", "no ingress yet: ")
	f.awaitComponentMessage(name, "unready", "waiting for revision unready-00001 to start")
	f.Eventually(func() error { // Knative may notice a crash by itself, so a reported crash does not prove that Flotilla prompted it.
		return suite.Contains(f.Do("kubectl", "get", "deployment", "unready-00001-deployment", "--output=jsonpath={.metadata.annotations}"), "flotilla.oam.dev/nudged-at")
	})
}

func (f knativeFixture) overrideAndRollBack() {
	const name, creator = "steady", "serving.knative.dev/creator"
	app := f.application(name, `
  components:
    - {name: steady, type: webservice, properties: {image: registry.example.com/storefront:1.0, environment: {GREETING: first}}}
  policies:
    - {name: hub, type: topology, properties: {clusters: [local]}}
    - name: changes
      type: clusterset-override
      properties: {clusterSetOverrides: [{clusterSelector: {}, manifestOverrides: [{override: %s}]}]}
  workflow: {steps: [{name: ship, type: clusterset-deploy, properties: {policies: [hub, changes]}}]}`)
	deploy := func(override string) user.KnativeService {
		f.Helper()
		f.Up(fmt.Sprintf(app, override))
		f.Running(name)
		return f.onHub(name)
	}
	first := deploy("{metadataOverride: {labels: {round: one}}}")
	f.AwaitStatusContains(name, "local at "+first.Status.URL)
	f.Rollout(name+"-ship", func(r *v1alpha1.ClusterSetRollout) error {
		return suite.Contains(suite.Entry(r.Status, fleet.Hub).URLs[name], "http://steady.default.hub.internal")
	})

	if again := deploy("{metadataOverride: {labels: {round: two}}}"); again.Labels["round"] != "two" || again.Generation != first.Generation {
		f.Errorf("applied again, it has the labels %v and generation %d, want round two and %d", again.Labels, again.Generation, first.Generation)
	}
	f.expectRevisions(name, 1)

	// If the revision has a fixed name, Knative refuses anything that it considers a change.
	const named = "mergePatch: {spec: {template: {metadata: {name: steady-blue}, spec: {containers: [{env: [{name: GREETING, value: blue}]}]}}}}"
	deploy("{" + named + "}")
	f.expectPage(name, "", "/", "blue")
	if again := deploy("{" + named + ", metadataOverride: {labels: {round: three}}}"); again.Labels["round"] != "three" {
		f.Errorf("applied again, it has the labels %v, want round three", again.Labels)
	}
	f.expectRevisions(name, 2)

	deploy("{replaceManifest: {spec: {template: {spec: {containers: [{image: registry.example.com/storefront:1.0, env: [{name: GREETING, value: whole}]}]}}}}}")
	f.expectPage(name, "", "/", "whole")
	f.Do("flotilla", "rollback", name)
	f.ClusterStatus(name+"-ship", fleet.Hub, v1alpha1.ClusterComplete, v1alpha1.ReasonRolledBack)
	f.expectPage(name, "", "/", "blue")
	f.expectRevisions(name, 3)
	if last := f.onHub(name); last.UID != first.UID || last.Annotations[creator] == "" || last.Annotations[creator] != first.Annotations[creator] {
		f.Errorf("it ends as %s by %q, and began as %s by %q", last.UID, last.Annotations[creator], first.UID, first.Annotations[creator])
	}
}

func (f knativeFixture) startUnderQuota() {
	const name = "rationed"
	f.deleteAtEnd("namespace/"+name, "--wait=false")
	f.Do("kubectl", "create", "namespace", name)
	f.Do("kubectl", "create", "quota", name, "--namespace="+name, "--hard=requests.cpu=1,requests.memory=1Gi,limits.cpu=2,limits.memory=2Gi")
	f.Eventually(func() error { // The quota applies only after its usage has been calculated.
		return suite.Contains(f.Do("kubectl", "get", "quota", name, "--namespace="+name, "--output=jsonpath={.status.used}"), "limits.cpu")
	})
	f.Up(f.application(name, `
  components:
    - {name: sized, type: knative-service, properties: {image: registry.example.com/storefront:1.0, language: go}}
    - name: half-sized # The trait does not reach queue-proxy.
      type: knative-service
      properties: {image: registry.example.com/storefront:1.0}
      traits: [{type: resource, properties: {cpu: 50m, memory: 64Mi}}]
  policies: [{name: where, type: topology, properties: {clusters: [local], namespace: rationed}}]`))
	f.awaitComponentMessage(name, "sized", "ready at http://sized.rationed.")
	f.awaitComponentMessage(name, "half-sized", "refused by a quota: set resources", "queue-proxy")
}

func (f knativeFixture) refuseTraits() {
	for _, kind := range []string{"knative-service", "webservice"} {
		component := "\n  components: [{name: scaled, type: " + kind + ", properties: {image: registry.example.com/storefront:1.0}, traits: [%s]}]"
		const scaler, fix = "{type: scaler, properties: {replicas: 2}}", "set autoscaling.minScale"
		f.Refused(f.application("scaled", fmt.Sprintf(component, scaler)), "trait scaler", fix)
		f.Refused(f.application("scaled", fmt.Sprintf(component, "")+`
  policies:
    - {name: hub, type: topology, properties: {clusters: [local]}}
    - {name: more, type: override, properties: {components: [{name: scaled, traits: [`+scaler+`]}]}}
  workflow: {steps: [{name: ship, type: deploy, properties: {policies: [hub, more]}}]}`), "trait scaler", fix)
	}
}

func (f knativeFixture) changeSettingOfNamedRevision() {
	const name = "christened"
	app := f.application(name, `
  components:
    - {name: christened-settings, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: christened}, data: {GREETING: %s}}]}}
    - {name: christened, type: knative-service, properties: {image: registry.example.com/storefront:1.0, envFrom: [{configMapRef: {name: christened}}]}}
  policies:
    - {name: hub, type: topology, properties: {clusters: [local]}}
    - name: changes
      type: clusterset-override
      properties:
        clusterSetOverrides:
          - clusterSelector: {}
            manifestOverrides: [{resourceIdentifier: {kind: Service}, override: {mergePatch: {spec: {template: {metadata: {name: christened-%s}}}}}}]
  workflow: {steps: [{name: ship, type: clusterset-deploy, properties: {policies: [hub, changes]}}]}`)
	f.Up(fmt.Sprintf(app, "first", "blue"))
	f.Running(name)

	f.Up(fmt.Sprintf(app, "second", "blue"))
	f.Fails(name, "cannot restart while its revision is named christened-blue")
	f.Must(suite.Contains(f.Do("kubectl", "get", "configmap", name, "--output=jsonpath={.data.GREETING}"), "first"))

	f.Up(fmt.Sprintf(app, "second", "green"))
	f.Running(name)
	f.expectPage(name, "", "/", "second")
}
