package main

import "maps"

const (
	flotillaAPI = "flotilla.oam.dev/v1alpha1"
	helmAPI     = "helm.crossplane.io/v1beta1"
)

func (e environment) name() string          { return e.Metadata.Name }
func (e environment) hostNamespace() string { return "vcluster-" + e.name() }
func (e environment) host() string          { return e.name() + "." + e.hostNamespace() + ".svc" }

// providerConfigName also names the vCluster's Release. The dot, which no
// environment's name has, keeps the names of two environments apart.
func (e environment) providerConfigName() string { return "vcluster." + e.name() }

type secretKey struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Key       string `json:"key"`
}

// kubeconfig is where vCluster exports its kubeconfig.
func (e environment) kubeconfig() secretKey {
	return secretKey{Namespace: e.hostNamespace(), Name: "vc-" + e.name(), Key: "config"}
}

func namespace(e environment) manifest {
	return manifest{APIVersion: "v1", Kind: "Namespace", Metadata: metadata{
		Name: e.hostNamespace(), Labels: map[string]string{"pod-security.kubernetes.io/enforce": "baseline"},
	}}
}

type reference struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

type releaseSpec struct {
	ProviderConfigRef reference `json:"providerConfigRef"`
	// Without a limit, provider-helm never retries a release that failed.
	RollbackLimit int32 `json:"rollbackLimit"`
	ForProvider   struct {
		Chart               chart          `json:"chart"`
		Namespace           string         `json:"namespace"`
		SkipCreateNamespace bool           `json:"skipCreateNamespace"`
		Values              map[string]any `json:"values,omitempty"`
	} `json:"forProvider"`
}

func release(objectName, releaseName, providerConfig, namespace string, c chart) (manifest, *releaseSpec) {
	spec := &releaseSpec{ProviderConfigRef: reference{Name: providerConfig}, RollbackLimit: 5}
	spec.ForProvider.Namespace, spec.ForProvider.Values = namespace, c.Values
	spec.ForProvider.Chart = c
	spec.ForProvider.Chart.Values = nil
	return manifest{APIVersion: helmAPI, Kind: "Release", Spec: spec, Metadata: metadata{
		Name: objectName, Annotations: map[string]string{"crossplane.io/external-name": releaseName},
	}}, spec
}

func vclusterRelease(e environment, in input) manifest {
	// KubeVela stores no TLS server name, so the endpoint must be in the certificate.
	c := in.VCluster
	c.Values = withValue(c.Values, []string{e.host()}, "controlPlane", "proxy", "extraSANs")
	c.Values = withValue(c.Values, "https://"+e.host()+":443", "exportKubeConfig", "server")
	m, spec := release(e.providerConfigName(), e.name(), in.ProviderConfig, e.hostNamespace(), c)
	spec.ForProvider.SkipCreateNamespace = true
	return m
}

func addOnRelease(e environment, a addOn) manifest {
	m, _ := release(e.providerConfigName()+"."+a.Name, a.Name, e.providerConfigName(), a.Namespace, a.Chart)
	return m
}

// withValue returns a copy of Helm values with one more set.
func withValue(values map[string]any, value any, path ...string) map[string]any {
	result := map[string]any{}
	maps.Copy(result, values)
	if len(path) > 1 {
		inner, _ := values[path[0]].(map[string]any)
		value = withValue(inner, value, path[1:]...)
	}
	result[path[0]] = value
	return result
}

func providerConfig(e environment) manifest {
	var spec struct {
		Credentials struct {
			Source    string    `json:"source"`
			SecretRef secretKey `json:"secretRef"`
		} `json:"credentials"`
	}
	spec.Credentials.Source, spec.Credentials.SecretRef = "Secret", e.kubeconfig()
	return manifest{APIVersion: helmAPI, Kind: "ProviderConfig", Metadata: metadata{Name: e.providerConfigName()}, Spec: spec}
}

type check struct {
	Name        string   `json:"name"`
	Namespace   string   `json:"namespace"`
	Deployments []string `json:"deployments"`
}

type registrationSpec struct {
	ForProvider struct {
		joinLimits
		KubeconfigSecretRef secretKey         `json:"kubeconfigSecretRef"`
		ClusterSet          string            `json:"clusterSet,omitempty"`
		Labels              map[string]string `json:"labels,omitempty"`
		Checks              []check           `json:"checks,omitempty"`
	} `json:"forProvider"`
}

func registration(e environment, addOns []addOn) manifest {
	var spec registrationSpec
	p := &spec.ForProvider
	p.joinLimits, p.KubeconfigSecretRef, p.ClusterSet, p.Labels = e.Spec.Join, e.kubeconfig(), e.Spec.ClusterSet, e.Spec.Labels
	for _, a := range addOns {
		p.Checks = append(p.Checks, check{a.Name, a.Namespace, a.Deployments})
	}
	// By these the rollout controller knows a cluster that an Application itself created.
	labels := maps.Clone(e.Metadata.Labels)
	maps.DeleteFunc(labels, func(key, _ string) bool { return key != "app.oam.dev/name" && key != "app.oam.dev/namespace" })
	return manifest{APIVersion: flotillaAPI, Kind: "ClusterRegistration", Metadata: metadata{Name: e.name(), Labels: labels}, Spec: spec}
}
