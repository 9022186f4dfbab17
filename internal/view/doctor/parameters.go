package doctor

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/internal/vcluster/netprobe"
)

var configMapRef = ref{"v1", "ConfigMap", systemNamespace, netprobe.ConfigMap}

// parameters are the addon's parameters that the checks depend on, as addon/resources/doctor.cue records them.
type parameters struct {
	Registry, PullSecret string
	// CrossplaneNamespace is empty unless vClusters are on.
	CrossplaneNamespace string
	NodeSelector        map[string]string
	Tolerations         []corev1.Toleration
}

func parametersIn(configMap fact[corev1.ConfigMap]) (p fact[parameters]) {
	if p.err = configMap.err; p.err == nil {
		p.err = json.Unmarshal([]byte(configMap.value.Data["parameters"]), &p.value)
	}
	return p
}

// configMapFailure returns the finding for a check that could not read the ConfigMap. Earlier releases do
// not have one.
func configMapFailure[T any](f fact[T]) Finding {
	if f.notFound() {
		return newFinding(Unchecked, "not checked, because the %s is missing", configMapRef).withFix(fixReinstall)
	}
	return readFailure(f.err, "get the "+configMapRef.String())
}
