package delivery

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan"
)

func TestAWorkloadWithOutdatedSettingsNeedsATurn(t *testing.T) {
	const web = `{apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {containers: [{envFrom: [{configMapRef: {name: settings}}]}]}}}}`
	settings := parse(t, `{apiVersion: v1, kind: ConfigMap, data: {level: warn}}`)
	use := plan.SettingUse{Kind: "ConfigMap", Name: "settings"}
	for name, tc := range map[string]struct {
		running                string
		applied, hasTurn, want bool
	}{
		"Old":           {running: "old", applied: true, want: true},
		"Current":       {running: use.Digest(settings, nil), applied: true},
		"TakenOver":     {applied: true},
		"NotChangedYet": {running: "old"},
		"InItsTurn":     {running: "old", applied: true, hasTurn: true},
	} {
		t.Run(name, func(t *testing.T) {
			c := &component{hasTurn: tc.hasTurn}
			ref := v1alpha1.ObjectReference{APIVersion: "v1", Kind: use.Kind, Name: use.Name}
			setting := &object{component: c, entry: v1alpha1.InventoryObject{ObjectReference: ref}, planned: &Object{Manifest: settings}}
			reader := &object{component: c, planned: &Object{Manifest: parse(t, web)}, live: &unstructured.Unstructured{Object: parse(t, web)}}
			setting.applied.Store(tc.applied)
			plan.SettingsDigests{use.String(): tc.running}.Annotate(reader.live.Object)
			c.objects = []*object{setting, reader}
			p := &syncPass{Syncer: &Syncer{}, components: []*component{c}}
			p.findSettingRefs()
			if p.awaitRestarts(); c.health.AwaitsRestart != tc.want {
				t.Errorf("it awaits a restart: %t, want %t", c.health.AwaitsRestart, tc.want)
			}
		})
	}
}
