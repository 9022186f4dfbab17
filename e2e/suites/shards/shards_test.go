// Package shards tests Flotilla on a hub whose vela-core runs as two shards.
package shards

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/kubevela/pkg/controller/sharding"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/lab/fleet"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

// With so many, KubeVela's random choice leaves a shard empty once in 500 million runs.
const size = 30

const application = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: spread}
spec:
  components: [{name: settings, type: fleet-config, properties: {data: {version: "%d"}}}]
  policies: [{name: where, type: clusterset-topology, properties: {clusterSets: [all], namespace: spread}}]
  workflow:
    steps: [{name: ship, type: clusterset-deploy, properties: {policies: [where]}}]
`

func TestMain(m *testing.M) {
	os.Exit(lab.Within(lab.Options{HubOnly: true, Members: 2, Sharded: true}, m.Run))
}

func TestChildrenSpreadOverTheShards(t *testing.T) {
	f := suite.New(t, 3*time.Minute)
	f.ExplainFailure("spread")
	clusters, err := fleet.Register(t.Context(), f.User, slices.Repeat([]string{"all"}, size))
	f.Must(err)
	rollOut := func(version int) (shardOf map[string]string) {
		f.Up(fmt.Sprintf(application, version))
		f.Running("spread")
		objects, err := fleet.Objects(t.Context(), f.User, "spread")
		f.Must(err)
		for _, c := range clusters {
			if got := objects[c.ObjectKey("settings")].Data["version"]; got != fmt.Sprint(version) {
				t.Errorf("%s has version %q, want %d", c.Name, got, version)
			}
		}
		var children v1beta1.ApplicationList
		f.Must(f.User.Hub.List(t.Context(), &children, client.MatchingLabels{v1alpha1.LabelParent: "spread"}))
		shardOf = map[string]string{}
		for _, child := range children.Items {
			shardOf[child.Name], _ = sharding.GetScheduledShardID(&child)
		}
		return shardOf
	}

	shardOf := rollOut(1)
	if diff := cmp.Diff(shardOf, rollOut(2)); diff != "" {
		t.Errorf("an update has moved children (-before +after):\n%s", diff)
	}
	for shard, daemon := range map[string]string{sharding.MasterShardID: lab.VelaCore, lab.SecondShard: lab.SecondShard} {
		log, err := os.ReadFile(f.User.Path("logs", daemon+".log"))
		f.Must(err)
		own := 0
		for child, assigned := range shardOf {
			reconciled := strings.Contains(string(log), `"Start reconcile application" application="default/`+child+`"`)
			if reconciled != (assigned == shard) {
				t.Errorf("%s is assigned to %q, and whether %s has reconciled it is %t", child, assigned, shard, reconciled)
			} else if reconciled {
				own++
			}
		}
		if t.Logf("%s has %d of %d children", shard, own, len(shardOf)); own == 0 {
			t.Errorf("%s has no child", shard)
		}
	}

	f.Do("kubectl", "delete", "application", "spread")
	if left, err := fleet.Objects(t.Context(), f.User, "spread"); err != nil || len(left) > 0 {
		t.Errorf("the deletion has left %d objects: %v", len(left), err)
	}
}
