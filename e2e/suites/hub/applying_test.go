package hub

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
)

func encoded(value string) string { return base64.StdEncoding.EncodeToString([]byte(value)) }

func TestDroppedFieldsAreRemovedAndThoseOfOthersStay(t *testing.T) {
	const login = "Secret/login"
	s := newShop(t, "fields", "member2")
	s.components.put(
		component("settings", withMetadata(configMap("settings", versionedSettings+", old: key"), "labels: {old: label}")),
		component("web", s.Edit(deployment("web", works), "name: main,", "name: main, env: [{name: OLD, value: variable}],")),
		component("login", secret("login", "user: shop, old: password")))
	s.ship()
	s.expectField("member2", login, "data.old", encoded("password"))
	s.change("member2", theSettings, `{"metadata": {"labels": {"theirs": "label"}}, "data": {"theirs": "key"}}`)
	before := s.snapshot(firstTwo, theSettings, theDeployment, login)

	s.components.put(
		component("settings", configMap("settings", versionedSettings)),
		component("web", deployment("web", works)),
		component("login", secret("login", "user: shop")))
	s.ship()
	s.expectField("member2", theSettings, "data", "map[greeting:hello theirs:key version:2]")
	s.expectField("member2", theSettings, "metadata.labels.old", unset)
	s.expectField("member2", theSettings, "metadata.labels.theirs", "label")
	s.expectField("member2", theDeployment, "spec.template.spec.containers[0].env", unset)
	s.expectField("member2", login, "data", "map[user:"+encoded("shop")+"]")
	before.expectKept()
}

func TestAnAutoscalersReplicasStayAndAPersonsDoNot(t *testing.T) {
	s := newShop(t, "scaled", "member2")
	s.ship()

	s.Do("kubectl", "--context=member1", "--namespace=scaled", "patch", "deployment/web", "--subresource=scale",
		"--field-manager=autoscaler", "--type=merge", `--patch={"spec": {"replicas": 5}}`)
	s.Do("kubectl", "--context=member2", "--namespace=scaled", "scale", "deployment/web", "--replicas=3")
	s.expectRepairedTo(1, "member1")
	s.awaitField("member2", theDeployment, "spec.replicas", "1")
	s.expectField("member1", theDeployment, "spec.replicas", "5")

	s.ship()
	s.expectField("member1", theDeployment, "spec.template.metadata.labels.version", "2")
	s.expectField("member1", theDeployment, "spec.replicas", "5")
}

func TestKindsAndNamespacesGoBeforeTheirObjects(t *testing.T) {
	s := newShop(t, "foundations", "member2")
	// No topology sets the namespace, so only the Application's own Namespace object can create it.
	s.policies = parts{topology("staging", "clusterSets: [NAME-staging]"), topology("prod", "clusterSets: [NAME-prod]")}
	s.components = parts{
		component("objects", widget, withMetadata(configMap("settings", versionedSettings), "namespace: NAME"), withMetadata(claim("data"), "namespace: NAME")),
		component("foundations", widgetKind, namespace("NAME")),
	}
	s.ship()
	for _, cluster := range firstTwo {
		s.expectField(cluster, theWidget, "spec.colour", "blue")
		s.expectField(cluster, "Namespace/NAME", ownerLabel, "NAME")
	}
	s.expectVersion(1, firstTwo...)

	s.remove()
	s.Must(s.missing(firstTwo, theSettings, theClaim, theWidgetKind, "Namespace/NAME"))
}

func TestTraitStagesApplyToEveryRevision(t *testing.T) {
	const announcement, podVersion = "ConfigMap/announcement", "spec.template.metadata.labels.version"
	s := newShop(t, "staged", "member2")
	s.define(v1beta1.TraitDefinitionKind, "NAME-before", "stage: PreDispatch", `
parameter: version: string
outputs: migration: {
	apiVersion: "batch/v1", kind: "Job", metadata: name: "migration-" + parameter.version
	spec: template: spec: {restartPolicy: "Never", containers: [{name: "main", image: "`+string(waits.on("member2"))+`"}]}
}`)
	s.define(v1beta1.TraitDefinitionKind, "NAME-after", "stage: PostDispatch", `
parameter: version: string
outputs: announcement: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "announcement", data: version: parameter.version}`)
	s.components.put(with(component("web", deployment("web", waits.on("member2"))),
		`traits: [{type: NAME-after, properties: {version: "VERSION"}}, {type: NAME-before, properties: {version: "VERSION"}}]`))
	expectHeldBack := func(object, path string) {
		t.Helper()
		if s.version == 1 {
			s.Must(s.missing(only("member2"), object))
		} else {
			s.expectField("member2", object, path, "1")
		}
	}

	for range 2 {
		s.submit()
		version := strconv.Itoa(s.version)
		s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "Job NAME/migration-"+version+": it has not completed yet")
		expectHeldBack(theDeployment, podVersion)

		s.endJob("member2", "migration-"+version, batchv1.JobComplete)
		s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "Deployment NAME/web: 0 of 1 pods are available")
		s.expectField("member2", theDeployment, podVersion, version)
		expectHeldBack(announcement, "data.version")

		s.Must(s.readyDeployments("member2"))
		s.shipped()
		s.expectField("member2", announcement, "data.version", version)
	}
}

func TestDriftIsRepairedAndReported(t *testing.T) {
	s := newShop(t, "drifting", "member2")
	s.ship()
	s.steps.put(step("prod", needsApproval))
	s.submit()
	s.waiting("member2", v1alpha1.ReasonAwaitingApproval, 1)
	before := s.snapshot(firstTwo, theSettings)

	for _, cluster := range firstTwo {
		s.change(cluster, theSettings, `{"data": {"greeting": "spoilt", "version": "0"}}`)
	}
	s.delete("member2", theDeployment)
	repaired := []string{"ConfigMap drifting/settings", "data.greeting", "data.version", "changed by " + colleague}
	s.event(corev1.EventTypeWarning, v1alpha1.ReasonDriftRepaired, append(repaired, "member2")...)
	s.event(corev1.EventTypeWarning, v1alpha1.ReasonDriftRepaired, "member2", "Deployment drifting/web had been deleted, and was created again")
	s.expectField("member2", theSettings, "data", "map[greeting:hello version:1]")
	s.expectField("member2", theDeployment, "spec.template.metadata.labels.version", "1")
	s.waiting("member2", v1alpha1.ReasonAwaitingApproval, 1)

	s.rollout = "drifting-staging"
	s.event(corev1.EventTypeWarning, v1alpha1.ReasonDriftRepaired, append(repaired, "member1")...)
	s.expectField("member1", theSettings, "data", "map[greeting:hello version:2]")
	before.expectKept()
}

func TestNoSecretValueIsInAnInventoryStatusOrEvent(t *testing.T) {
	const password, token, drifted = "correct-horse-battery", "token-of-the-shop", "what-a-colleague-set"
	s := newShop(t, "discreet", "member2")
	s.components.put(component("login", with(secret("login", "password: "+password), "data: {token: "+encoded(token)+"}")))
	s.ship()
	s.change("member2", "Secret/login", `{"stringData": {"password": "`+drifted+`"}}`)
	s.event(corev1.EventTypeWarning, v1alpha1.ReasonDriftRepaired, "Secret discreet/login", "data.password")
	s.expectField("member2", "Secret/login", "data", fmt.Sprintf("map[password:%s token:%s]", encoded(password), encoded(token)))

	inventory, err := s.Inventory(s.name, "member2")
	s.Must(err)
	readable := []any{inventory, s.rollouts(), s.Do("kubectl", "get", "events", "--field-selector=involvedObject.name="+s.rollout, "--output=json")}
	for _, c := range inventory.Spec.Components {
		content, err := delivery.Decode(c, nil)
		s.Must(err)
		for _, o := range content.Objects {
			readable = append(readable, o.Manifest, string(o.Sealed))
		}
	}
	text, err := json.Marshal(readable)
	s.Must(err)
	if !strings.Contains(string(text), `"greeting":"hello"`) {
		t.Fatalf("the manifests of the inventory are not in:\n%s", text)
	}
	for _, value := range []string{password, token, drifted} {
		if strings.Contains(string(text), value) || strings.Contains(string(text), encoded(value)) {
			t.Errorf("the value %q can be read in:\n%s", value, text)
		}
	}
}

func TestAWorkloadSwitchesFromTheDefaultStrategyAndBack(t *testing.T) {
	s := newShop(t, "recreates", "member2")
	s.ship()
	before := s.snapshot(firstTwo, theDeployment)
	s.policies.put(overrides("NAME-prod", "{resourceIdentifier: {kind: Deployment}, override: {mergePatch: {spec: {strategy: {type: Recreate}}}}}"))
	s.steps.put(step("prod", "", "overrides"))
	s.ship()
	s.expectField("member2", theDeployment, "spec.strategy", "map[type:Recreate]")
	s.change("member2", theDeployment, `{"spec": {"strategy": {"type": "RollingUpdate"}}}`)
	s.awaitField("member2", theDeployment, "spec.strategy", "map[type:Recreate]")

	s.policies.drop("overrides")
	s.steps.put(step("prod", ""))
	s.ship()
	s.expectField("member2", theDeployment, "spec.strategy.type", "RollingUpdate")
	before.expectKept()
}
