package faults

import (
	"fmt"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
)

const (
	early, late    = "early", "late"
	maxConcurrency = 2
	// broken is the last of the early clusters, so all the others have had their turn when it fails.
	broken = "c08"
)

const application = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: %[1]s}
spec:
  components: [%[2]s]
  policies:
    - {name: where, type: clusterset-topology, properties: {clusterSets: [early, late], namespace: %[1]s}}
    - name: per-set
      type: clusterset-override
      properties:
        clusterSetOverrides:
          - clusterSetName: early
            manifestOverrides:
              - resourceIdentifier: {component: settings}
                override:
                  specOverride: [{op: add, path: /data/override, value: "%[3]s on ${cluster.name}"}]
  workflow:
    steps:
      - {name: ship, type: clusterset-deploy, properties: {policies: [where, per-set], rolloutStrategy: {%[4]s}}}
`

// A scenario is an update from the old revision to a new one, which changes a
// value and an override, and adds a key and an object.
type scenario struct {
	name, strategy, brokenOn string
	// during reports whether the part that the kills are meant for is under way.
	during func(progress) bool
	// expected returns the end state that the manual describes. Anything that the manual does not specify is copied
	// from the argument.
	expected func(proxyfleet.Fleet, endState) endState
}

func (scenario) oldRevision(name string) string {
	return fmt.Sprintf(application, name, `{name: settings, type: fleet-config, properties: {data: {version: old}}}`, "old", "type: All")
}

func (s scenario) newRevision(name string) string {
	components := fmt.Sprintf(`{name: settings, type: fleet-config, properties: {data: {version: new, added: key}, brokenOn: %s}}, `+
		`{name: extra, type: fleet-config, properties: {data: {version: new}}}`, s.brokenOn)
	strategy := fmt.Sprintf("canaries: [c01], maxConcurrency: %d, onFailure: Rollback, %s", maxConcurrency, s.strategy)
	return fmt.Sprintf(application, name, components, "new", strategy)
}

var rollout = scenario{
	name: "rollout", strategy: "type: Progressive", brokenOn: "none",
	during: func(p progress) bool { return p.begun && !p.ended },
	expected: func(clusters proxyfleet.Fleet, _ endState) endState {
		want := endState{
			Phase:    common.ApplicationRunning,
			Outcomes: []v1alpha1.Outcome{v1alpha1.OutcomeCompleted, v1alpha1.OutcomeCompleted},
			Conditions: map[string]condition{
				v1alpha1.ConditionReady:   {metav1.ConditionTrue, v1alpha1.ReasonHealthy},
				v1alpha1.ConditionStalled: {metav1.ConditionFalse, v1alpha1.ReasonHealthy},
			},
			Clusters: map[string]cluster{}, Objects: map[string]object{},
		}
		for _, c := range clusters {
			want.Clusters[c.Name] = cluster{State: v1alpha1.ClusterComplete, Reason: v1alpha1.ReasonHealthy, Revision: "v2", Turns: 1, Inventory: []string{"extra", "settings"}}
			data := settings(c, "new")
			data["added"] = "key"
			want.Objects[c.ObjectKey("settings")] = object{Data: data, SameUID: true, Written: true}
			want.Objects[c.ObjectKey("extra")] = object{Data: healthy("new"), Written: true}
		}
		return want
	},
}

// The late clusters are a wave of their own, which the broken cluster holds back.
var rollback = scenario{
	name: "rollback", strategy: "type: ProgressivePerGroup, progressDeadline: 15s", brokenOn: broken,
	during: func(p progress) bool { return p.rollingBack && !p.ended },
	expected: func(clusters proxyfleet.Fleet, got endState) endState {
		want := endState{
			Phase:    common.ApplicationWorkflowFailed,
			Outcomes: []v1alpha1.Outcome{v1alpha1.OutcomeCompleted, v1alpha1.OutcomeRolledBack},
			Conditions: map[string]condition{
				v1alpha1.ConditionReady:      {metav1.ConditionFalse, v1alpha1.ReasonRolledBack},
				v1alpha1.ConditionStalled:    {metav1.ConditionTrue, v1alpha1.ReasonRolledBack},
				v1alpha1.ConditionRolledBack: {metav1.ConditionTrue, v1alpha1.ReasonRolledBack},
			},
			Clusters: map[string]cluster{}, Objects: map[string]object{},
		}
		for _, c := range clusters {
			back := cluster{State: v1alpha1.ClusterComplete, Reason: v1alpha1.ReasonRolledBack, Revision: "v1", Turns: 2, Inventory: []string{"settings"}}
			switch {
			case c.Name == broken:
				back.State = v1alpha1.ClusterFailed
			case c.Set == late:
				back.State, back.Reason, back.Turns = got.Clusters[c.Name].State, got.Clusters[c.Name].Reason, 0
			}
			want.Clusters[c.Name] = back
			want.Objects[c.ObjectKey("settings")] = object{Data: settings(c, "old"), SameUID: true, Written: c.Set == early}
		}
		return want
	},
}

func healthy(version string) map[string]string {
	return map[string]string{"version": version, "broken": "false"}
}

func settings(c proxyfleet.Cluster, version string) map[string]string {
	data := healthy(version)
	if c.Set == early {
		data["override"] = version + " on " + c.Name
	}
	return data
}
