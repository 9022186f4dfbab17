package hub

import (
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestEveryReplicaIsDeployedAndCheckedForHealth(t *testing.T) {
	const blue, green, red = "ConfigMap/note-blue", "ConfigMap/note-green", "ConfigMap/note-red"
	s := newShop(t, "replicated", "member2")
	s.define(v1beta1.ComponentDefinitionKind, "NAME-note",
		`workload: {type: autodetects.core.oam.dev}, status: {healthPolicy: "isHealth: context.output.data.sick == _|_"}`, `
parameter: {}
output: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "\(context.name)-\(context.replicaKey)", data: key: context.replicaKey}`)
	s.components = parts{"{name: note, type: NAME-note}"}
	s.oneStep("")
	s.policies.put(policy("replication", "keys: [blue, green, red], selector: [note]"))
	s.steps.put(step("prod", "", "replication"))
	s.ship()
	s.expectField("member2", green, "data.key", "green")
	kept := s.snapshot(firstTwo, green, red)

	s.change("member2", green, `{"data": {"sick": "yes"}}`)
	s.entry("prod", "member2", v1alpha1.ClusterFailed, v1alpha1.ReasonUnhealthy, "note: not healthy")
	s.change("member2", green, `{"data": {"sick": null}}`)

	s.policies.put(policy("replication", "keys: [green, red], selector: [note]"))
	s.ship()
	s.awaitGone(firstTwo, blue)
	kept.expectKept()
}
