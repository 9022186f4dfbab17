package sleep

import (
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// CheckVolumes returns an error if a vCluster's values turn off a volume that has its state. The state is then in
// a pod, which sleep deletes. values may be nil.
func CheckVolumes(values *runtime.RawExtension) error {
	var parsed map[string]any
	if values != nil {
		_ = json.Unmarshal(values.Raw, &parsed) // The composition function reports a value of the wrong type.
	}
	for _, path := range []string{"controlPlane.statefulSet.persistence", "controlPlane.backingStore.etcd.deploy.statefulSet.persistence"} {
		found, _, _ := unstructured.NestedFieldNoCopy(parsed, strings.Split(path, ".")...)
		persistence, _ := found.(map[string]any)
		enabled, _, _ := unstructured.NestedFieldNoCopy(persistence, "volumeClaim", "enabled")
		if templates, _ := persistence["volumeClaimTemplates"].([]any); fmt.Sprint(enabled) == "false" && len(templates) == 0 {
			return fmt.Errorf("values.%s.volumeClaim.enabled is false, so sleeping could lose everything in the vCluster; keep it awake, or create one with a volume", path)
		}
	}
	return nil
}
