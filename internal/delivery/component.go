package delivery

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/pkg/cue/definition"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A component is the state of one inventory component during a sync.
type component struct {
	v1alpha1.InventoryComponent
	content Content
	// decodeErr is set if the content could not be decoded.
	decodeErr error
	objects   []*object
	// hasTurn is true if the component's pending objects may be applied now.
	hasTurn bool
	health  rollout.ComponentHealth
}

func (p *syncPass) load(recorded v1alpha1.InventoryComponent) *component {
	c := &component{
		InventoryComponent: recorded, hasTurn: slices.Contains(p.order.Apply, recorded.ID()) && !p.order.ReadOnly,
		health: rollout.ComponentHealth{State: rollout.Unknown, Message: "waiting for the cluster to answer"},
	}
	if c.content, c.decodeErr = Decode(recorded, p.key); c.decodeErr != nil {
		return c
	}
	for _, entry := range recorded.Objects {
		o := &object{component: c, entry: entry, planned: c.content.Find(entry)}
		o.applied.Store(entry.Applied)
		c.objects = append(c.objects, o)
	}
	p.secrets = masking.Join(p.secrets, c.content.Secrets())
	return c
}

func (c *component) dependsOn(other *component) bool {
	return other.Name != c.Name && slices.Contains(c.DependsOn, other.Name)
}

// syncComponent syncs a component's hooks and objects, stage by stage. If waitingFor
// is not empty, it describes what the pending objects must wait for.
func (p *syncPass) syncComponent(ctx context.Context, c *component, waitingFor string) {
	if c.decodeErr != nil {
		c.health = rollout.ComponentHealth{State: rollout.Broken, Message: c.decodeErr.Error()}
		return
	}
	c.health = rollout.ComponentHealth{}
	waitingFor = p.syncHooks(ctx, c, preHooks, waitingFor)
	for _, stage := range []render.Stage{render.PreDispatch, render.DefaultDispatch, render.PostDispatch} {
		objects := slices.DeleteFunc(slices.Clone(c.objects), func(o *object) bool { return o.stage() != stage || len(o.entry.Hooks) > 0 })
		// Apply ConfigMaps and Secrets before the objects that may read them.
		for _, settings := range []bool{true, false} {
			forEachConcurrently(p.slots, slices.DeleteFunc(slices.Clone(objects), func(o *object) bool {
				return o.isSetting() != settings || isNamespaceOrCRD(o.entry.ObjectReference)
			}), func(o *object) { p.syncObject(ctx, o, waitingFor) })
		}
		for _, o := range objects {
			c.includeHealth(o)
		}
		for _, check := range c.content.HealthChecks {
			if c.stageOf(check) == stage {
				p.runCheck(c, check)
			}
		}
		if c.health.State != rollout.Healthy {
			waitingFor = cmp.Or(waitingFor, "the component's earlier objects to be healthy")
		}
	}
	p.syncHooks(ctx, c, postHooks, waitingFor)
	for _, o := range c.hooksAt(slices.Concat(preHooks, postHooks)) {
		c.includeHealth(o)
	}
}

// includeHealth adds an object's health to the component's. The worst state wins.
func (c *component) includeHealth(o *object) {
	if c.health.JobRunning = c.health.JobRunning || o.running; o.state > c.health.State {
		c.health.State, c.health.Message = o.state, o.entry.String()+": "+strings.TrimPrefix(o.message, o.entry.String()+": ")
	}
}

// objectsReadBy returns the objects that a definition's health check can read.
func (c *component) objectsReadBy(check render.HealthCheck) []*object {
	return slices.DeleteFunc(slices.Clone(c.objects), func(o *object) bool {
		return len(o.entry.Hooks) > 0 || o.entry.Trait != check.Trait && (check.Trait != "" || o.entry.Trait != definition.AuxiliaryWorkload)
	})
}

func (c *component) stageOf(check render.HealthCheck) render.Stage {
	if objects := c.objectsReadBy(check); len(objects) > 0 {
		return objects[0].stage()
	}
	return render.DefaultDispatch
}

// runCheck runs a definition's health check on the live objects, and adds the result to the component's health.
func (p *syncPass) runCheck(c *component, check render.HealthCheck) {
	if check.Criterion != nil {
		c.checkCriterion(check)
		return
	}
	byReplica := map[string][]*object{}
	for _, o := range c.objectsReadBy(check) {
		if o.planned == nil {
			return // The object has no recorded manifest, so the check cannot run.
		}
		byReplica[o.planned.Replica] = append(byReplica[o.planned.Replica], o)
	}
	if len(byReplica) == 0 {
		byReplica[""] = nil // A trait with no objects may still have a health check.
	}
	for _, replica := range slices.Sorted(maps.Keys(byReplica)) {
		p.checkReplica(c, check, replica, byReplica[replica])
	}
}

// checkReplica runs a health check on the objects for one key of a replication policy,
// or on all objects if there is no such policy.
func (p *syncPass) checkReplica(c *component, check render.HealthCheck, replica string, objects []*object) {
	in := render.HealthContext{Component: c.Name, Application: p.Application.Name, Revision: c.Revision, Outputs: map[string]map[string]any{}}
	inputs := []string{c.Digest, c.Revision}
	for _, o := range objects {
		if o.live == nil || o.ignored() {
			return // A missing object has its own message, and an ignored one is not checked.
		}
		inputs = append(inputs, string(o.live.GetUID()), o.live.GetResourceVersion())
		if o.live.SetManagedFields(nil); o.entry.Trait == "" {
			in.Output = o.live.Object
		} else {
			in.Outputs[o.planned.Output] = o.live.Object
		}
	}
	// An empty digest means that objects have moved to another component, so the definition's check no longer applies.
	if c.Digest == "" || check.Trait == "" && in.Output == nil {
		return
	}
	verdict, err := p.cache.evaluate(c.ID()+"/"+replica+"/"+check.Trait+"/"+digest(check), strings.Join(inputs, " "), func() (render.Health, error) {
		return check.Evaluate(p.Application.Namespace, in)
	})
	if err != nil {
		verdict.Message = err.Error()
	}
	if c.health.URL = cmp.Or(c.health.URL, verdict.URL); verdict.Healthy {
		return
	}
	subject := c.Name
	if check.Trait != "" {
		subject += ": trait " + check.Trait
	}
	switch message := subject + ": " + cmp.Or(verdict.Message, "not healthy"); {
	case c.health.State < rollout.Progressing:
		c.health.State, c.health.Message = rollout.Progressing, message
	case c.health.State == rollout.Progressing:
		c.health.Message += "; " + message
	}
}
