package admission

import (
	"errors"
	"strings"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	joinStep   = "{name: make, type: join-cluster, properties: {components: [prod]}}"
	applyStep  = "{name: make, type: apply-component, properties: {component: prod}}"
	deployStep = "{name: make, type: deploy, properties: {policies: [where]}}"
	otherStep  = "{name: wait, type: suspend}"
)

func parse[T any](text string) *T {
	var value T
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		panic(err)
	}
	return &value
}

// platform returns an Application with the vCluster prod.
func platform(properties, steps string) *v1beta1.Application {
	return parse[v1beta1.Application](`{metadata: {namespace: team, name: platform}, spec: {
  components: [{name: prod, type: vcluster, properties: {` + properties + `}}],
  policies: [{name: only-web, type: override, properties: {selector: [web]}}], workflow: {steps: [` + steps + `]}}}`)
}

func prod(spec string) *v1alpha1.VClusterEnvironment {
	return parse[v1alpha1.VClusterEnvironment](`{metadata: {name: prod, uid: mine, labels: {app.oam.dev/namespace: team, app.oam.dev/name: platform}}, spec: {` + spec + `}}`)
}

func userOfProd(namespace, name string) *v1beta1.Application {
	app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	app.Status.AppliedResources = []common.ClusterObjectReference{{Cluster: "prod"}}
	return app
}

func namespaceNamed(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func deleting[T client.Object](object T) T {
	object.SetFinalizers([]string{"example.com/held"})
	object.SetDeletionTimestamp(new(metav1.Now()))
	return object
}

func guardWith(objects ...client.Object) guard {
	return guard{hub: fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(objects...).Build(), vclusters: true}
}

// expectRefusal expects a refusal whose message contains want, or no error if want is empty.
func expectRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if want == "" && err != nil || want != "" && (!errors.As(err, new(refusal)) || !strings.Contains(err.Error(), want)) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestEditsOfSteps(t *testing.T) {
	const unapplied, skipped = "no join-cluster, apply-component or deploy step", "an if could skip"
	when := func(condition, step string) string { return strings.Replace(step, "{", "{if: '"+condition+"', ", 1) }
	for name, c := range map[string]struct{ before, after, want string }{
		"JoinSkipped":          {joinStep, when("false", joinStep), skipped},
		"GroupSkipped":         {joinStep, when("false", "{name: all, type: step-group, subSteps: ["+joinStep+"]}"), skipped},
		"ConditionChanged":     {when("a", joinStep), when("b", joinStep), skipped},
		"JoinRemoved":          {joinStep, otherStep, unapplied},
		"ApplyRemoved":         {applyStep, otherStep, unapplied},
		"DeployRemoved":        {deployStep, otherStep, unapplied},
		"ToClusterSetDeploy":   {deployStep, strings.Replace(deployStep, "deploy", "clusterset-deploy", 1), unapplied},
		"LeftOutOfASelector":   {deployStep, strings.Replace(deployStep, "where", "where, only-web", 1), unapplied},
		"SelectorWithNoSteps":  {joinStep, "", unapplied},
		"DeployToJoin":         {deployStep, joinStep, ""},
		"JoinToApply":          {joinStep, applyStep, ""},
		"Grouped":              {joinStep, "{name: all, type: step-group, subSteps: [" + joinStep + "]}", ""},
		"Always":               {joinStep, when("always", joinStep), ""},
		"ConditionKept":        {when("a", joinStep), when("a", joinStep) + "," + otherStep, ""},
		"ConditionRemoved":     {when("a", joinStep), joinStep, ""},
		"NamedByAnInput":       {joinStep, "{name: make, type: join-cluster, inputs: [{from: x, parameterKey: components}]}", ""},
		"AppliedByAnotherType": {"{name: make, type: own}", "{name: renamed, type: own}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			expectRefusal(t, guardWith(prod("")).applicationUpdate(t.Context(), platform("", c.before), platform("", c.after)), c.want)
		})
	}
	t.Run("FirstWorkflow", func(t *testing.T) {
		before := platform("", "")
		before.Spec.Policies = nil
		expectRefusal(t, guardWith(prod("")).applicationUpdate(t.Context(), before, platform("", otherStep)), unapplied)
	})
}

func TestDroppingWithAPolicy(t *testing.T) {
	const policy = "deletionPolicy: Delete"
	for name, c := range map[string]struct {
		properties string
		hub        []client.Object
		want       string
	}{
		"SetOnTheEnvironment":    {policy, []client.Object{prod(policy)}, ""},
		"NeverCreated":           {policy, nil, ""},
		"SetByHand":              {"", []client.Object{prod(policy)}, ""},
		"NotYetOnTheEnvironment": {policy, []client.Object{prod("")}, "has not reached"},
		"StillToDelete":          {"deletionPolicy: Orphan", []client.Object{prod(policy)}, "Orphan has not reached"},
		"UsedByItself":           {policy, []client.Object{prod(policy), userOfProd("team", "platform")}, ""},
		"UsedByOthers":           {policy, []client.Object{prod(policy), userOfProd("shop", "web")}, "in use by Application shop/web"},
	} {
		t.Run(name, func(t *testing.T) {
			expectRefusal(t, guardWith(c.hub...).applicationUpdate(t.Context(), platform(c.properties, joinStep), platform(c.properties, otherStep)), c.want)
		})
	}
}

func TestEditsOfTheVolume(t *testing.T) {
	values := func(settings string) string {
		return "values: {controlPlane: {statefulSet: {persistence: {volumeClaim: {" + settings + "}}}}}"
	}
	for name, c := range map[string]struct {
		settings string
		expands  bool
		want     string
	}{
		"Larger":               {"size: 3Gi", true, ""},
		"LargerButFixed":       {"size: 3Gi", false, `"standard" does not set allowVolumeExpansion; keep the size 2Gi`},
		"SameSizeInOtherUnits": {"size: 2048Mi", false, ""},
		"Removed":              {"", false, ""},
		"Smaller":              {"size: 1Gi", true, "vcluster-prod/data-prod-0 has 2Gi, and cannot shrink"},
		"NoSize":               {"size: big", true, "is not a size"},
		"ItsClassNamed":        {"size: 2Gi, storageClass: standard", false, ""},
		"AnotherClass":         {"size: 2Gi, storageClass: fast", true, "which cannot change"},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := values("size: 2Gi"), values(c.settings)
			g := guardWith(prod(before), &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "standard"}, AllowVolumeExpansion: &c.expands},
				parse[corev1.PersistentVolumeClaim](`{metadata: {namespace: vcluster-prod, name: data-prod-0, labels: {app: vcluster, release: prod}},
  spec: {storageClassName: standard, resources: {requests: {storage: 2Gi}}}}`))
			expectRefusal(t, g.applicationUpdate(t.Context(), platform(before, joinStep), platform(after, joinStep)), c.want)
			expectRefusal(t, g.environmentUpdate(t.Context(), prod(before), prod(after)), c.want)
		})
	}
}

func TestDeletingAnEnvironment(t *testing.T) {
	const policy = "deletionPolicy: Delete"
	templated := func(cluster string) *v1beta1.Application {
		return parse[v1beta1.Application](`{metadata: {namespace: team, name: platform, annotations: {flotilla.oam.dev/may-drop: "1"}}, spec: {components: [
  {name: cluster, type: flotilla-cluster, properties: {objects: [{kind: VClusterEnvironment, metadata: {name: ` + cluster + `}}]}}]}}`)
	}
	for name, c := range map[string]struct {
		spec string
		hub  []client.Object
		want string
	}{
		"NoLongerApplied":       {"", []client.Object{platform("", otherStep)}, "deletionPolicy is not set"},
		"DroppedWithAPolicy":    {policy, []client.Object{platform(policy, otherStep)}, ""},
		"StillApplied":          {policy, []client.Object{platform(policy, joinStep)}, "still has vCluster prod"},
		"ApplicationIsDeleting": {"", []client.Object{deleting(platform("", joinStep)), userOfProd("shop", "web")}, ""},
		"ApplicationIsDeleted":  {"", nil, ""},
		"InUse":                 {"", []client.Object{userOfProd("shop", "web")}, "in use by Application shop/web"},
		"TemplateDroppedIt":     {"", []client.Object{templated("other")}, ""},
		"TemplateHasIt":         {"", []client.Object{templated("prod")}, "still has vCluster prod"},
	} {
		t.Run(name, func(t *testing.T) {
			expectRefusal(t, guardWith(c.hub...).environmentDeletion(t.Context(), prod(c.spec)), c.want)
		})
	}
}

func TestDeletingAnApplicationWhoseVClusterIsUsed(t *testing.T) {
	app, team := platform("", joinStep), namespaceNamed("team")
	rolledOut := parse[v1beta1.Application](`{metadata: {namespace: shop, name: web}}`)
	inventory := parse[v1alpha1.ClusterInventory](`{metadata: {namespace: shop, name: web-prod}, spec: {application: web, cluster: prod}}`)
	g := guardWith(team, app, prod(""), userOfProd("team", "api"), rolledOut, inventory)
	expectRefusal(t, g.applicationDeletion(t.Context(), app), "in use by Application shop/web, team/api;")
	expectRefusal(t, g.namespaceDeletion(t.Context(), team), "in use by Application shop/web;")

	orphaning, keeping := app.DeepCopy(), app.DeepCopy()
	orphaning.Finalizers = []string{"app.oam.dev/orphan-resource"}
	keeping.Spec.Policies[0] = *parse[v1beta1.AppPolicy](`{type: garbage-collect, properties: {rules: [{selector: {resourceTypes: [VClusterEnvironment]}, strategy: never}]}}`)
	expectRefusal(t, g.applicationDeletion(t.Context(), orphaning), "")
	expectRefusal(t, g.applicationDeletion(t.Context(), keeping), "")

	g = guardWith(deleting(team), prod(""), userOfProd("team", "api"))
	expectRefusal(t, g.applicationDeletion(t.Context(), app), "")
}

func TestDeletingAPart(t *testing.T) {
	for name, c := range map[string]struct {
		part, namespace string
		hub             []client.Object
		want            string
	}{
		"TheNamespace":         {"namespace", "", []client.Object{prod("")}, "delete the Application team/platform"},
		"TheRelease":           {"vcluster", "", []client.Object{prod("")}, "would lose vCluster prod"},
		"AnAddOn":              {"addon-istio", "", []client.Object{prod("")}, ""},
		"OutOfOrder":           {"addon-istio", "", []client.Object{deleting(prod(""))}, "deleting in order"},
		"BeforeItsNamespace":   {"load-balancer", "host", []client.Object{deleting(prod("")), namespaceNamed("host")}, "deleting in order"},
		"WithItsNamespace":     {"load-balancer", "host", []client.Object{deleting(prod("")), deleting(namespaceNamed("host"))}, ""},
		"EnvironmentIsDeleted": {"namespace", "", nil, ""},
	} {
		t.Run(name, func(t *testing.T) {
			part := parse[metav1.PartialObjectMetadata](`{metadata: {namespace: "` + c.namespace + `", annotations: {crossplane.io/composition-resource-name: ` + c.part + `},
  ownerReferences: [{name: prod, uid: mine, controller: true}]}}`)
			expectRefusal(t, guardWith(c.hub...).partDeletion(t.Context(), part), c.want)
		})
	}
}
