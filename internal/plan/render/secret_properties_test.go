package render

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

func TestSecretProperties(t *testing.T) {
	for name, tc := range map[string]struct {
		template, properties string
		want                 masking.Keys
	}{
		"Direct":       {template: `output: {kind: "Secret", metadata: name: parameter.name, stringData: pin: parameter.login.pin}`, want: masking.Keys{"pin"}},
		"Interpolated": {template: `outputs: a: stringData: url: "db://\(context.name):\(parameter["the-pin"])@db"`, want: masking.Keys{"the-pin"}},
		"Indirect": {template: `
			let raw = parameter.pin
			_encoded: base64.#Encode & {$params: raw}
			output: {kind: "Secret", if parameter.on {data: pin: _encoded.$returns}}`, want: masking.Keys{"pin"}},
		"Loop":      {template: `output: {kind: "Secret", data: {for k, v in parameter.logins {(k): v}}}`, want: masking.Keys{"logins"}},
		"Items":     {template: `outputs: {for s in parameter.list {(s.name): {kind: "Secret", data: s.values}}}`, want: masking.Keys{"values"}},
		"Whole":     {template: `output: {kind: "Secret", stringData: all: json.Marshal(parameter)}`, want: masking.Keys{"properties"}},
		"Cycle":     {template: `a: b, b: a, output: stringData: a`, want: masking.Keys{}},
		"ConfigMap": {template: `output: {kind: "ConfigMap", data: a: parameter.a}, parameter: stringData: parameter.b`, want: masking.Keys{}},
		"ByName":    {properties: `{"db": {"rootPassword": "a", "secretName": "b", "secret": [{"name": "c"}]}}`, want: masking.Keys{"rootPassword"}},
	} {
		t.Run(name, func(t *testing.T) {
			c := Component{Opaque: "it calls a provider", templates: []string{tc.template}}
			if tc.properties != "" {
				c.Spec = common.ApplicationComponent{Properties: &runtime.RawExtension{Raw: []byte(tc.properties)}}
			}
			if diff := cmp.Diff(tc.want, c.SecretProperties()); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
		})
	}
}
