package delivery

import (
	"slices"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestAJobIsSupersededUntilKubeVelaHasTheVersionThatIsWanted(t *testing.T) {
	live := *convert[[]common.ApplicationComponent](t, parse(t, `components:
  - {name: source, outputs: [{name: schema, valueFrom: output.data.schema}]}
  - {name: database, inputs: [{from: schema, parameterKey: schema}]}
  - {name: migrate, dependsOn: [database]}
  - {name: api, dependsOn: [migrate]}`)["components"])
	var applied []v1alpha1.InventoryComponent
	for _, c := range live {
		applied = append(applied, v1alpha1.InventoryComponent{Name: c.Name, Delegated: true, Applied: true})
	}
	for pending, want := range map[string]bool{"": false, "source": true, "database": true, "migrate": true, "api": false} {
		inventory := slices.Clone(applied)
		for i := range inventory {
			inventory[i].Applied = inventory[i].Name != pending
		}
		if got := isSuperseded("migrate", live, inventory); got != want {
			t.Errorf("while %q is pending: got %t, want %t", pending, got, want)
		}
	}
	if !isSuperseded("migrate", live, applied[:2]) {
		t.Error("the Job of a dropped component may start")
	}
}
