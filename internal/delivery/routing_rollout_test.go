package delivery

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A pipeline runs the real decisions and the real delivery together. It has a workflow step for each of two clusters.
type pipeline struct {
	t     *testing.T
	in    rollout.Input
	shops map[string]*shop
	// revisions is by ID, and shares has each way in which a cluster has shared its requests during the latest one.
	revisions map[string]*rollout.Revision
	shares    map[string][]string
}

var pipelineSteps = []string{"staging", "prod"}

func newPipeline(t *testing.T) *pipeline {
	p := &pipeline{t: t, shops: map[string]*shop{}, revisions: map[string]*rollout.Revision{}}
	p.in = rollout.Input{Application: rollout.Application{Name: "shop"}, Clusters: map[string]rollout.Cluster{}}
	for _, name := range pipelineSteps {
		p.shops[name], p.in.Clusters[name] = newShop(t), rollout.Cluster{UID: name, Reach: rollout.Reachability{Up: true}}
	}
	p.publish("one", "hello")
	p.await(v1alpha1.OutcomeCompleted, "one hello")
	return p
}

func (p *pipeline) publish(image, greeting string) {
	id := fmt.Sprint("shop-v", len(p.revisions)+1)
	revision := &rollout.Revision{ID: id, Name: id, Components: []string{"app"}}
	for _, name := range pipelineSteps {
		planned := &shop{fakeKnative: p.shops[name].fakeKnative}
		planned.release(id, image, greeting)
		c := planned.inventory.Components[0]
		revision.Steps = append(revision.Steps, &rollout.Step{
			Name: name, Components: []string{"app"}, Namespaces: []string{"shop"}, RollbackOnFailure: true,
			Traffic:  rollout.TrafficSteps{Percents: []int{0, 10}},
			Schedule: rollout.Schedule{Deadline: time.Hour, Waves: []rollout.Wave{{Name: name, Clusters: []string{name}, MaxConcurrency: 1}}},
			Placements: map[string]rollout.Placement{name: {
				Names: []string{"app"}, Namespaces: []string{"shop"}, Content: c.Digest,
				Components: []v1alpha1.InventoryComponent{{Name: "app", Namespace: "shop", Step: name, Digest: c.Digest, Content: c.Content, Objects: c.Objects}},
			}},
		})
	}
	p.revisions[id], p.in.Latest, p.shares = revision, revision, map[string][]string{}
	p.in.Application.Workflow = rollout.Workflow{Steps: map[string]rollout.WorkflowStep{"staging": {ID: id + "-staging", Phase: rollout.StepRunning}}}
}

// runUntil decides, syncs and reconciles in turn.
func (p *pipeline) runUntil(what string, done func() bool) {
	p.t.Helper()
	for range 150 {
		p.in.Now, p.in.LastGood, p.in.Targets = time.Now(), nil, p.revisions
		if kept := p.in.Record.LastGood(p.in.Latest.ID); kept != nil {
			p.in.LastGood = p.revisions[kept.ID]
		}
		result := rollout.Decide(p.in)
		p.in.Record = *convert[rollout.Record](p.t, result.Record)
		if steps := p.in.Application.Workflow.Steps; !result.Record.Run.Steps["staging"].CompletedAt.IsZero() {
			steps["staging"] = rollout.WorkflowStep{ID: steps["staging"].ID, Phase: rollout.StepSucceeded}
			steps["prod"] = rollout.WorkflowStep{ID: p.in.Latest.ID + "-prod", Phase: rollout.StepRunning}
		}
		if done() {
			return
		}
		for name, s := range p.shops {
			if inventory, changed := result.Inventories[name]; changed {
				s.inventory = inventory
			}
			order, ordered := result.Orders[name]
			if !ordered {
				continue
			}
			c := p.in.Clusters[name]
			s.syncer.Route(p.t.Context(), s.inventory, order)
			c.Observation = s.sync(order).Observation
			c.Observation.Preflights = map[string]string{}
			for _, preflight := range order.Preflights {
				c.Observation.Preflights[preflight.ID] = ""
			}
			c.Inventory = s.inventory
			p.in.Clusters[name] = c
			if s.reconcile(); len(s.list("services")) > 0 {
				p.shares[name] = slices.Compact(append(p.shares[name], fmt.Sprint(s.serving("web"))))
			}
		}
	}
	p.t.Fatalf("timed out waiting for %s; the shares were %v, and the run is %+v", what, p.shares, p.in.Record.Run)
}

// await waits for an outcome. Every user must have the release as soon as it is reported, and the pins must go afterwards.
func (p *pipeline) await(outcome v1alpha1.Outcome, release string) {
	p.t.Helper()
	p.runUntil(string(outcome), func() bool {
		return slices.ContainsFunc(p.in.Record.History, func(r v1alpha1.RevisionRecord) bool { return r.Revision == p.in.Latest.Name && r.Outcome == outcome })
	})
	for _, s := range p.shops {
		s.wantServing("web", "100% "+release)
	}
	rounds := 0
	p.runUntil("the release", func() bool { rounds++; return rounds > 10 })
	for _, s := range p.shops {
		s.wantServing("web", "100% "+release)
		s.wantUnpinned("web")
	}
}

func TestDecisionsAndDeliveryTogether(t *testing.T) {
	for _, interrupted := range []bool{false, true} {
		t.Run(fmt.Sprintf("Interrupted=%t", interrupted), func(t *testing.T) {
			t.Parallel()
			p := newPipeline(t)
			for _, s := range p.shops {
				s.interrupted = interrupted
			}
			p.failRollBackAndReplace()
		})
	}
}

func TestTheStatusHasTheShareThatARefusedRouteLeaves(t *testing.T) {
	p := newPipeline(t)
	staging := p.shops["staging"]
	p.publish("two", "hello")
	p.runUntil("10% in staging", func() bool { return len(staging.serving("web")) == 2 })
	staging.forbidden = true
	p.in.Latest.Steps[0].RollbackOnFailure = false
	p.runUntil("the halt", func() bool { return p.in.Record.Run.Steps["staging"].Halt != "" })

	staging.wantServing("web", "90% one hello", "10% two hello")
	status := rollout.Decide(p.in).Status(&v1alpha1.ClusterSetRollout{Spec: v1alpha1.ClusterSetRolloutSpec{Step: "staging"}})
	staging.want("the traffic in the status", &v1alpha1.TrafficStatus{Percent: 10}, status.Clusters[0].Traffic)
}

func (p *pipeline) failRollBackAndReplace() {
	prod := p.shops["prod"]

	p.publish("crashes", "hi")
	p.await(v1alpha1.OutcomeRolledBack, "one hello")
	prod.want("the shares in staging", []string{"[100% one hello]"}, p.shares["staging"])

	p.publish("two", "hi")
	p.runUntil("10% in prod", func() bool { return len(prod.serving("web")) == 2 })
	p.shops["staging"].wantServing("web", "100% two hi")
	undo := v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionRollback, Revision: p.in.Latest.Name}
	p.in.Application.Requests = []rollout.Request{{UID: "undo", RolloutRequestSpec: undo}}
	p.await(v1alpha1.OutcomeRolledBack, "one hello")
	p.in.Application.Requests = nil

	p.publish("three", "hey")
	p.runUntil("10% in prod", func() bool { return len(prod.serving("web")) == 2 })
	p.publish("four", "ho")
	p.await(v1alpha1.OutcomeCompleted, "four ho")
	prod.want("the shares in staging", []string{"[100% three hey]", "[90% three hey 10% four ho]", "[100% four ho]"}, p.shares["staging"])
	prod.want("the shares in prod", []string{"[100% one hello]", "[90% one hello 10% four ho]", "[100% four ho]"}, p.shares["prod"])
}
