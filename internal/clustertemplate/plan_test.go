package clustertemplate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git"
	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git/gittest"
)

// A fixture has a template, and the folder eu as version 0.3.0 created it from that template.
type fixture struct {
	*testing.T
	templates, patches gittest.Repository
	pin                Pin
	at                 *PatchLocation
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	f := fixture{T: t, templates: gittest.New(t, "main"), patches: gittest.New(t, "main")}
	f.pin = Pin{Repository: must(git.ParseRemote(f.templates.Dir)), Path: ".", Commit: f.templates.Copy("testdata/template")}
	f.at = &PatchLocation{Repository: must(git.ParseRemote(f.patches.Dir)), Branch: "main", Path: "."}
	f.patches.Commit(func(dir string) error { return os.CopyFS(filepath.Join(dir, "eu"), os.DirFS("testdata/format-1")) })
	f.patches.Edit("eu/kustomization.yaml", "TEMPLATE//?ref=COMMIT", f.pin.Template()+"//?ref="+f.pin.Commit)
	return f
}

// run returns new Repositories, as each run of a command has.
func (f fixture) run() *Repositories {
	r := must(NewRepositories())
	f.Cleanup(func() { _ = r.Close() })
	return r
}

// applied returns the cluster that a change leaves in git and on the hub, in the namespace shop.
func (f fixture) applied(c *Change) Cluster {
	app := &v1beta1.Application{}
	app.Namespace = "shop"
	if err := errors.Join(Publish(f.Context(), []*Change{c}, func([]*Change) string { return "Change" }, func(string) {}), setManifest(app, c.Cluster, c.Manifest)); err != nil {
		f.Fatal(err)
	}
	return must(clusterOf(app))
}

func (f fixture) request() Request {
	return Request{Folder: Folder{Name: "eu", Pin: Pin{Repository: f.pin.Repository, Path: "."}}}
}

func (f fixture) expectError(err error, want string) {
	f.Helper()
	if !strings.Contains(fmt.Sprint(err), want) {
		f.Errorf("got %v, want %q", err, want)
	}
}

func TestAFolderOfFormat1BuildsAsItDid(t *testing.T) {
	f := newFixture(t)
	ctx, want := t.Context(), string(must(os.ReadFile("testdata/format-1.yaml")))
	first := must(f.run().PlanSync(ctx, InGit("eu", *f.at)))
	cluster, again := f.applied(first), f.request()
	again.Location, again.Patches = f.at, must(ReadPatches("testdata/format-1/since.yaml"))
	for name, change := range map[string]*Change{
		"the first sync": first, "sync": must(f.run().PlanSync(ctx, cluster)),
		"promote": must(f.run().PlanPromotion(ctx, cluster, "")), "create": must(f.run().PlanCreation(ctx, again, &cluster)),
	} {
		if diff := cmp.Diff(want, string(change.Manifest.YAML)); diff != "" || change.Pushes() {
			t.Errorf("%s: pushes is %v\n-want +got:\n%s", name, change.Pushes(), diff)
		}
		for _, warning := range []string{`since.yaml: line 3: 2026-01-01 is read as "2026-01-01T00:00:00Z"; write "2026-01-01"`, "ClusterResourceSet eu-cni may select other clusters"} {
			f.expectError(errors.New(strings.Join(change.Warnings, "\n")), warning)
		}
	}

	f.patches.Edit("eu/since.yaml", "}\nspec: {", "}\nspec: {version: 1.30, ")
	_, err := f.run().PlanSync(ctx, cluster)
	f.expectError(err, "eu: the patch since.yaml: line 3: 1.30 is read as 1.3")
}

func TestAPromotionBringsAFolderOfFormat1UpToDate(t *testing.T) {
	f := newFixture(t)
	cluster := f.applied(must(f.run().PlanSync(t.Context(), InGit("eu", *f.at))))
	f.templates.Edit("objects.yaml", "{name: cni}, spec: {clusterSelector: {matchLabels: {cni: calico}}}}", `{name: network}, spec: {clusterSelector: {matchLabels: {cni: calico}}}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: ClusterClass, metadata: {name: small}, spec: {infrastructure: {templateRef: {kind: Site, name: site}}}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: Site, metadata: {name: site}}`)
	promotion := must(f.run().PlanPromotion(t.Context(), cluster, ""))
	got := string(must(f.run().PlanSync(t.Context(), f.applied(promotion))).Manifest.YAML)
	if got != string(promotion.Manifest.YAML) || strings.Count(got, "name: eu-site\n") != 2 || strings.Count(got, "flotilla.oam.dev/cluster-name: eu\n") != 2 {
		t.Errorf("the promotion applies\n%s\nand leaves a folder that builds\n%s", promotion.Manifest.YAML, got)
	}
}

func TestAClusterWithoutPatchesKeepsItsSelectors(t *testing.T) {
	f := newFixture(t)
	created := must(f.run().PlanCreation(t.Context(), f.request(), nil))
	scoped := f.applied(created)
	for _, object := range created.Manifest.Objects { // Version 0.3.0 added neither.
		unstructured.RemoveNestedField(object.Object, "metadata", "labels", "flotilla.oam.dev/cluster-name")
		unstructured.RemoveNestedField(object.Object, "spec", "clusterSelector", "matchLabels", "flotilla.oam.dev/cluster-name")
	}
	for labels, cluster := range map[int]Cluster{2: scoped, 0: f.applied(created)} {
		for _, change := range []*Change{
			must(f.run().PlanSync(t.Context(), cluster)), must(f.run().PlanPromotion(t.Context(), cluster, "")), must(f.run().PlanCreation(t.Context(), f.request(), &cluster)),
		} {
			if got := string(change.Manifest.YAML); strings.Count(got, "flotilla.oam.dev/cluster-name: eu\n") != labels {
				t.Errorf("want the cluster's own label %d times in\n%s", labels, got)
			}
		}
	}
}

func TestTheHubRemembersABranch(t *testing.T) {
	f := newFixture(t)
	f.templates.Git("branch", "stable", f.pin.Commit)
	latest := f.templates.Edit("objects.yaml", "{name: main,", "{name: main, annotations: {a: b},")
	cluster := f.applied(must(f.run().PlanCreation(t.Context(), f.request(), nil)))
	for _, step := range []struct{ to, commit, branch string }{{"stable", f.pin.Commit, "stable"}, {latest, latest, "stable"}, {"", f.pin.Commit, "stable"}, {"main", latest, "main"}} {
		cluster = f.applied(must(f.run().PlanPromotion(t.Context(), cluster, step.to)))
		if cluster.Pin.Commit != step.commit || cluster.Pin.Branch != step.branch {
			t.Errorf("after a promotion to %q the pin is %v, want %s on %s", step.to, cluster.Pin, step.commit, step.branch)
		}
	}
}

func TestACreationIsNotRepeatedInAnotherNamespace(t *testing.T) {
	f := newFixture(t)
	cluster := f.applied(must(f.run().PlanCreation(t.Context(), f.request(), nil)))
	for namespace, want := range map[string]string{"": "<nil>", "shop": "<nil>", "other": "already exists in namespace shop, and cannot move to other; give -n shop"} {
		again := f.request()
		again.Namespace = namespace
		_, err := f.run().PlanCreation(t.Context(), again, &cluster)
		f.expectError(err, want)
	}
	argo := must(clusterOf(must(argoApplication(Cluster{Name: "eu", Record: Record{Pin: f.pin, Patches: f.at}}, "argocd", "shop"))))
	f.expectError(Request{ArgoNamespace: "argocd", Namespace: "other"}.checkSameNamespace(argo), "give -n shop")
	f.expectError(Request{ArgoNamespace: "gitops", Namespace: "shop"}.checkSameNamespace(argo), "give --argocd-namespace argocd")
}

func TestAnIntegerThatKubeVelaWouldRoundIsRejected(t *testing.T) {
	f := newFixture(t)
	f.templates.Edit("objects.yaml", "{cni: calico}}}\n", "{cni: calico}}, spec: {id: 9007199254740993}}\n")
	f.expectError(Hub{}.Check(t.Context(), must(f.run().PlanCreation(t.Context(), f.request(), nil))), "Cluster eu-main: KubeVela rounds 9007199254740993 to 9007199254740992")
}
