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

// A component is one of an inventory's during a pass.
type component struct {
	v1alpha1.InventoryComponent
	content Content
	// unreadable is why there is no content, if there should be.
	unreadable error
	objects    []*object
	// hasTurn says that what is pending of it may be applied.
	hasTurn bool
	health  rollout.ComponentHealth
}

func (p *pass) load(held v1alpha1.InventoryComponent) *component {
	c := &component{
		InventoryComponent: held, hasTurn: slices.Contains(p.order.Apply, held.ID()) && !p.order.ReadOnly,
		health: rollout.ComponentHealth{State: rollout.Unknown, Message: "waiting for the cluster to answer"},
	}
	if c.content, c.unreadable = Decode(held, p.key); c.unreadable != nil {
		return c
	}
	for _, entry := range held.Objects {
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

// syncComponent goes through a component's stages. Hold says what its pending objects wait for, if anything.
func (p *pass) syncComponent(ctx context.Context, c *component, hold string) {
	if c.unreadable != nil {
		c.health = rollout.ComponentHealth{State: rollout.Broken, Message: c.unreadable.Error()}
		return
	}
	c.health = rollout.ComponentHealth{}
	hold = p.syncHooks(ctx, c, preHooks, hold)
	for _, stage := range []render.Stage{render.PreDispatch, render.DefaultDispatch, render.PostDispatch} {
		objects := slices.DeleteFunc(slices.Clone(c.objects), func(o *object) bool { return o.stage() != stage || len(o.entry.Hooks) > 0 })
		// Settings go before what may read them.
		for _, settings := range []bool{true, false} {
			each(p.slots, slices.DeleteFunc(slices.Clone(objects), func(o *object) bool {
				return o.isSetting() != settings || goesFirst(o.entry.ObjectReference)
			}), func(o *object) { p.syncObject(ctx, o, hold) })
		}
		for _, o := range objects {
			c.include(o)
		}
		for _, check := range c.content.HealthChecks {
			if c.stageOf(check) == stage {
				p.runCheck(c, check)
			}
		}
		if c.health.State != rollout.Healthy {
			hold = cmp.Or(hold, "the component's earlier objects to be healthy")
		}
	}
	p.syncHooks(ctx, c, postHooks, hold)
	for _, o := range c.hooksAt(slices.Concat(preHooks, postHooks)) {
		c.include(o)
	}
}

// include adds an object's health to the component's.
func (c *component) include(o *object) {
	if c.health.JobRunning = c.health.JobRunning || o.running; o.state > c.health.State {
		c.health.State, c.health.Message = o.state, o.entry.String()+": "+strings.TrimPrefix(o.message, o.entry.String()+": ")
	}
}

// judgedBy returns the objects that a definition's health check can read.
func (c *component) judgedBy(check render.HealthCheck) []*object {
	return slices.DeleteFunc(slices.Clone(c.objects), func(o *object) bool {
		return len(o.entry.Hooks) > 0 || o.entry.Trait != check.Trait && (check.Trait != "" || o.entry.Trait != definition.AuxiliaryWorkload)
	})
}

func (c *component) stageOf(check render.HealthCheck) render.Stage {
	if objects := c.judgedBy(check); len(objects) > 0 {
		return objects[0].stage()
	}
	return render.DefaultDispatch
}

// runCheck adds what a definition says of its live objects to a component's health.
func (p *pass) runCheck(c *component, check render.HealthCheck) {
	if check.Criterion != nil {
		c.checkCriterion(check)
		return
	}
	byReplica := map[string][]*object{}
	for _, o := range c.judgedBy(check) {
		if o.planned == nil {
			return // Nothing is to be made of it.
		}
		byReplica[o.planned.Replica] = append(byReplica[o.planned.Replica], o)
	}
	if len(byReplica) == 0 {
		byReplica[""] = nil // A trait with no objects may still have a verdict.
	}
	for _, replica := range slices.Sorted(maps.Keys(byReplica)) {
		p.checkReplica(c, check, replica, byReplica[replica])
	}
}

// checkReplica is runCheck for the objects of one key of a replication policy, or for all if there is none.
func (p *pass) checkReplica(c *component, check render.HealthCheck, replica string, objects []*object) {
	in := render.HealthContext{Component: c.Name, Application: p.Application.Name, Revision: c.Revision, Outputs: map[string]map[string]any{}}
	inputs := []string{c.Digest, c.Revision}
	for _, o := range objects {
		if o.live == nil || o.ignored() {
			return // The object has its own message, or nothing is to be made of it.
		}
		inputs = append(inputs, string(o.live.GetUID()), o.live.GetResourceVersion())
		if o.live.SetManagedFields(nil); o.entry.Trait == "" {
			in.Output = o.live.Object
		} else {
			in.Outputs[o.planned.Output] = o.live.Object
		}
	}
	// A component that has lost objects to another is no longer what its definition describes.
	if c.Digest == "" || check.Trait == "" && in.Output == nil {
		return
	}
	verdict, err := p.memory.judge(c.ID()+"/"+replica+"/"+check.Trait+"/"+digest(check), strings.Join(inputs, " "), func() (render.Health, error) {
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
