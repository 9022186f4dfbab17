package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"cuelang.org/go/cue/cuecontext"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/kubevela/workflow/pkg/cue/model/value"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
)

// The parts of its objects in which Flotilla 0.3.0 put its parameters, by the step that reads them.
var (
	installedWithDefaults = map[string]string{
		"controller": `spec: template: spec: containers: [{resources: limits: memory: "1Gi",
			args: ["--vclusters=true", "--impersonate-users=false", "--health-interval=1m", "--log-level=info"]}]`,
		"composition": `spec: pipeline: [{input: {providerConfig: "flotilla", defaultAddOns: ["knative-serving"],
			ingressAnnotations: {}, loadBalancerAnnotations: {}, addOns: [{name: "traefik", chart: {}}],
			vcluster: {repository: "https://charts.loft.sh", values: controlPlane: {}}}}]`,
		"guard": `spec: validations: [{messageExpression: "'which has: ` + strings.Join([]string{
			"controlPlane.coredns.deployment.replicas", "controlPlane.coredns.deployment.resources",
			"controlPlane.statefulSet.persistence.volumeClaim.size", "controlPlane.statefulSet.persistence.volumeClaim.storageClass",
			"controlPlane.statefulSet.resources", "logging.encoding", "policies.limitRange", "policies.resourceQuota",
		}, ", ") + `'"}]`,
		"crossplane": `metadata: labels: "app.kubernetes.io/instance": "flotilla-crossplane", subjects: [{namespace: "crossplane-system"}]`,
		"provider":   `spec: {runtimeConfigRef: name: "flotilla-provider-helm", package: "example.org/provider-helm:v1.4.0"}`,
	}
	installedWithParameters = map[string]string{
		"controller": `spec: template: spec: containers: [{resources: limits: memory: "2Gi",
			args: ["--vclusters=true", "--impersonate-users=true", "--health-interval=5m", "--log-level=debug", "--knative-webservice-namespace=web"]}]`,
		"composition": `spec: pipeline: [{input: {providerConfig: "ours", defaultAddOns: [], ingressClass: "nginx",
			ingressAnnotations: a: "b", loadBalancerAnnotations: c: "d", addOns: [{name: "traefik", chart: pullSecretRef: name: "login"}],
			vcluster: {repository: "oci://example.com/charts", values: controlPlane: advanced: defaultImageRegistry: "example.com/images"}}}]`,
		"guard":      `spec: validations: [{messageExpression: "'which has: logging, policies'"}]`,
		"crossplane": `metadata: labels: "app.kubernetes.io/instance": "crossplane", subjects: [{namespace: "platform"}]`,
		"provider":   `spec: {runtimeConfigRef: name: "flotilla-provider-helm", package: "example.org/provider-helm:v1.3.0"}`,
	}
)

// droppedParameters evaluates the outputs of the steps that read the installed objects, as KubeVela's workflow does.
func droppedParameters(t *testing.T, addon assembledAddon, parameters string, installed map[string]string) string {
	t.Helper()
	text, err := jsonAt(addon.with(t, `registry: "example.com/team", `+parameters), "output")
	must(t, err)
	var app v1beta1.Application
	must(t, json.Unmarshal([]byte(text), &app))
	var dropped string
	for _, step := range app.Spec.Workflow.Steps {
		source, reads := strings.CutPrefix(step.Name, "read-installed-")
		if !reads {
			continue
		}
		result := cuecontext.New().CompileString(fmt.Sprintf("parameter: dropped: %q\noutput: $returns: value: {%s}", dropped, installed[source]))
		output, err := value.LookupValueByScript(result, step.Outputs[0].ValueFrom)
		must(t, err)
		dropped, err = output.String()
		must(t, err)
	}
	return strings.TrimSpace(dropped)
}

func TestTheAddonFindsTheParametersThatItWouldReset(t *testing.T) {
	addon := assembled(t)
	for name, c := range map[string]struct {
		parameters string
		installed  map[string]string
		want       string
	}{
		"NothingInstalled": {},
		"Defaults":         {installed: installedWithDefaults},
		"NewParameters":    {parameters: `logLevel: "debug", imageMirror: "example.org"`, installed: installedWithDefaults},
		"NoneRepeated": {installed: installedWithParameters, want: `impersonateUsers=true healthInterval="5m" logLevel="debug" ` +
			`knativeWebserviceNamespaces=["web"] controllerMemory="2Gi" providerConfig="ours" ingressClass="nginx" ` +
			`ingressAnnotations={"a":"b"} loadBalancerAnnotations={"c":"d"} defaultAddons=[] imageMirror="example.com/images" ` +
			`chartMirror="oci://example.com/charts" chartPullSecret="login" allowedValues=["logging","policies"] ` +
			`installCrossplane=false crossplaneNamespace="platform" providerHelmVersion="v1.3.0"`},
		"RepeatedOrReset": {
			parameters: `vclusters: false, logLevel: "debug", healthInterval: "1m", reset: ["controllerMemory", "impersonateUsers"]`,
			installed:  installedWithParameters, want: `knativeWebserviceNamespaces=["web"]`,
		},
		"AnotherProviderHelm": {
			installed: map[string]string{"provider": `spec: {runtimeConfigRef: name: "default", package: "example.org/provider-helm:v1.3.0"}`},
			want:      "installProviderHelm=false",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, want := strings.Fields(droppedParameters(t, addon, c.parameters, c.installed)), strings.Fields(c.want)
			if diff := cmp.Diff(want, got, cmpopts.SortSlices(func(a, b string) bool { return a < b }), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("the parameters that would be reset (-want +got):\n%s", diff)
			}
		})
	}
}
