package sleep

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
)

func TestCheckVolumes(t *testing.T) {
	for controlPlane, refused := range map[string]bool{
		`{}`: false,
		`{"statefulSet":{"persistence":{"volumeClaim":{"enabled":"auto","size":"1Gi"}}}}`:                        false,
		`{"statefulSet":{"persistence":{"volumeClaim":{"enabled":false}}}}`:                                      true,
		`{"statefulSet":{"persistence":{"volumeClaim":{"enabled":"false"}}}}`:                                    true,
		`{"statefulSet":{"persistence":{"volumeClaim":{"enabled":false},"volumeClaimTemplates":[{}]}}}`:          false,
		`{"backingStore":{"etcd":{"deploy":{"statefulSet":{"persistence":{"volumeClaim":{"enabled":false}}}}}}}`: true,
	} {
		if err := CheckVolumes(&runtime.RawExtension{Raw: []byte(`{"controlPlane":` + controlPlane + `}`)}); (err != nil) != refused {
			t.Errorf("%s gives %v", controlPlane, err)
		}
	}
}
