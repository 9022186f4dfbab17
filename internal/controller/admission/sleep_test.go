package admission

import (
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

func TestASleepScheduleNeedsAVolume(t *testing.T) {
	for enabled, allowed := range map[string]bool{"true": true, "false": false} {
		var req admission.Request
		req.Object.Raw = []byte(`{"spec": {"sleep": {"schedule": "0 20 * * *", "wake": "0 7 * * *"},
			"values": {"controlPlane": {"statefulSet": {"persistence": {"volumeClaim": {"enabled": ` + enabled + `}}}}}}}`)
		if response := checkEnvironmentSleep(t.Context(), req); response.Allowed != allowed {
			t.Errorf("with enabled: %s, got %+v", enabled, response.Result)
		}
	}
}
