package source

import (
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/yaml"
)

func TestARevisionIsNamedAfterTheHubsLatest(t *testing.T) {
	const deployed = `{spec: {components: [{name: web, properties: {a: 1, b: 2}}]}, status: {latestRevision: {name: shop-v7, revision: 7}}}`
	for _, c := range []struct{ app, onHub, want string }{
		{`{metadata: {name: shop}}`, `{}`, "shop-v1"},
		{`{metadata: {name: shop}, spec: {components: [{name: web, properties: {b: 2, a: 1}}]}}`, deployed, "shop-v7"},
		{`{metadata: {name: shop}, spec: {components: [{name: web, properties: {a: 1, b: 3}}]}}`, deployed, "shop-v8"},
		{`{metadata: {name: shop, annotations: {app.oam.dev/publishVersion: b}}, spec: {components: [{name: web, properties: {a: 1, b: 2}}]}}`, deployed, "shop-v8"},
	} {
		var app, onHub v1beta1.Application
		for text, into := range map[string]*v1beta1.Application{c.app: &app, c.onHub: &onHub} {
			if err := yaml.Unmarshal([]byte(text), into); err != nil {
				t.Fatal(err)
			}
		}
		if got := RevisionName(&app, &onHub); got != c.want {
			t.Errorf("%s is %s, want %s", c.app, got, c.want)
		}
	}
}
