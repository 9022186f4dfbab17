package delivery

import (
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

func TestWhichHooksBlockLaterObjects(t *testing.T) {
	certificate := v1alpha1.ObjectReference{APIVersion: "example.com/v1", Kind: "Certificate"}
	crd := v1alpha1.ObjectReference{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}
	for name, tc := range map[string]struct {
		entry v1alpha1.InventoryObject
		state rollout.HealthState
		want  bool
	}{
		"RunningJob":     {v1alpha1.InventoryObject{JobDigest: "a", Applied: true}, rollout.Progressing, true},
		"CompletedJob":   {v1alpha1.InventoryObject{JobDigest: "a", Applied: true}, rollout.Healthy, false},
		"NotReady":       {v1alpha1.InventoryObject{ObjectReference: certificate, Applied: true}, rollout.Progressing, false},
		"NotApplied":     {v1alpha1.InventoryObject{ObjectReference: certificate}, rollout.Progressing, true},
		"Failed":         {v1alpha1.InventoryObject{ObjectReference: certificate, Applied: true}, rollout.Broken, true},
		"NotEstablished": {v1alpha1.InventoryObject{ObjectReference: crd, Applied: true}, rollout.Progressing, true},
	} {
		if got := (&object{entry: tc.entry, state: tc.state}).blocksNext(); got != tc.want {
			t.Errorf("%s: got %t, want %t", name, got, tc.want)
		}
	}
}
