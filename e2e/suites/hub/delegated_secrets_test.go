package hub

import (
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

func TestKubeVelasMessagesAboutADelegatedSecretAreMasked(t *testing.T) {
	s := newShop(t, "told-secret", "member2")
	s.define(v1beta1.ComponentDefinitionKind, "NAME-lock",
		`workload: {type: autodetects.core.oam.dev}, status: {healthPolicy: "isHealth: false", customStatus: 'message: "tried " + context.output.data.made + " and " + parameter.pin'}`, `
import "vela/kube"

parameter: pin: string
unused: kube.#Get & {$params: {cluster: "local", resource: {apiVersion: "v1", kind: "Namespace", metadata: name: "default"}}}
output: {apiVersion: "v1", kind: "Secret", metadata: name: context.name, stringData: {pin: parameter.pin, made: "by-the-definition"}}`)
	s.policies.drop("staging")
	s.steps, s.components = parts{step("prod", "")}, parts{`{name: lock, type: NAME-lock, properties: {pin: "4711"}}`}
	s.submit()
	s.Rollout(s.rollout, func(r *v1alpha1.ClusterSetRollout) error {
		return suite.Contains(suite.Entry(r.Status, "member2").Message, "tried (masked) and (masked)")
	})
}
