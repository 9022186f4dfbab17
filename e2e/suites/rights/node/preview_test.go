package node

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/flotilla-oam/flotilla/e2e/suites/rights"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

const worker = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: shop}
spec:
  components: [{name: work, type: worker, properties: {image: "registry.example.com/storefront:1.0"}}]
`

func TestAPreviewNeedsOnlyItsRole(t *testing.T) {
	f := newFixture(t)
	example, err := os.ReadFile(filepath.Join(f.User.Root, "examples/previews.yaml"))
	f.Must(err)
	f.Apply(f.Edit(string(example), "domain: previews.example.com", "addons: {knative-serving: {enabled: false}}"))

	const borrowing = `{apiVersion: flotilla.oam.dev/v1alpha1, kind: PreviewPolicy, metadata: {name: borrowing},
spec: {namespaces: [other], domain: example.com, secrets: [{namespace: kube-system, name: private}]}}`
	if err := f.ApplyAs(rights.Administrator, borrowing); err == nil {
		t.Error("an administrator had a Secret copied that they may not read")
	} else {
		f.Must(suite.Contains(err.Error(), "may not get the Secret kube-system/private"))
	}

	preview := f.PreviewUp("pr-1", worker)
	f.Running(preview.Application)
	actsAs := f.Do("kubectl", "get", "application", preview.Application, `--output=jsonpath={.metadata.annotations.app\.oam\.dev/username}`)
	if want := "system:serviceaccount:default:flotilla-preview-" + preview.Cluster; actsAs != want {
		t.Errorf("the Application acts as %q, want %q", actsAs, want)
	}
	if out, err := f.User.Run(t.Context(), "kubectl", "get", "--raw=/apis/cluster.core.oam.dev/v1alpha1/clustergateways/"+rights.Member+"/proxy/api", "--as="+actsAs); err == nil {
		t.Errorf("the preview's account reached another cluster: %s", out)
	}
	f.PreviewUp("pr-1", worker, "--image=work=registry.example.com/storefront:2.0")
	f.Do("flotilla", "preview", "extend", "pr-1", suite.AsPreviewer)

	f.Must(suite.Contains(f.Do("flotilla", "preview", "down", rights.Member, suite.AsPreviewer), "nothing was deleted"))
	f.Running(rights.Member)
	f.Do("flotilla", "preview", "down", "pr-1", suite.AsPreviewer)
	f.Eventually(func() error { return f.NothingLeftOfPreview("pr-1") })
}
