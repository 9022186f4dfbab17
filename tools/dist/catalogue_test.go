package main

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	repositoryRoot = "../.."
	ownRepository  = "oci://example.com/team/charts"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func convert(t *testing.T, from, into any) {
	t.Helper()
	data, err := json.Marshal(from)
	must(t, err)
	must(t, yaml.UnmarshalStrict(data, into))
}

func read(t *testing.T, file string) string {
	t.Helper()
	data, err := os.ReadFile(repositoryRoot + "/" + file)
	must(t, err)
	return string(data)
}

// catalogueWith returns the catalogue of an addon with the given parameters. An unknown field is an error.
func catalogueWith(t *testing.T, parameters map[string]any) map[string]v1alpha1.VClusterAddOnSpec {
	t.Helper()
	all := map[string]any{"registry": "example.com/team"}
	maps.Copy(all, parameters)
	source := read(t, "compositions/catalogue.cue") + read(t, "addon/parameter.cue") + `
		context: metadata: version: "1.2.3"`
	addon := cuecontext.New().CompileString(source).FillPath(cue.ParsePath("parameter"), all)
	var catalogue map[string]v1alpha1.VClusterAddOnSpec
	convert(t, addon.LookupPath(cue.ParsePath("catalogue")), &catalogue)
	return catalogue
}

func TestEveryEntryIsAValidVClusterAddOn(t *testing.T) {
	var crd apiextensionsv1.CustomResourceDefinition
	must(t, yaml.Unmarshal([]byte(read(t, "api/crds/flotilla.oam.dev_vclusteraddons.yaml")), &crd))
	var schema spec.Schema
	convert(t, crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"], &schema)
	for name, entry := range catalogueWith(t, map[string]any{"chartPullSecret": "login"}) {
		var fields map[string]any
		convert(t, entry, &fields)
		if err := validate.AgainstSchema(&schema, fields, strfmt.Default); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if len(entry.Deployments)+len(entry.Services)+len(entry.Conditions) == 0 {
			t.Errorf("%s has no check", name)
		}
	}
}

func TestNamesOfEntriesExist(t *testing.T) {
	catalogue := catalogueWith(t, nil)
	names := map[string][]string{"a shorthand": {"argo-cd", "crossplane", "istio", "knative-serving", "observability"}}
	for name, e := range catalogue {
		names[name] = slices.Concat(e.Requires, e.After, e.OnWith, e.Unless, strings.Fields(e.VersionOf), slices.Collect(maps.Keys(e.ValuesWith)))
	}
	for user, used := range names {
		for _, name := range used {
			if _, ok := catalogue[name]; !ok {
				t.Errorf("%s names %s, which is not in the catalogue", user, name)
			}
		}
	}
}

func TestNoEntryWaitsForItself(t *testing.T) {
	waiting := catalogueWith(t, nil)
	waits := func(name string) bool { _, ok := waiting[name]; return ok }
	for range len(waiting) {
		maps.DeleteFunc(waiting, func(_ string, e v1alpha1.VClusterAddOnSpec) bool {
			return !slices.ContainsFunc(slices.Concat(e.Requires, e.After), waits)
		})
	}
	if len(waiting) > 0 {
		t.Errorf("%v are never installed", slices.Sorted(maps.Keys(waiting)))
	}
}

// Under another name or namespace, an add-on would be uninstalled from a vCluster that
// moves to this catalogue. Under its old version, a chart would replace the released one.
func TestReleasedEntriesAreUpgradedInPlace(t *testing.T) {
	var released struct {
		AddOns []struct {
			Name string
			v1alpha1.VClusterAddOnSpec
		}
	}
	must(t, json.Unmarshal([]byte(read(t, "compositions/function/testdata/first-input.json")), &released))
	if len(released.AddOns) == 0 {
		t.Fatal("the first release's input has no add-ons")
	}
	catalogue := catalogueWith(t, nil)
	for _, then := range released.AddOns {
		if now := catalogue[then.Name]; now.Namespace != then.Namespace || now.Chart.Name != then.Chart.Name {
			t.Errorf("%s was the chart %s in %s, and is %q in %q", then.Name, then.Chart.Name, then.Namespace, now.Chart.Name, now.Namespace)
		}
		if strings.Contains(read(t, "metadata.yaml"), "version: "+then.Chart.Version+"\n") {
			t.Errorf("metadata.yaml has the version that %s was released under", then.Name)
		}
	}
}

func TestTheManualHasEveryEntryAtItsVersion(t *testing.T) {
	manual, charts := read(t, "docs/reference/addons.md"), ownCharts(t)
	for name, entry := range catalogueWith(t, nil) {
		version := entry.Chart.Version
		if entry.Chart.Repository == ownRepository {
			version = charts[entry.Chart.Name].AppVersion()
		}
		_, rest, _ := strings.Cut(manual, "\n| `"+name+"` |")
		if row, _, _ := strings.Cut(rest, "\n"); !strings.Contains(row, version) {
			t.Errorf("docs/reference/addons.md has no row for %s with %s", name, version)
		}
	}
}

func TestWhereUpstreamsChartsComeFrom(t *testing.T) {
	const istio = "https://blob.istio.io/istio-release/charts"
	public := map[string]string{
		"istio": istio, "istio-base": istio, "istio-gateway": istio,
		"argo-cd":       "https://argoproj.github.io/argo-helm",
		"crossplane":    "https://charts.crossplane.io/stable",
		"observability": "https://grafana-community.github.io/helm-charts",
	}
	login := &v1alpha1.SecretRef{Namespace: "crossplane-system", Name: "login"}
	for name, c := range map[string]struct {
		mirror string
		login  *v1alpha1.SecretRef
	}{
		"public repositories get no password":     {},
		"a mirror on the registry's host gets it": {"oci://example.com/mirror", login},
		"so does one over HTTPS, with no path":    {"https://example.com", login},
		"a mirror elsewhere does not":             {mirror: "oci://example.org/mirror"},
		"nor a host that only starts the same":    {mirror: "https://example.com.example.org/charts"},
	} {
		t.Run(name, func(t *testing.T) {
			parameters := map[string]any{"chartPullSecret": login.Name}
			if c.mirror != "" {
				parameters["chartMirror"] = c.mirror
			}
			for name, entry := range catalogueWith(t, parameters) {
				want := entry.Chart
				switch {
				case public[name] == "":
					want.Repository, want.Version, want.PullSecretRef = ownRepository, "1.2.3", login
				case c.mirror == "":
					want.Repository, want.PullSecretRef = public[name], nil
				default:
					want.Repository, want.PullSecretRef = c.mirror, c.login
				}
				if diff := cmp.Diff(want, entry.Chart); diff != "" {
					t.Errorf("%s: -want +got:\n%s", name, diff)
				}
			}
		})
	}
}

func TestWhatUpstreamsChartsAreGiven(t *testing.T) {
	plain, mirrored := catalogueWith(t, nil), catalogueWith(t, map[string]any{"imageMirror": "example.com/mirror"})
	for _, c := range []struct {
		entry, path     string
		plain, mirrored any
	}{
		{"istio", "global.hub", "docker.io/istio", "example.com/mirror/istio"},
		{"istio", "global.proxy.autoInject", "disabled", "disabled"},
		{"istio", "env.ENABLE_LEADER_ELECTION", "false", "false"},
		{"istio-gateway", "name", "istio-ingressgateway", "istio-ingressgateway"},
		{"istio-gateway", "service.type", "ClusterIP", "ClusterIP"},
		{"argo-cd", "global.image.repository", "quay.io/argoproj/argocd", "example.com/mirror/argoproj/argocd"},
		{"argo-cd", "redis.image.repository", "ecr-public.aws.com/docker/library/redis", "example.com/mirror/docker/library/redis"},
		{"argo-cd", "dex.enabled", false, false},
		{"crossplane", "image.repository", "xpkg.crossplane.io/crossplane/crossplane", "example.com/mirror/crossplane/crossplane"},
		{"observability", "global.imageRegistry", "docker.io", "example.com/mirror"},
	} {
		for _, side := range []struct {
			entry v1alpha1.VClusterAddOnSpec
			want  any
		}{{plain[c.entry], c.plain}, {mirrored[c.entry], c.mirrored}} {
			if got, err := valuesOf(t, side.entry).PathValue(c.path); got != side.want {
				t.Errorf("%s: %s is %v, want %v: %v", c.entry, c.path, got, side.want, err)
			}
		}
	}
}

func TestKnativeLeavesTagsOfACloudsRegistryToTheNodes(t *testing.T) {
	const ecr = "123456789012.dkr.ecr.eu-west-1.amazonaws.com"
	for name, c := range map[string]struct {
		parameters map[string]any
		want       []string
	}{
		"ECR":                       {map[string]any{"registry": ecr + "/team"}, []string{ecr}},
		"one host for both":         {map[string]any{"registry": ecr, "imageMirror": ecr + "/mirror"}, []string{ecr}},
		"Artifact Registry and ACR": {map[string]any{"registry": "europe-docker.pkg.dev/a/b", "imageMirror": "team.azurecr.io"}, []string{"europe-docker.pkg.dev", "team.azurecr.io"}},
		"only the mirror":           {map[string]any{"imageMirror": "eu.gcr.io/mirror"}, []string{"eu.gcr.io"}},
		"a pull Secret reaches it":  {map[string]any{"registry": ecr, "pullSecret": "login"}, nil},
		"a host that looks alike":   {map[string]any{"registry": "team.azurecr.io.example.com/gcr.io"}, nil},
	} {
		skipped, _ := valuesOf(t, catalogueWith(t, c.parameters)["knative-serving"])["skipTagResolving"].(map[string]any)
		if got := slices.Sorted(maps.Keys(skipped)); !slices.Equal(got, c.want) {
			t.Errorf("%s: skips %v, want %v", name, got, c.want)
		}
	}
}
