package hub

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

// invalidEdits can be found without a cluster. Admission and the step report each with the same message.
var invalidEdits = map[string]struct{ application, old, new, want string }{
	"enable":   {settingsApplication, "{policies:", "{enabled: false, policies:", `unknown field "enabled"`},
	"strategy": {settingsApplication, "{policies:", "{rolloutStrategy: {type: Progressiv}, policies:", `did you mean "Progressive"?`},
	"topology": {settingsApplication, "{clusterSets:", "{exlude: [member1], clusterSets:", `did you mean "exclude"?`},
	"patch":    {settingsApplication, "op: replace", "op: replce", `did you mean "replace"?`},
	"field":    {joinApplication, "%s", "dnsTimeOut: 1m", `unknown field "dnsTimeOut"`},
	"duration": {joinApplication, "%s", "dnsTimeout: soon", `"soon"`},
}

func TestInvalidApplicationsFailVelaUp(t *testing.T) {
	f := parallel(t, "mistaken")
	for _, m := range invalidEdits {
		f.Refused(f.Edit(f.fill(m.application), m.old, m.new), "applications.flotilla.oam.dev", m.want)
	}
}

// TestWhileFlotillaIsDown is not parallel, because it stops the controller.
func TestWhileFlotillaIsDown(t *testing.T) {
	f := fixture{suite.New(t, limit), "down"}
	f.defineSet("staging", "member1")
	f.defineSet("prod", "member2")
	f.scaleController(0)

	f.Up(`{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: unrelated}, spec: {components: [
  {name: note, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: note}}]}}]}}`)
	f.Running("unrelated")

	// While the webhook is down, the steps report the problems.
	for name, m := range invalidEdits {
		renamed := strings.NewReplacer("{name: NAME}\nspec", "{name: down-"+name+"}\nspec", "NAME-join", "down-"+name).Replace(m.application)
		f.Up(f.Edit(f.fill(renamed), m.old, m.new))
	}
	f.scaleController(2)
	for name, m := range invalidEdits {
		f.Fails("down-"+name, m.want)
	}
	f.Must(f.settingsAbsent("member1"))
}

// scaleController pauses the addon while the controller is stopped. Otherwise KubeVela would start the controller
// again at its next repair.
func (f fixture) scaleController(replicas int32) {
	f.Helper()
	if replicas == 0 {
		f.PauseAddon()
	} else {
		defer f.ResumeAddon()
	}
	f.Do("kubectl", "scale", "--namespace=flotilla-system", "deployment/flotilla", fmt.Sprint("--replicas=", replicas))
	f.Eventually(func() error {
		var d appsv1.Deployment
		err := f.User.Hub.Get(f.Context(), types.NamespacedName{Namespace: "flotilla-system", Name: "flotilla"}, &d)
		if err == nil && (d.Status.ObservedGeneration != d.Generation || d.Status.ReadyReplicas != replicas) {
			return fmt.Errorf("the controller has %d ready replicas", d.Status.ReadyReplicas)
		}
		return err
	})
}
