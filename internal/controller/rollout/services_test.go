package rollout

import (
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
)

func TestKubeVelaRendersOnlyAComponentThatWasChecked(t *testing.T) {
	component := func(name, kind string, traits ...string) common.ApplicationComponent {
		c := common.ApplicationComponent{Name: name, Type: kind}
		for _, trait := range traits {
			c.Traits = append(c.Traits, common.ApplicationTrait{Type: trait})
		}
		return c
	}
	planned := component("web", "worker", "scaler")
	for name, tc := range map[string]struct {
		written common.ApplicationComponent
		want    bool
	}{
		"Same":          {planned, true},
		"TraitAdded":    {component("web", "worker"), true},
		"Added":         {component("other", "worker", "scaler"), false},
		"ChartReplaced": {component("web", "helmchart", "scaler"), false},
		"TraitDisabled": {component("web", "worker", "scaler", "calls-a-provider"), false},
	} {
		if got := isWrittenAs([]common.ApplicationComponent{tc.written}, planned); got != tc.want {
			t.Errorf("%s: got %t, want %t", name, got, tc.want)
		}
	}
}
