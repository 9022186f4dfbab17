package main

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/releaseutil"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/tools/gomod"
)

func ownCharts(t *testing.T) map[string]*chart.Chart {
	t.Helper()
	t.Chdir(repositoryRoot)
	charts, err := loadCharts(t.Context())
	must(t, err)
	t.Chdir("tools/dist")
	byName := map[string]*chart.Chart{}
	for _, c := range charts {
		byName[c.Name()] = c
	}
	return byName
}

// valuesOf returns an entry's values in a vCluster that has some other add-ons.
func valuesOf(t *testing.T, entry v1alpha1.VClusterAddOnSpec, with ...string) chartutil.Values {
	t.Helper()
	var values map[string]any
	convert(t, entry.Chart.Values, &values)
	for _, other := range with {
		var more map[string]any
		convert(t, entry.ValuesWith[other], &more)
		values = chartutil.CoalesceTables(more, values)
	}
	return values
}

func parseValues(t *testing.T, text string) chartutil.Values {
	t.Helper()
	values, err := chartutil.ReadValues([]byte(text))
	must(t, err)
	return values
}

// installed returns the objects of one kind that a chart installs, by name.
func installed[Object any](t *testing.T, c *chart.Chart, values chartutil.Values, kind string) map[string]Object {
	t.Helper()
	input, err := chartutil.ToRenderValues(c, values, chartutil.ReleaseOptions{Name: c.Name(), Namespace: "somewhere"}, nil)
	must(t, err)
	files, err := engine.Render(c, input)
	must(t, err)
	objects := map[string]Object{}
	for path, file := range files {
		if strings.HasSuffix(path, "/NOTES.txt") {
			continue
		}
		for _, document := range releaseutil.SplitManifests(file) {
			var head metav1.PartialObjectMetadata
			must(t, yaml.Unmarshal([]byte(document), &head))
			if head.Kind == kind {
				var object Object
				must(t, yaml.UnmarshalStrict([]byte(document), &object))
				objects[head.Name] = object
			}
		}
	}
	return objects
}

func TestOurChartsInstallWhatTheCatalogueChecks(t *testing.T) {
	charts := ownCharts(t)
	for name, entry := range catalogueWith(t, map[string]any{"imageMirror": "example.com/mirror"}) {
		if entry.Chart.Repository != ownRepository {
			continue
		}
		c, values := charts[entry.Chart.Name], valuesOf(t, entry)
		var deployments []string
		for _, d := range installed[appsv1.Deployment](t, c, values, "Deployment") {
			deployments = append(deployments, d.Name)
			for _, container := range d.Spec.Template.Spec.Containers {
				if !strings.HasPrefix(container.Image, "example.com/mirror/") || container.ReadinessProbe == nil {
					t.Errorf("%s: %s is not from the mirror, or has no readiness probe", name, container.Image)
				}
			}
		}
		slices.Sort(deployments)
		if diff := cmp.Diff(deployments, entry.Deployments); diff != "" {
			t.Errorf("%s: -installed +checked:\n%s", name, diff)
		}
		services := installed[corev1.Service](t, c, values, "Service")
		for _, check := range entry.Services {
			if !slices.ContainsFunc(services[check.Name].Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == check.Port }) {
				t.Errorf("%s: no Service %s has the port %d", name, check.Name, check.Port)
			}
		}
	}
}

func TestKnativesSettings(t *testing.T) {
	entry, knative := catalogueWith(t, nil)["knative-serving"], ownCharts(t)["knative-serving"]
	for name, c := range map[string]struct {
		values               chartutil.Values
		configMap, key, want string
	}{
		"Traefik is the ingress":      {valuesOf(t, entry), "config-network", "ingress-class", "traefik.ingress.networking.knative.dev"},
		"unless Istio is on":          {valuesOf(t, entry, "istio"), "config-network", "ingress-class", "istio.ingress.networking.knative.dev"},
		"the domain is the cluster's": {valuesOf(t, entry), "config-domain", "${cluster.domain}", ""},
		"Prometheus gets metrics":     {valuesOf(t, entry, "prometheus"), "config-observability", "metrics-protocol", "prometheus"},
		"queue-proxy counts requests": {nil, "config-observability", "request-metrics-protocol", "prometheus"},
		"also with Prometheus":        {valuesOf(t, entry, "prometheus"), "config-observability", "request-metrics-protocol", "prometheus"},
		"queue-proxy has limits":      {nil, "config-deployment", "queue-sidecar-memory-limit", "256Mi"},
		"a boolean becomes text": {
			chartutil.Values{"config": map[string]any{"autoscaler": map[string]any{"enable-scale-to-zero": false}}},
			"config-autoscaler", "enable-scale-to-zero", "false",
		},
		"a large number keeps its digits": {
			parseValues(t, `config: {defaults: {container-concurrency-max-limit: 1000000}}`),
			"config-defaults", "container-concurrency-max-limit", "1000000",
		},
		"a map becomes YAML": {
			parseValues(t, `config: {domain: {example.org: {selector: {app: shop}}}}`),
			"config-domain", "example.org", `{"selector":{"app":"shop"}}`,
		},
		"a template stays as it is": {
			parseValues(t, `config: {network: {domain-template: '{{index .Labels "team"}}-{{.Name}}.{{.Domain}}'}}`),
			"config-network", "domain-template", `{{index .Labels "team"}}-{{.Name}}.{{.Domain}}`,
		},
		"skipped registries join Knative's own": {
			parseValues(t, `skipTagResolving: {a.example: true, b.example: false, "c.example:5000": true}`),
			"config-deployment", "registries-skipping-tag-resolving", "kind.local,ko.local,dev.local,a.example,c.example:5000",
		},
		"or those of the entry": {
			parseValues(t, `{skipTagResolving: {a.example: true}, config: {deployment: {registries-skipping-tag-resolving: b.example}}}`),
			"config-deployment", "registries-skipping-tag-resolving", "b.example,a.example",
		},
	} {
		data := installed[corev1.ConfigMap](t, knative, c.values, "ConfigMap")[c.configMap].Data
		if got, ok := data[c.key]; !ok || got != c.want {
			t.Errorf("%s: %s has %s: %q, want %q", name, c.configMap, c.key, got, c.want)
		}
	}
}

func TestNetIstioIsOfKnativesMinorRelease(t *testing.T) {
	charts := ownCharts(t)
	serving, netIstio := charts["knative-serving"].AppVersion(), charts["net-istio"].AppVersion()
	if !strings.HasPrefix(netIstio, serving[:strings.LastIndex(serving, ".")+1]) {
		t.Errorf("Knative Serving is at %s, and net-istio at %s", serving, netIstio)
	}
}

func TestOurChartsRefuseValuesThatTheyDoNotKnow(t *testing.T) {
	for name, c := range ownCharts(t) {
		for _, unknown := range []string{`service: {type: LoadBalancer}`, `image: {pullPolicy: Always}`, `resources: {request: {cpu: 1}}`} {
			if _, err := chartutil.ToRenderValues(c, parseValues(t, unknown), chartutil.ReleaseOptions{}, nil); err == nil {
				t.Errorf("%s takes %s", name, unknown)
			}
		}
	}
}

func TestOurChartsTakeAllThatTheCatalogueGives(t *testing.T) {
	charts := ownCharts(t)
	catalogue := catalogueWith(t, map[string]any{"imageMirror": "team.azurecr.io/mirror", "openshift": true})
	for name, c := range charts {
		values := valuesOf(t, catalogue[name], slices.Collect(maps.Keys(catalogue[name].ValuesWith))...)
		if _, err := chartutil.ToRenderValues(c, values, chartutil.ReleaseOptions{}, nil); err != nil {
			t.Error(err)
		}
	}
}

func TestKnativesSchemaNamesItsConfigMaps(t *testing.T) {
	knative := ownCharts(t)["knative-serving"]
	var schema spec.Schema
	must(t, json.Unmarshal(knative.Schema, &schema))
	var named []string
	for _, name := range slices.Sorted(maps.Keys(schema.Properties["config"].Properties)) {
		named = append(named, "config-"+name)
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(installed[corev1.ConfigMap](t, knative, nil, "ConfigMap"))), named); diff != "" {
		t.Errorf("-installed +in the schema:\n%s", diff)
	}
}

func TestKnativesControllerFindsThePullSecretWhereDockerWould(t *testing.T) {
	pod := installed[appsv1.Deployment](t, ownCharts(t)["knative-serving"], nil, "Deployment")["controller"].Spec.Template.Spec
	want := &corev1.SecretVolumeSource{SecretName: "flotilla-pull", Optional: new(true), Items: []corev1.KeyToPath{{Key: corev1.DockerConfigJsonKey, Path: "config.json"}}}
	if diff := cmp.Diff(want, pod.Volumes[0].Secret); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	controller := pod.Containers[0]
	if mount := controller.VolumeMounts[0]; mount.Name != pod.Volumes[0].Name || !slices.Contains(controller.Env, corev1.EnvVar{Name: "DOCKER_CONFIG", Value: mount.MountPath}) {
		t.Errorf("DOCKER_CONFIG is not the folder of the Secret: %v, %v", controller.Env, mount)
	}
}

func TestOurChartsHaveNoDisruptionBudget(t *testing.T) {
	for name, c := range ownCharts(t) {
		for budget := range installed[policyv1.PodDisruptionBudget](t, c, nil, "PodDisruptionBudget") {
			t.Errorf("%s: with one replica, the budget %s keeps a node from being drained", name, budget)
		}
	}
}

func TestUserIDsAreLeftToOpenShift(t *testing.T) {
	charts := ownCharts(t)
	crossplane, err := gomod.Download(t.Context(), repositoryRoot+"/e2e/upstream/crossplane", "github.com/crossplane/crossplane/v2")
	must(t, err)
	charts["crossplane"], err = loader.LoadDir(crossplane.Dir + "/cluster/charts/crossplane")
	must(t, err)
	fixedID := regexp.MustCompile(`"(runAsUser|runAsGroup|fsGroup)"`)
	for openshift, want := range map[bool][]string{false: {"crossplane", "prometheus", "traefik"}, true: nil} {
		catalogue := catalogueWith(t, map[string]any{"openshift": openshift})
		var fixed []string
		for _, name := range slices.Sorted(maps.Keys(charts)) {
			deployments, err := json.Marshal(installed[appsv1.Deployment](t, charts[name], valuesOf(t, catalogue[name]), "Deployment"))
			if must(t, err); fixedID.Match(deployments) {
				fixed = append(fixed, name)
			}
		}
		if !slices.Equal(fixed, want) {
			t.Errorf("with openshift=%t, %v have fixed IDs, want %v", openshift, fixed, want)
		}
	}
}
