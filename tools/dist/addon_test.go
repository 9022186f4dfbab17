package main

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/parser"
)

// An assembledAddon is the text of the addon's CUE files, by name.
type assembledAddon map[string]string

func assembled(t *testing.T) assembledAddon {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "flotilla")
	t.Chdir(repositoryRoot)
	must(t, assembleAddon(folder))
	files, err := glob(filepath.Join(folder, "resources", "*.cue"))
	must(t, err)
	addon := assembledAddon{}
	for _, file := range append(files, filepath.Join(folder, "template.cue"), filepath.Join(folder, "parameter.cue")) {
		text, err := os.ReadFile(file)
		must(t, err)
		addon[filepath.Base(file)] = string(text)
	}
	return addon
}

// with puts the files together, and evaluates them, as vela addon enable does.
func (a assembledAddon) with(t *testing.T, parameters string) cue.Value {
	t.Helper()
	instance := &build.Instance{}
	for _, name := range slices.Sorted(maps.Keys(a)) {
		text := a[name]
		if name == "parameter.cue" {
			text = "package main\n" + text + "\ncontext: metadata: version: \"1.2.3\"\nparameter: {" + parameters + "}"
		}
		file, err := parser.ParseFile(name, text)
		must(t, err)
		must(t, instance.AddSyntax(file))
	}
	return cuecontext.New(cuecontext.EvaluatorVersion(cuecontext.EvalV3)).BuildInstance(instance)
}

func jsonAt(template cue.Value, path string) (string, error) {
	data, err := template.LookupPath(cue.ParsePath(path)).MarshalJSON()
	return string(data), err
}

func TestParametersReachTheAddonsObjects(t *testing.T) {
	const (
		private   = `registry: "example.com/team", pullSecret: "login", `
		pullRefs  = `[{"name":"flotilla-pull"}]`
		login     = `"pullSecretRef":{"namespace":"crossplane-system","name":"flotilla-login-example.com"}`
		chartAuth = `"auth":{"secretRef":{"namespace":"vela-system","name":"login"}}`
		identity  = `registry: "example.com/team", serviceAccountAnnotations: role: "puller", serviceAccountLabels: use: true`
	)
	// The value at each path of the template must contain the text, or must not contain it if it starts with an
	// exclamation mark.
	addon := assembled(t)
	for name, c := range map[string]struct {
		parameters string
		want       map[string]string
	}{
		"Defaults": {`registry: "example.com/team"`, map[string]string{
			"output": `!"flotilla-pull`, "function": "!runAsUser", "providerHelm": "!runAsUser", "controller": "!runAsUser", "webhook": `"port":9443`,
		}},
		"PullSecret": {private + `chartMirror: "oci://example.com/mirror"`, map[string]string{
			"networkProbe": pullRefs, "doctorConfigMap": `\"pullSecret\":\"login\"`,
			"controller": pullRefs, "function": pullRefs, "providerHelm": pullRefs, "crossplane.properties.values": `"imagePullSecrets":["flotilla-pull"]`,
			"crossplane": chartAuth, "vclusterChart": login, "catalogue.traefik": login, "catalogue.istio": login, "namespaces": "crossplane-system",
			"pullSecretCopier": `"--copy=crossplane-system/flotilla-pull","--login=example.com=crossplane-system/flotilla-login-example.com"`,
		}},
		"PublicMirror": {private + `chartMirror: "https://example.org"`, map[string]string{
			"crossplane": "!secretRef", "vclusterChart": "!pullSecretRef", "catalogue.istio": "!pullSecretRef", "catalogue.traefik": login,
		}},
		"PrivateMirrorAlone": {private + `chartMirror: "https://example.org:8443", chartLoginHosts: ["example.org:8443"]`, map[string]string{
			"crossplane": chartAuth, "vclusterChart": "flotilla-login-example.org-8443", "catalogue.traefik": "!pullSecretRef",
		}},
		"BothSecrets":       {private + `chartPullSecret: "charts"`, map[string]string{"catalogue.traefik": `"name":"charts"`, "pullSecretCopier": "!--login"}},
		"AnotherCrossplane": {private + `installCrossplane: false`, map[string]string{"namespaces": "!crossplane-system", "pullSecretAccess": "crossplane-system"}},
		"RolloutsAlone":     {`registry: "localhost:5001", pullSecret: "login", vclusters: false`, map[string]string{"controller": pullRefs, "pullSecretAccess": "!crossplane"}},
		"DockerHub": {`registry: "docker.io/team", pullSecret: "login"`, map[string]string{
			"catalogue.traefik.chart.repository": `"oci://registry-1.docker.io/team"`, "catalogue.traefik": "flotilla-login-registry-1.docker.io",
			"function": "docker.io/team/flotilla-function:v1.2.3",
		}},
		"CloudIdentity": {identity, map[string]string{
			"controllerAccess[0]": `"role":"puller"`, "controller": `"labels":{"use":"true"}`,
			"crossplane.properties.values.serviceAccount": `"role":"puller"`, "crossplane.properties.values.customLabels": `"use":"true"`,
			"providerHelm[0].spec.serviceAccountTemplate": `"role":"puller"`, "providerHelm[0].spec.deploymentTemplate": `"labels":{"use":"true"}`,
		}},
		"PrivateAuthority": {`registry: "example.com/team", registryCA: "ours"`, map[string]string{
			"crossplane": `"registryCaBundleConfig":{"name":"ours"`, "providerHelm": `"configMap":{"name":"ours"}`,
		}},
		"OpenShift": {`registry: "example.com/team", openshift: true`, map[string]string{
			"crossplane.properties.values.securityContextCrossplane": "false", "crossplane.properties.values.securityContextRBACManager": "false",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			template := addon.with(t, c.parameters)
			_, err := jsonAt(template, "output")
			must(t, err)
			for path, want := range c.want {
				got, err := jsonAt(template, path)
				must(t, err)
				if text, unwanted := strings.CutPrefix(want, "!"); strings.Contains(got, text) == unwanted {
					t.Errorf("%s: want %s in %.2000s", path, want, got)
				}
			}
		})
	}
}

func TestTheAddonRefusesARegistryThatCannotWork(t *testing.T) {
	addon := assembled(t)
	for parameters, want := range map[string]string{
		``:                                    "add registry=REGISTRY",
		`pullSecret: "login"`:                 "add registry=REGISTRY",
		`registry: "localhost:5001"`:          "a host with a dot",
		`registry: "kind-registry:5000/a.b"`:  "a host with a dot",
		`registry: "team"`:                    "docker.io/ACCOUNT",
		`registry: "docker.io/team/flotilla"`: "docker.io/ACCOUNT",
		`registry: "127.0.0.1:5001"`:          "a host that pods can reach",
		`registry: "https://example.com"`:     "no scheme",
		`registry: "example.com", imageMirror: "mirror:5000"`: "give imageMirror a host with a dot",
	} {
		if _, err := jsonAt(addon.with(t, parameters), "output"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got the error %v, want %q", parameters, err, want)
		}
	}
}

// A parameter that is set to its default must count as given, or an upgrade could not set it back.
func TestTheAddonRecordsWhichParametersWereGiven(t *testing.T) {
	const registry = `registry: "example.com/team"`
	addon := assembled(t)
	expect := func(parameters string, want ...string) {
		t.Helper()
		got, err := jsonAt(addon.with(t, parameters), `output.metadata.annotations."flotilla.oam.dev/parameters"`)
		if must(t, err); got != `"`+strings.Join(want, ",")+`"` {
			t.Errorf("with %s, the record is %s, want %v", parameters, got, want)
		}
	}
	expect(registry, "registry")
	expect(registry+`, reset: ["gateway"], imageMirror: "example.org", ingressAnnotations: a: "b"`, "imageMirror", "ingressAnnotations", "registry")

	text, err := jsonAt(addon.with(t, registry), "parameter")
	must(t, err)
	var defaults map[string]json.RawMessage
	must(t, json.Unmarshal([]byte(text), &defaults))
	maps.DeleteFunc(defaults, func(_ string, value json.RawMessage) bool { return string(value) == "{}" })
	all, err := json.Marshal(defaults)
	must(t, err)
	expect(string(all), slices.Sorted(maps.Keys(defaults))...)
}

// KubeVela's webhook evaluates all components once for each component and trait, and has 10 s.
func TestTheAddonsComponentsAreSmall(t *testing.T) {
	text, err := jsonAt(assembled(t).with(t, `registry: "example.com/team", pullSecret: "login"`), "output.spec.components")
	must(t, err)
	if len(text) > 8<<10 {
		t.Errorf("the addon's components take %d bytes; put objects in an objectsPart", len(text))
	}
}
