package hub

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// A shop is a fleet whose Application is made of plain objects, and is edited part by
// part. It starts with a ConfigMap, a Deployment, a claim and a Job, and with a step
// for each of the sets NAME-staging and NAME-prod. Its rollout is that of the last step.
type shop struct {
	*fleetFixture
	annotations                 string
	components, policies, steps parts
	clusters                    map[string]client.Client
}

// parts are components, policies or steps.
type parts []string

var partName = regexp.MustCompile(`^\{name: ([\w-]+),`)

func nameOf(part string) string { return partName.FindStringSubmatch(part)[1] }

// put adds parts, or replaces those of the same names.
func (p *parts) put(added ...string) {
	for _, part := range added {
		if i := slices.IndexFunc(*p, func(had string) bool { return nameOf(had) == nameOf(part) }); i >= 0 {
			(*p)[i] = part
		} else {
			*p = append(*p, part)
		}
	}
}

func (p *parts) drop(names ...string) {
	*p = slices.DeleteFunc(*p, func(part string) bool { return slices.Contains(names, nameOf(part)) })
}

const (
	versionedSettings = `version: "VERSION", greeting: hello`
	rollsBack         = "rolloutStrategy: {onFailure: Rollback}"
	needsApproval     = "rolloutStrategy: {approveBefore: [NAME-prod]}"
)

// newShop puts member1 in staging, and takes the members of prod as a comma-separated list.
func newShop(t *testing.T, name, prod string) *shop { return parallel(t, name).openShop(prod) }

func (f fixture) openShop(prod string) *shop {
	f.Helper()
	clusters, err := controlledClusters()
	f.Must(err)
	f.deleteAtEnd(&v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: user.Namespace, Name: f.name}})
	f.ExplainFailure(f.name)
	f.defineSet("staging", "member1")
	f.defineSet("prod", prod)
	return &shop{
		fleetFixture: &fleetFixture{fixture: f}, clusters: clusters,
		components: parts{
			component("settings", configMap("settings", versionedSettings)), component("web", deployment("web", works)),
			component("data", claim("data")), component("setup", job("setup", works)),
		},
		policies: parts{topology("staging", "clusterSets: [NAME-staging], namespace: NAME"), topology("prod", "clusterSets: [NAME-prod], namespace: NAME")},
		steps:    parts{step("staging", ""), step("prod", "")},
	}
}

// oneStep has the step prod deploy to both sets.
func (s *shop) oneStep(properties string) {
	s.policies.drop("staging")
	s.policies.put(topology("prod", "clusterSets: [NAME-staging, NAME-prod], namespace: NAME"))
	s.steps = parts{step("prod", properties)}
}

// bothSteps gives the two steps the same properties.
func (s *shop) bothSteps(properties string) {
	s.steps.put(step("staging", properties), step("prod", properties))
}

// migrate has the next version run the Job migration-VERSION, and so wait or fail where that does.
func (s *shop) migrate(b behaviour) {
	s.components.put(component("migration", job("migration-VERSION", b)))
}

// neighbour returns another shop, with the same components in the same namespace.
func (s *shop) neighbour(suffix string) *shop {
	s.Helper()
	other := fixture{s.Test, s.name + suffix}.openShop("member2")
	other.components, other.policies = slices.Clone(s.components), nil
	for _, p := range s.policies {
		other.policies.put(s.fill(p))
	}
	return other
}

func (s *shop) parse(text string) *unstructured.Unstructured {
	s.Helper()
	object := &unstructured.Unstructured{}
	s.Must(yaml.Unmarshal([]byte(strings.NewReplacer("NAME", s.name, "VERSION", strconv.Itoa(s.version)).Replace(text)), object))
	return object
}

// apply makes the next version the Application's spec.
func (s *shop) apply() {
	s.Helper()
	s.version++
	app := s.parse(fmt.Sprintf(`{apiVersion: core.oam.dev/v1beta1, kind: Application,
  metadata: {name: NAME, namespace: %s, annotations: {app.oam.dev/reconcile-interval: 10s, %s}},
  spec: {components: %s, policies: %s, workflow: {steps: %s}}}`,
		user.Namespace, s.annotations, list(s.components...), list(s.policies...), list(s.steps...)))
	s.Must(s.User.Hub.Patch(s.Context(), app, client.Apply, client.FieldOwner("pipeline"), client.ForceOwnership))
}

// submit applies the next version, and waits until each step's rollout has that revision.
func (s *shop) submit() {
	s.Helper()
	s.apply()
	for _, part := range s.steps {
		if strings.Contains(part, "type: clusterset-deploy") {
			s.rollout = s.awaitRollout(nameOf(part))
		}
	}
}

func (s *shop) awaitRollout(step string) (name string) {
	s.Helper()
	s.Eventually(func() error {
		for _, r := range s.rollouts() {
			if name = r.Name; r.Spec.Step == step && r.Spec.Revision == s.revision(s.version) {
				return nil
			}
		}
		return fmt.Errorf("step %s has no rollout of %s", step, s.revision(s.version))
	})
	return name
}

func (s *shop) rollouts() []v1alpha1.ClusterSetRollout {
	s.Helper()
	var rollouts v1alpha1.ClusterSetRolloutList
	s.Must(s.User.Hub.List(s.Context(), &rollouts, client.InNamespace(user.Namespace), client.MatchingLabels{v1alpha1.LabelApplication: s.name}))
	return rollouts.Items
}

// ship submits the next version, and waits until it has completed.
func (s *shop) ship() {
	s.Helper()
	s.submit()
	s.shipped()
}

// shipApproved is ship for a version that needs the approval of prod.
func (s *shop) shipApproved() {
	s.Helper()
	s.submit()
	s.approve()
	s.shipped()
}

func (s *shop) approve() {
	s.Helper()
	s.runAction(v1alpha1.ActionApprove, "--set="+s.name+"-prod")
}

func (s *shop) shipped() {
	s.Helper()
	s.Running(s.name)
	s.outcome(s.version, v1alpha1.OutcomeCompleted)
}

// entry waits until a cluster has the state and reason in a step's rollout, with a message that contains every
// fragment.
func (s *shop) entry(step, cluster string, state v1alpha1.ClusterState, reason string, fragments ...string) v1alpha1.ClusterStatus {
	s.Helper()
	return s.ClusterStatus(s.name+"-"+step, cluster, state, reason, s.fillAll(fragments)...)
}

func (s *shop) departed(cluster string, fragments ...string) v1alpha1.ClusterStatus {
	s.Helper()
	return s.ClusterStatus(s.rollout, cluster, v1alpha1.ClusterComplete, v1alpha1.ReasonDeparted, s.fillAll(fragments)...)
}

// retained waits until the rollout of a step lists the given objects of a cluster as retained, and no others.
func (s *shop) retained(step, cluster string, objects ...string) []v1alpha1.RetainedObject {
	s.Helper()
	r := s.Rollout(s.name+"-"+step, func(r *v1alpha1.ClusterSetRollout) error {
		var got []string
		for _, o := range suite.Entry(r.Status, cluster).Retained {
			got = append(got, o.Kind+"/"+o.Name)
		}
		if diff := cmp.Diff(slices.Sorted(slices.Values(s.fillAll(objects))), slices.Sorted(slices.Values(got))); diff != "" {
			return fmt.Errorf("the retained objects of %s differ (-want +got):\n%s", cluster, diff)
		}
		return nil
	})
	return suite.Entry(r.Status, cluster).Retained
}

func (s *shop) expectComponent(c v1alpha1.ClusterStatus, name string, want v1alpha1.ComponentState) {
	s.Helper()
	if c.Components[name] != want {
		s.Errorf("want the component %s to be %s, got %+v", name, want, c)
	}
}

// remove deletes the Application, and waits until the hub has nothing of it.
func (s *shop) remove() {
	s.Helper()
	s.Must(s.User.Hub.Delete(s.Context(), &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: user.Namespace, Name: s.name}}))
	s.awaitRemoved()
}

func (s *shop) awaitRemoved() {
	s.Helper()
	s.Eventually(func() error { return s.Absent(s.User.Hub, user.Namespace, s.name, &v1beta1.Application{}) })
	for cluster := range s.clusters {
		s.Must(s.inventoryAbsent(cluster))
	}
	s.awaitRolloutsOf()
	s.Eventually(func() error { return s.Absent(s.User.Hub, s.record().Namespace, s.record().Name, s.record()) })
}

// define makes a ComponentDefinition or a TraitDefinition, with more fields in its spec.
func (s *shop) define(kind, name, fields, template string) {
	s.Helper()
	s.Apply(s.fill(fmt.Sprintf(`{apiVersion: core.oam.dev/v1beta1, kind: %s, metadata: {name: %s, namespace: vela-system},
  spec: {schematic: {cue: {template: %q}}, %s}}`, kind, name, template, fields)))
	s.awaitDefinition(kind, s.fill(name))
}

// awaitNextCheck waits until Flotilla has checked a cluster again. It changes one of the objects there, and waits for the
// repair.
func (s *shop) awaitNextCheck(cluster, object string) {
	s.Helper()
	s.change(cluster, object, `{"metadata": {"labels": {"app.oam.dev/resourceType": "spoilt"}}}`)
	s.Eventually(func() error {
		if s.get(cluster, object).GetLabels()["app.oam.dev/resourceType"] == "spoilt" {
			return fmt.Errorf("%s has not been repaired on %s", object, cluster)
		}
		return nil
	})
}

func skipped(step string) string { return with(step, `if: "false"`) }

// liveObjects are in a second namespace.
var liveObjects = []string{"Deployment/NAME-live/web", "ConfigMap/NAME-live/settings"}
