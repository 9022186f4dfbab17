package hub

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/view"
)

// storeApplication has objects that servers add to and rewrite. With no node, they cannot become ready.
const storeApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: NAME, annotations: {flotilla.oam.dev/note: none}}
spec:
  components:
    - name: settings
      type: k8s-objects
      properties:
        objects:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {greeting: hello, spare: one}}
          - {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}
    - name: store
      type: k8s-objects
      properties:
        objects:
          - apiVersion: v1
            kind: PersistentVolumeClaim
            metadata: {name: data, annotations: {flotilla.oam.dev/health: ignore}}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}
          - {apiVersion: v1, kind: Service, metadata: {name: store}, spec: {selector: {app: store}, ports: [{port: 80}]}}
          - apiVersion: apps/v1
            kind: Deployment
            metadata: {name: store, annotations: {flotilla.oam.dev/health: ignore}}
            spec:
              replicas: 1
              selector: {matchLabels: {app: store}}
              template:
                metadata: {labels: {app: store}}
                spec:
                  hostNetwork: false
                  containers:
                    - name: store
                      image: "store:1"
                      ports: [{containerPort: 80}]
                      env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: EMPTY, value: ""}]
                      resources: {limits: {cpu: "0.5"}}
  policies:
    - {name: first, type: topology, properties: {clusters: [member1, member2], namespace: NAME}}
    - {name: second, type: topology, properties: {clusters: [member2, member3], namespace: NAME}}
  workflow:
    steps:
      - {name: settings, type: clusterset-deploy, properties: {policies: [first], components: [settings]}}
      - {name: store, type: clusterset-deploy, properties: {policies: [second], components: [store]}}
`

func (f fixture) deployStore() string {
	f.Helper()
	application := f.fill(storeApplication)
	f.ExplainFailure(f.name)
	f.Up(application)
	f.Running(f.name)
	return application
}

// exitsOn runs flotilla on an Application, and expects an exit status and the fragments in its output.
func (f fixture) exitsOn(application, line string, status int, fragments ...string) string {
	f.Helper()
	out, err := f.User.RunOn(f.Context(), application, "flotilla", strings.Fields(f.fill(line))...)
	f.expectExited(out, err, status, fragments...)
	return out
}

func (f fixture) report(check func(view.Status) error) (report view.Status) {
	f.Helper()
	f.Eventually(func() error {
		report = view.Status{}
		return errors.Join(json.Unmarshal([]byte(f.Do("flotilla", "status", f.name, "-o", "json")), &report), check(report))
	})
	return report
}

func TestPruneDeletesWhatItListsAndStatusNamesTheRest(t *testing.T) {
	f := parallel(t, "pruning")
	application := f.deployStore()
	key := client.ObjectKey{Namespace: f.name, Name: "data"}
	var before, after corev1.PersistentVolumeClaim
	f.Must(f.Cluster("member2").Get(t.Context(), key, &before))
	settings := f.settings("member2")
	f.expectDenied("prune NAME --cluster member2 --yes", "has not departed")

	// member2 leaves one of its two steps, and member3 leaves its only step.
	f.Up(f.Edit(application, "[member2, member3]", "[member1]"))
	f.watch().expectExit(0)
	f.Running(f.name)
	f.expectPrinted("status NAME", "Departed", "flotilla prune pruning --cluster member2", "flotilla prune pruning --cluster member3")
	f.expectPrinted("__complete prune NAME --cluster member", "member2 member3")

	out, err := f.flotillaOutput("prune", f.name)
	f.expectExited(out, err, 1, "Cluster member2, which keeps", "retain PersistentVolumeClaim pruning/data delete Service pruning/store", "Cluster member3:", "not confirmed")
	if strings.Contains(out, "ConfigMap") {
		t.Errorf("the listing has what another step still deploys:\n%s", out)
	}
	f.Do("kubectl", "create", "rolebinding", f.name, "--clusterrole=flotilla-operator", "--user="+f.name)
	f.expectPrinted("status NAME --as NAME", "Departed")
	f.Do("flotilla", "prune", f.name, "--cluster=member2", "--yes", "--as="+f.name)
	f.Eventually(func() error { return f.Absent(f.Cluster("member2"), f.name, "store", &corev1.Service{}) })
	f.Must(f.Cluster("member3").Get(t.Context(), client.ObjectKey{Namespace: f.name, Name: "store"}, &corev1.Service{}))
	f.expectUnwritten("member2", settings)

	// Until its prune has ended, the next one would list member2 too.
	f.report(func(r view.Status) error {
		if len(r.Departed) != 1 {
			return fmt.Errorf("want member3 alone to be departed: %+v", r.Departed)
		}
		return nil
	})
	f.Do("flotilla", "prune", f.name, "--yes")
	f.Eventually(func() error { return f.Absent(f.Cluster("member3"), f.name, "store", &corev1.Service{}) })
	report := f.report(func(r view.Status) error {
		if len(r.Retained) != 2 || len(r.Departed) != 1 || r.Departed[0].Pruning {
			return fmt.Errorf("want the claims of both clusters retained, and member3 departed: %+v, %+v", r.Retained, r.Departed)
		}
		return nil
	})
	f.expectPrinted("status NAME", "member2: PersistentVolumeClaim pruning/data "+report.Retained[0].Command)
	f.expectPrinted("prune NAME", "There is nothing to prune.")
	var listed view.ClusterList
	f.Must(json.Unmarshal([]byte(f.Do("flotilla", "cluster", "list", "--no-fetch", "-o", "json")), &listed))
	if !slices.ContainsFunc(listed.Clusters, func(c view.Cluster) bool {
		return c.Name == "member3" && slices.Contains(c.UsedBy, "default/pruning")
	}) {
		t.Errorf("member3 has a retained claim, and yet is not in use: %+v", listed.Clusters)
	}
	if f.Must(f.Cluster("member2").Get(t.Context(), key, &after)); after.UID != before.UID || after.DeletionTimestamp != nil {
		t.Fatalf("the claim did not survive the prune: %v", after)
	}

	command := strings.Fields(report.Retained[0].Command)
	f.Do(command[0], command[1:]...)
	if err := f.Cluster("member2").Get(t.Context(), key, &after); client.IgnoreNotFound(err) != nil || err == nil && after.DeletionTimestamp == nil {
		t.Errorf("%s did not delete the claim: %v", command, err)
	}
}

func TestLiveDiffShowsWhatTheClustersHave(t *testing.T) {
	f := parallel(t, "live-diff")
	f.exitsOn(f.fill(storeApplication), "diff --live --exit-code", 3, "Clusters: 3 added")
	// This policy keeps drift from being repaired before the test has seen it.
	application := f.Edit(f.fill(storeApplication), "  policies:\n", "  policies:\n    - {name: once, type: apply-once, properties: {enable: true}}\n")
	f.Up(application)
	f.Running(f.name)
	repairing := f.fill(storeApplication)
	f.exitsOn(repairing, "diff --live --exit-code", 0, "No differences on 3 clusters.")

	on := func(cluster string, args ...string) {
		f.Do("kubectl", append([]string{"--context=" + cluster, "--namespace=" + f.name}, args...)...)
	}
	on("member1", "patch", "configmap", "settings", `--patch={"data":{"greeting":"edited","theirs":"x"}}`)
	on("member1", "patch", "secret", "login", `--patch={"stringData":{"password":"swordfish"}}`)
	on("member2", "patch", "deployment", "store", "--subresource=scale", "--field-manager=autoscaler", "--type=merge", `--patch={"spec":{"replicas":4}}`)
	on("member3", "delete", "service", "store")
	f.exitsOn(application, "diff --exit-code", 0, "No differences")
	f.exitsOn(repairing, "diff --live", 0, `data.greeting: "edited" -> "hello"`, "data.password: (masked) -> (masked)", "+ Service live-diff/store added", "2 changed, 1 unchanged.")
	if out := f.exitsOn(repairing, "diff --live -o json", 0); strings.Contains(out, "theirs") || strings.Contains(out, "c3dvcmRmaXNo") || strings.Contains(out, "aHVudGVyMg") {
		t.Errorf("the diff has another client's field, or a Secret's value:\n%s", out)
	}
	dropping := f.Edit(f.Edit(repairing, ", spare: one", ""), "          - {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}\n", "")
	f.exitsOn(dropping, "diff --live", 0, `- data.spare: "one"`, "- Secret live-diff/login removed")

	// Reads are enough, and a cluster that cannot be read is never "no difference".
	f.allowPreviews()
	f.allow("gateway", "{apiGroups: [cluster.core.oam.dev], resources: [clustergateways/proxy], resourceNames: [member1, member3], verbs: [get]}")
	f.Eventually(func() error {
		out, _ := f.User.RunOn(t.Context(), repairing, "flotilla", "diff", "--live", "--as="+f.name)
		return suite.Contains(out, `"edited"`, "2 changed, 0 unchanged, 1 not read.")
	})
	f.exitsOn(repairing, "diff --live --exit-code --as NAME", 1, `you may not reach cluster "member2"`)
}

// allowPreviews gives the fixture's user what the manual says that a preview against the hub needs.
func (f fixture) allowPreviews() {
	f.Helper()
	f.allow("previews", `{apiGroups: [""], resources: [secrets], verbs: [list]},
		{apiGroups: [flotilla.oam.dev], resources: [clustersets, clusterinventories], verbs: [list]},
		{apiGroups: [core.oam.dev], resources: [componentdefinitions, traitdefinitions], verbs: [list]}`)
}

func TestValidateTriesEveryCluster(t *testing.T) {
	f := parallel(t, "dry-run")
	const validate = "validate --server"
	f.exitsOn(f.fill(storeApplication), validate, 0, "The dry run passed on 3 of 3 clusters.")
	f.Must(f.Absent(f.Cluster("member1"), "", f.name, &corev1.Namespace{}))
	application := f.deployStore()

	immutable := f.Edit(application, "[ReadWriteOnce]", "[ReadWriteMany]")
	f.exitsOn(immutable, "validate", 0)
	f.exitsOn(immutable, validate, 1, ":12:", "clusters member2, member3, PersistentVolumeClaim dry-run/data:", "immutable")

	const widget = "          - {apiVersion: dry-run.example.com/v1, kind: Widget, metadata: {name: one}}\n"
	const service, secret = "          - {apiVersion: v1, kind: Service,", "          - {apiVersion: v1, kind: Secret,"
	unknown := f.Edit(application, service, widget+service)
	f.exitsOn(unknown, validate+" -o json", 1, `"valid": false`, `"line": 12`, `"path": "spec.components[1]"`, "does not serve this kind")
	// The first step brings the kind to member2, and not to member3.
	defined := f.Edit(unknown, secret, `          - apiVersion: apiextensions.k8s.io/v1
            kind: CustomResourceDefinition
            metadata: {name: widgets.dry-run.example.com}
            spec:
              group: dry-run.example.com
              scope: Namespaced
              names: {kind: Widget, plural: widgets}
              versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`+secret)
	f.exitsOn(defined, validate, 1, "cluster member3, Widget dry-run/one:")

	// The controller would act as the account, which has no rights.
	changed := f.Edit(application, "greeting: hello", "greeting: goodbye")
	accounted := f.Edit(changed, "flotilla.oam.dev/note: none", "app.oam.dev/service-account-name: dry-run")
	f.exitsOn(accounted, validate, 1, "ConfigMap dry-run/settings:", "system:serviceaccount:default:dry-run")

	f.allowPreviews()
	f.Eventually(func() error {
		out, _ := f.User.RunOn(t.Context(), changed, "flotilla", "validate", "--server", "--as="+f.name)
		return suite.Contains(out, "you may not make dry runs on cluster")
	})
	f.allow("gateway", "{apiGroups: [cluster.core.oam.dev], resources: [clustergateways/proxy], verbs: [get, create, patch]}")
	f.Eventually(func() error {
		out, err := f.User.RunOn(t.Context(), accounted, "flotilla", "validate", "--server", "--as="+f.name)
		return errors.Join(err, suite.Contains(out, "passed on 3 of 3", "you may not impersonate it", "vela-core's limits"))
	})
	f.expectGreeting("member1", "hello")
}

func TestAClusterThatIsDownFailsLiveDiffAndNotValidate(t *testing.T) {
	f := parallel(t, "unheard")
	f.defineSet("staging", "member1")
	f.joinByLink("unheard-far", "member2", ownPort()).cut()
	application := f.fill(settingsApplication)
	f.Eventually(func() error {
		out, err := f.User.RunOn(t.Context(), application, "flotilla", "validate", "--server")
		return errors.Join(err, suite.Contains(out, "cluster unheard-far is not checked, because it does not answer", "passed on 1 of 2 clusters"))
	})
	f.exitsOn(application, "validate --server -o json", 0, `"cluster": "unheard-far"`)
	f.exitsOn(application, "diff --live", 1, `cluster "unheard-far"`, "1 not read")
}

func TestPreviewsReadWhatRefObjectsCopies(t *testing.T) {
	f := parallel(t, "copied")
	f.defineSet("staging", "member1")
	f.defineSet("prod", "member2")
	application := f.Edit(f.Edit(f.Edit(f.fill(settingsApplication), "k8s-objects", "ref-objects"),
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {greeting: hello}}", "{resource: configmap, name: copied}\n          - {resource: secret, name: copied}"),
		"{kind: ConfigMap, name: settings}", "{component: settings, kind: ConfigMap}")
	f.exitsOn(application, "validate", 1, ":10:", `"copied" not found`)

	f.Do("kubectl", "create", "configmap", f.name, "--from-literal=greeting=hello")
	f.Do("kubectl", "create", "secret", "generic", f.name, "--from-literal=password=hunter2")
	var greetings []any
	for _, cluster := range f.render(application) {
		greetings = append(greetings, cluster.Objects[0].Object["data"])
	}
	if diff := cmp.Diff([]any{map[string]any{"greeting": "hello"}, map[string]any{"greeting": "hello from member2"}}, greetings); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	f.Up(application)
	f.Running(f.name)
	f.exitsOn(application, "diff --live --exit-code", 0)
	f.Do("kubectl", "patch", "secret", f.name, `--patch={"stringData":{"password":"swordfish"}}`)
	f.exitsOn(application, "diff --exit-code", 0, "the secret values of Secret copied/copied are not compared")
	f.exitsOn(application, "diff --live --exit-code", 3, "data.password: (masked) -> (masked)")

	// If the caller may not read the original, the copies must not be shown as removed.
	f.allowPreviews()
	f.Eventually(func() error {
		out, err := f.User.RunOn(t.Context(), application, "flotilla", "diff", "--exit-code", "--as="+f.name)
		return errors.Join(err, suite.Contains(out, `component "settings" are not compared`, "No differences on 2 clusters."))
	})
}
