package previewenv_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/previewenv"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

var cluster = v1alpha1.PreviewCluster(types.NamespacedName{Namespace: "default", Name: "pr-7"})

func member(name, set, region string) fleet.Cluster {
	return fleet.Cluster{Name: name, Labels: map[string]string{v1alpha1.LabelClusterSet: set, "region": region}}
}

var inventory = fleet.Inventory{
	Clusters: []fleet.Cluster{
		member("staging-1", "staging", "eu"), member("staging-2", "staging", "us"), member("prod-1", "prod", "ap"),
		{Name: cluster, Version: fleet.DefaultVersion, Labels: map[string]string{v1alpha1.LabelPreview: "pr-7"}},
	},
	Sets: []v1alpha1.ClusterSet{set("canary", "staging-1")},
}

func set(name string, clusters ...string) (s v1alpha1.ClusterSet) {
	s.Name, s.Spec.Clusters = name, clusters
	return s
}

const (
	web   = "{name: web, type: worker, properties: {image: web}}"
	db    = "{name: db, type: worker, properties: {image: db}}"
	where = "{name: where, type: clusterset-topology, properties: {clusterSets: [staging, prod]}}"
	ship  = "{name: ship, type: clusterset-deploy, properties: {policies: [where, per-set]}}"
)

func perSet(entries ...string) string {
	return where + ", {name: per-set, type: clusterset-override, properties: {clusterSetOverrides: [" + strings.Join(entries, ", ") + "]}}"
}

func image(selection, image string) string {
	return fmt.Sprintf("{%s, componentOverrides: [{component: web, properties: {image: '%s'}}]}", selection, image)
}

func TestDerive(t *testing.T) {
	cases := map[string]struct {
		reason, components, policies, steps, like string
		images                                    map[string]string
		// want lists the planned Deployments with their images, and what was left out; or else the problems.
		want string
	}{
		"Like": {
			reason:     "It gets the overrides of the member that is in the fewest other sets, with that member's labels.",
			components: web, steps: ship, like: "staging",
			policies: perSet(image("clusterSetName: staging", "web:${cluster.labels.region}"), image("clusterSetName: canary", "canary"), image("clusterSetName: prod", "prod")),
			want:     "default/web=web:us",
		},
		"SetOfTheFile": {
			reason:     "A set may exist only in the file, and so may the others that overrides name.",
			components: web + ", {name: v, type: vcluster, properties: {clusterSet: qa, labels: {region: sa}}}", like: "qa",
			policies: strings.Replace(perSet(image("clusterSetName: qa", "web:${cluster.labels.region}"), image("clusterSetName: later", "later")), "staging", "qa", 1),
			steps:    "{name: join, type: join-cluster, properties: {components: [v]}}, " + ship,
			want:     "default/web=web:sa",
		},
		"EmptySet": {
			reason: "A set needs no member.", components: web, steps: ship, like: "qa",
			policies: strings.Replace(perSet(image("clusterSetName: qa", "qa")), "staging", "qa", 1), want: "default/web=qa",
		},
		"NoSet": {
			reason: "Without a set, every component is as written.", components: web + ", " + db, steps: ship,
			policies: perSet(image("clusterSetName: staging", "staging")), want: "default/web=web, default/db=db",
		},
		"Image": {
			reason: "The image under test wins over the set's.", components: web + ", " + db, steps: ship, like: "staging",
			policies: perSet(image("clusterSetName: staging", "staging")), images: map[string]string{"web": "web:pr"},
			want: "default/web=web:pr, default/db=db",
		},
		"ImageHidden": {
			reason: "A preview must never seem to test an image that it does not run.", components: web, steps: ship, like: "staging",
			policies: perSet("{clusterSetName: staging, manifestOverrides: [{resourceIdentifier: {kind: Deployment}, override: {specOverride: [{op: replace, path: /spec/template/spec/containers/0/image, value: old}]}}]}"),
			images:   map[string]string{"web": "web:pr"},
			want:     `component "web" would not run web:pr, because a trait or a manifest override sets its image`,
		},
		"ImageOfExcluded": {
			reason: "Nor one of a component that it does not have.", components: web + ", " + db, steps: ship, like: "staging",
			policies: perSet("{clusterSetName: staging, excludeComponents: [db]}"), images: map[string]string{"db": "db:pr"},
			want: `the preview has no component "db"`,
		},
		"ImageIsText": {
			reason: "An image is never a placeholder.", components: web, images: map[string]string{"web": "${cluster.name}"},
			want: `"${cluster.name}" is not an image`,
		},
		"StepsOfOtherSets": {
			reason: "Only the steps that reach the set run, in their namespace.", components: web + ", " + db, like: "staging",
			policies: "{name: s, type: clusterset-topology, properties: {clusterSets: [staging], namespace: shop}}, {name: p, type: clusterset-topology, properties: {clusterSets: [prod]}}, " +
				"{name: o, type: clusterset-override, properties: {clusterSetOverrides: [{clusterSetName: prod, componentOverrides: [{component: db, properties: {image: big}}]}]}}",
			steps: "{name: a, type: clusterset-deploy, properties: {policies: [s, o], components: [web]}}, {name: b, type: clusterset-deploy, properties: {policies: [p, o]}}",
			want:  "shop/web=web",
		},
		"KubeVelasSteps": {
			reason: "A deploy step is repeated, and a step that could reach the hub is not.", components: web, like: "staging",
			policies: "{name: t, type: topology, properties: {clusterLabelSelector: {region: us}}}, {name: o, type: override, properties: {components: [{name: web, properties: {image: stock}}]}}",
			steps:    "{name: d, type: deploy, properties: {policies: [t, o]}}, {name: raw, type: apply-object, properties: {value: {}}}",
			want:     `default/web=stock; left out step "raw", because a preview runs no step of type apply-object`,
		},
		"Conditional": {
			reason: "A step with an if may be meant for a failure.", components: web + ", " + db, like: "staging", policies: where,
			steps: "{name: a, type: clusterset-deploy, properties: {policies: [where], components: [web]}}, {name: b, type: clusterset-deploy, if: status.a.failed, properties: {policies: [where], components: [db]}}",
			want:  `default/web=web; left out step "b", which depends on an if`,
		},
		"ConditionalGroup": {
			reason: "So may a group, and steps need no names.", components: web + ", " + db, like: "staging", policies: where,
			steps: "{type: clusterset-deploy, properties: {policies: [where], components: [web]}}, " +
				"{type: step-group, if: context.failed, subSteps: [{type: clusterset-deploy, properties: {policies: [where], components: [db]}}]}",
			want: `default/web=web; left out step "step-1-0", which depends on an if`,
		},
		"ImageOnlyMentioned": {
			reason: "Only a container's image counts.", images: map[string]string{"web": "web:pr"},
			components: "{name: web, type: worker, properties: {image: web}, traits: [{type: container-image, properties: {image: old}}, {type: annotations, properties: {built: 'web:pr'}}]}",
			want:       `component "web" would not run web:pr`,
		},
		"HubSecret": {
			reason: "The real Secret stays on the hub, and nothing waits for it or patches it.", steps: ship, like: "staging",
			components: "{name: key, type: ref-objects, properties: {objects: [{resource: secrets, name: real}]}}, {name: web, type: worker, dependsOn: [key], properties: {image: web}}",
			policies:   perSet("{clusterSetName: staging, manifestOverrides: [{resourceIdentifier: {kind: Secret}, override: {metadataOverride: {name: other}}}]}"),
			want:       `default/web=web; left out component "key", because a preview cannot read the hub's objects; its Secrets are those of the PreviewPolicy`,
		},
		"ChartLogin": {
			reason:     "KubeVela would send the Secret to the developer's server.",
			components: "{name: c, type: helmchart@v1, properties: {chart: {source: 'https://example.com/c.tgz', auth: {secretRef: {name: real}}}}}",
			want:       "a preview cannot read the hub's Secrets; use a chart that needs no login (at spec.components[0].properties.chart.auth)",
		},
		"ChartValues": {
			reason:     "Values from the hub would end up in the vCluster.",
			components: "{name: c, type: helmchart, properties: {chart: {source: 'https://example.com/c.tgz'}, valuesFrom: [{kind: Secret, name: real}]}}",
			want:       "(at spec.components[0].properties.valuesFrom)",
		},
		"OnTheHub": {
			reason:     "A label can send an object to the hub.",
			components: "{name: o, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: o, labels: {app.oam.dev/cluster: local}}}]}}",
			want:       "a preview cannot put an object on the hub",
		},
		"Delegated": {
			reason:     "vela-core would render it, with its providers.",
			components: "{name: web, type: worker, properties: {image: web}, inputs: [{from: x, parameterKey: image}]}",
			want:       `component "web" cannot run in a preview`,
		},
		"Misspelt": {
			reason: "A typo must not give a preview without overrides.", components: web, steps: ship, like: "stagin", policies: perSet(image("clusterSetName: prod", "prod")),
			want: `no step deploys to the set "stagin", so the preview cannot be like it; did you mean "staging"?`,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			preview := newPreview(t, fmt.Sprintf("components: [%s]\npolicies: [%s]\nworkflow: {steps: [%s]}", tc.components, tc.policies, tc.steps))
			preview.Spec.Like, preview.Spec.Images = tc.like, tc.images
			got, refused := planned(t, preview)
			if got != tc.want && (!refused || !strings.Contains(got, tc.want)) {
				t.Errorf("%s\n got: %s\nwant: %s", tc.reason, got, tc.want)
			}
		})
	}
}

func newPreview(t *testing.T, spec string) *v1alpha1.PreviewEnvironment {
	t.Helper()
	preview := &v1alpha1.PreviewEnvironment{}
	preview.Namespace, preview.Name = "default", "pr-7"
	var err error
	if preview.Spec.Application.Raw, err = yaml.YAMLToJSON([]byte(spec)); err != nil {
		t.Fatal(err)
	}
	return preview
}

// planned derives a preview's Application, and plans it for the whole fleet as the controller would.
func planned(t *testing.T, preview *v1alpha1.PreviewEnvironment) (summary string, refused bool) {
	t.Helper()
	result, problems := previewenv.Derive(preview, inventory)
	if len(problems) > 0 {
		return problems.Error(), true
	}
	spec, err := json.Marshal(result.Spec)
	if err != nil {
		t.Fatal(err)
	}
	revision := sourcetest.Revision(t, string(spec))
	if _, problems := plan.AllSteps(t.Context(), revision, inventory.Fleet()); !strings.Contains(problems.Error(), "runs only its own Application") {
		t.Errorf("under another Application's name, the problems are %q", problems)
	}
	revision.Spec.Application.Name = "preview-pr-7"
	outcomes, problems := plan.AllSteps(t.Context(), revision, inventory.Fleet())
	if len(problems) > 0 {
		return problems.Error(), true
	}
	if len(outcomes) != 1 || outcomes[0].Cluster.Name != cluster {
		t.Fatalf("it is planned for %d clusters, want only its own", len(outcomes))
	}
	var objects []string
	for _, part := range outcomes[0].Parts {
		for _, o := range part.Objects {
			containers, _, _ := unstructured.NestedSlice(o.Final.Object, "spec", "template", "spec", "containers")
			objects = append(objects, fmt.Sprintf("%s/%s=%s", o.Final.GetNamespace(), o.Final.GetName(), containers[0].(map[string]any)["image"]))
		}
	}
	return strings.Join(append([]string{strings.Join(objects, ", ")}, result.LeftOut...), "; left out "), false
}

func TestGatesAndOtherPoliciesAreDropped(t *testing.T) {
	preview := newPreview(t, `components: [`+web+`]
policies:
  - `+where+`
  - {name: gates, type: clusterset-checks, properties: {checks: [{name: smoke, job: {image: smoke}}]}}
  - {name: once, type: apply-once, properties: {enable: true}}
  - {name: keep, type: garbage-collect, properties: {keepLegacyResource: true}}
  - {name: end, type: flotilla-expiry, properties: {after: 9000h}}
  - {name: custom, type: makes-objects-on-the-hub}
workflow:
  steps:
    - {name: wait, type: suspend}
    - {name: ship, type: clusterset-deploy, properties: {policies: [where, gates], rolloutStrategy: {type: ProgressivePerGroup, approveBefore: [staging], minSuccessTime: 1h}}}`)
	preview.Spec.Like = "staging"
	result, problems := previewenv.Derive(preview, inventory)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	var got []string
	for _, p := range result.Spec.Policies {
		got = append(got, p.Type)
	}
	for _, s := range result.Spec.Workflow.Steps {
		got = append(got, string(s.Properties.Raw))
	}
	if diff := cmp.Diff([]string{"apply-once", "clusterset-topology", `{"policies":["preview"],"components":["web"],"prune":true}`}, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestAChartStaysOutOfKubeVelasCache(t *testing.T) {
	result, problems := previewenv.Derive(newPreview(t,
		"components: [{name: c, type: helmchart, properties: {chart: {source: web}, options: {skipHooks: true, cache: {key: shop-web, ttl: 9000h}}}}]"), inventory)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	if got, want := string(result.Spec.Components[0].Properties.Raw), `{"chart":{"source":"web"},"options":{"cache":{"ttl":"0"},"skipHooks":true}}`; got != want {
		t.Errorf("the properties are %s, want %s", got, want)
	}
}
