package clustertemplate

import (
	"strings"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
)

// Hubs have stored this text, so every release must be able to read it.
const recordOfFormat1 = `{"format":1,` +
	`"template":{"repository":"https://example.com/templates.git","path":"vcluster","commit":"0123456789abcdef0123456789abcdef01234567","branch":"stable"},` +
	`"patches":{"repository":"git@example.com:shop/clusters.git","branch":"main","path":"clusters"},` +
	`"clusterSet":"prod","sources":["vcluster/environment.yaml"]}`

func applicationWith(record string) *v1beta1.Application {
	app := &v1beta1.Application{}
	app.Namespace, app.Name = "shop", "cluster-eu"
	app.Labels = map[string]string{"flotilla.oam.dev/templated-cluster": "eu"}
	app.Annotations = map[string]string{"flotilla.oam.dev/template": record}
	return app
}

func TestARecordOfFormat1IsReadAndWrittenUnchanged(t *testing.T) {
	c, err := clusterOf(applicationWith(recordOfFormat1))
	if err != nil {
		t.Fatal(err)
	}
	again := &v1beta1.Application{}
	if err := c.writeRecord(again); err != nil || again.Annotations[annotationRecord] != recordOfFormat1 {
		t.Errorf("it is written back as %s, %v", again.Annotations[annotationRecord], err)
	}
}

func TestAnEditedRecordIsValidatedLikeFlags(t *testing.T) {
	for old, edited := range map[string]string{
		`"format":1`:                        `"format":2`,
		`https://example.com/templates.git`: `--upload-pack=touch`,
		`"path":"vcluster"`:                 `"path":"../vcluster"`,
		`"path":"clusters"`:                 `"path":".git"`,
		`"commit":"0123`:                    `"commit":"--`,
		`"branch":"stable"`:                 `"branch":"--all"`,
	} {
		_, err := clusterOf(applicationWith(strings.Replace(recordOfFormat1, old, edited, 1)))
		if err == nil || !strings.Contains(err.Error(), "of Application shop/cluster-eu") {
			t.Errorf("with %s: got %v", edited, err)
		}
	}
}
