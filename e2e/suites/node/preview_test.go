package node

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/view/previewenv"
)

const (
	pullRequest = "pr-7"
	newImage    = "--image=storefront=registry.example.com/storefront:2.0"
)

// likeStaging are the flags of every flotilla preview up in TestAPreview.
var likeStaging = []string{"--like=staging", newImage}

func (f fixture) bazaar() string { return f.read("e2e/suites/node/testdata/bazaar.yaml") }

func TestAPreview(t *testing.T) {
	var preview previewenv.Preview
	var claim types.UID
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "without a policy it is refused, and leaves nothing", func(f fixture) {
		f.Apply(strings.Split(f.read("examples/previews.yaml"), "---")[1])
		f.PreviewRefused(pullRequest, f.bazaar(), likeStaging, "no PreviewPolicy allows previews in namespace default")
		f.Eventually(func() error { return f.NothingLeftOfPreview(pullRequest) })
	})
	step(t, "a mistake is refused before there is a vCluster", func(f fixture) {
		f.Do("kubectl", "create", "secret", "generic", "preview-password", "--from-literal=password=only-for-previews")
		f.Apply(f.Edit(f.read("examples/previews.yaml"), "maxPerNamespace: 5", "maxPerNamespace: 1\n  secrets: [{namespace: default, name: preview-password}]"))
		f.Apply(`{apiVersion: flotilla.oam.dev/v1alpha1, kind: ClusterSet, metadata: {name: everything}, spec: {clusterSelector: {}}}`)
		f.PreviewRefused(pullRequest, f.bazaar(), []string{"--like=stagin"}, `no step deploys to the set "stagin"`, `did you mean "staging"`)
		f.PreviewRefused(pullRequest, f.Edit(f.bazaar(), "type: worker", "type: wroker"), likeStaging, "the hub refuses the Application", "wroker")
		f.Eventually(func() error { return f.NothingLeftOfPreview(pullRequest) })
	})
	step(t, "it answers with staging's settings and the new image", func(f fixture) {
		preview = f.PreviewUp(pullRequest, f.bazaar(), append(likeStaging, "--ttl=2h")...)
		if len(preview.URLs) != 1 || preview.URLs[0].URL != "http://storefront-default."+preview.Cluster+".previews.example.com" {
			f.Fatalf("the URLs are %v", preview.URLs)
		}
		f.expectPreviewAnswers(preview, "/", "staging in eu")
		f.expectPreviewAnswers(preview, "/etc/release", "2.0")
		f.expectPreviewAnswers(preview, "/env/PASSWORD", "only-for-previews")
		f.Must(suite.Contains(strings.Join(preview.LeftOut, "\n"), `component "credentials"`))
		f.Must(suite.Contains(f.Do("flotilla", "preview", "list", suite.AsPreviewer), pullRequest, "Ready", preview.URLs[0].URL))
		f.Must(suite.Contains(f.Do("kubectl", "get", "resourcequota", "--namespace=vcluster-"+preview.Cluster), "/8Gi"))
		claim = f.previewsClaim(preview)
		f.Running(preview.Application)
	})
	step(t, "no other Application lands on it", func(f fixture) {
		const other = `{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: other}, spec: {
  components: [{name: other, type: worker, properties: {image: "registry.example.com/storefront:1.0"}}],
  policies: [{name: where, type: clusterset-topology, properties: {%s}}],
  workflow: {steps: [{name: ship, type: clusterset-deploy, properties: {policies: [where]}}]}}}`
		for topology, want := range map[string]string{
			"clusterSets: [staging, everything]":  `set "everything" has no member`,
			"clusterSelector: {}":                 "selects no cluster",
			"clusters: [" + preview.Cluster + "]": "is a preview environment",
		} {
			out, _ := f.User.RunOn(f.Context(), fmt.Sprintf(other, topology), "flotilla", "validate")
			f.Must(suite.Contains(out, want))
		}
		f.Do("kubectl", "delete", "clusterset", "everything")
	})
	step(t, "its developer gains nothing", func(f fixture) {
		f.PreviewRefused("pr-8", f.bazaar(), likeStaging, "no more previews than 1")
		onHub := f.Edit(f.bazaar(), "traits: [", "traits: [{type: labels, properties: {app.oam.dev/cluster: local}}, ")
		f.PreviewRefused(pullRequest, onHub, likeStaging, "a preview cannot put an object on the hub")
		f.expectPreviewAnswers(preview, "/", "staging in eu")
		account := "--as=system:serviceaccount:default:flotilla-preview-" + preview.Cluster
		for _, as := range []string{suite.AsPreviewer, account} {
			for _, action := range []string{"get secrets", "create applications", "create deployments", "list vclusterenvironments"} {
				if out, _ := f.User.Run(f.Context(), "kubectl", append([]string{"auth", "can-i", as}, strings.Fields(action)...)...); !strings.HasSuffix(out, "no\n") {
					f.Errorf("kubectl auth can-i %s %s printed %q", as, action, out)
				}
			}
		}
	})
	step(t, "a crashing image fails it, and an update mends it", func(f fixture) {
		f.PreviewRefused(pullRequest, f.bazaar(), []string{"--like=staging"}, "the shelves have collapsed")
		updated := f.PreviewUp(pullRequest, f.Edit(f.bazaar(), "staging in", "updated in"), likeStaging...)
		if updated.Cluster != preview.Cluster || !updated.ExpiresAt.Equal(preview.ExpiresAt) || f.previewsClaim(updated) != claim {
			f.Errorf("the update gave %+v or another claim, after %+v", updated, preview)
		}
		f.expectPreviewAnswers(preview, "/", "updated in eu")
	})
	step(t, "it is extended, within the policy's limit", func(f fixture) {
		later := preview.ExpiresAt.Add(3 * time.Hour).UTC().Format(time.RFC3339)
		f.Must(suite.Contains(f.Do("flotilla", "preview", "extend", pullRequest, "--by=3h", suite.AsPreviewer), later))
		f.Must(suite.Contains(f.Do("kubectl", "get", "application", preview.Application, "--output=jsonpath={.spec.policies}"), later))
		out, _ := f.User.Run(f.Context(), "flotilla", "preview", "extend", pullRequest, "--by=168h", suite.AsPreviewer)
		f.Must(suite.Contains(out, "at most"))
	})
	step(t, "it sleeps, and keeps its data", func(f fixture) {
		inside := f.Cluster(preview.Cluster)
		note := &corev1.ConfigMap{Data: map[string]string{"written": "before"}}
		note.Namespace, note.Name = user.Namespace, "note"
		f.Must(inside.Create(f.Context(), note))
		f.Must(suite.Contains(f.Do("flotilla", "preview", "sleep", pullRequest, suite.AsPreviewer), "is Asleep"))
		if pods := f.Do("kubectl", "get", "pods", "--namespace=vcluster-"+preview.Cluster, "--output=name"); pods != "" {
			f.Errorf("asleep, it has %s", pods)
		}
		f.Must(suite.Contains(f.Do("flotilla", "preview", "wake", pullRequest, suite.AsPreviewer), "is Ready"))
		f.expectPreviewAnswers(preview, "/", "updated in eu")
		f.Must(inside.Get(f.Context(), types.NamespacedName{Namespace: note.Namespace, Name: note.Name}, note))
		if f.previewsClaim(preview) != claim {
			f.Error("the claim was replaced")
		}
	})
	step(t, "it expires, and leaves nothing", func(f fixture) {
		var object v1alpha1.PreviewEnvironment
		f.Must(f.User.Hub.Get(f.Context(), types.NamespacedName{Namespace: user.Namespace, Name: pullRequest}, &object))
		ttl := time.Since(object.CreationTimestamp.Time).Round(time.Second) + 15*time.Second
		f.Do("kubectl", "patch", "preview", pullRequest, suite.AsPreviewer, "--type=merge", fmt.Sprintf(`--patch={"spec":{"ttl":%q}}`, ttl))
		f.Do("kubectl", "delete", "pods", "--namespace=flotilla-system", "--selector=app.oam.dev/component=flotilla")
		f.Do("kubectl", "wait", "preview", pullRequest, "--for=jsonpath={.status.phase}=Deleting", "--timeout="+f.Limit.String())
		out, _ := f.User.Run(f.Context(), "flotilla", "preview", "extend", pullRequest, suite.AsPreviewer)
		f.Must(suite.Contains(out, "has expired"))
		f.Eventually(func() error { return errors.Join(f.NothingLeftOfPreview(pullRequest), f.volumes(preview.Cluster, 0)) })
		f.Must(suite.Contains(f.Do("flotilla", "preview", "down", pullRequest, suite.AsPreviewer), "nothing was deleted"))
	})
	step(t, "deleting its namespace leaves nothing, despite a finalizer inside", func(f fixture) {
		const held = `{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: held, namespace: leaving}, spec: {components: [{name: held, type: k8s-objects,
  properties: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/never]}}]}}]}}`
		f.Do("kubectl", "create", "namespace", "leaving")
		f.Apply(strings.NewReplacer("[default]", "[leaving]", "namespace: default", "namespace: leaving", "domain: previews.example.com", "addons: {knative-serving: {enabled: false}}").
			Replace(f.read("examples/previews.yaml")))
		f.PreviewUp("pr-9", held)
		f.Do("kubectl", "delete", "namespace", "leaving", "--timeout="+f.Limit.String())
		f.Eventually(func() error { return f.NothingLeftOfPreview("pr-9") })
		f.Do("kubectl", "delete", "--filename=examples/previews.yaml")
	})
}

func (f fixture) expectPreviewAnswers(preview previewenv.Preview, path, want string) {
	f.Helper()
	f.Eventually(func() error {
		answer, err := f.curlWaiting(preview.URLs[0].URL + path)
		return errors.Join(err, suite.Contains(answer, want))
	})
}

func (f fixture) previewsClaim(preview previewenv.Preview) types.UID {
	f.Helper()
	var claim corev1.PersistentVolumeClaim
	f.Must(f.Cluster(preview.Cluster).Get(f.Context(), types.NamespacedName{Namespace: user.Namespace, Name: "archive"}, &claim))
	return claim.UID
}
