package delivery

import (
	"slices"

	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// checkCriterion checks one entry of a chart's healthStatus, and adds the result to the component's health.
func (c *component) checkCriterion(check render.HealthCheck) {
	objects := c.objectsReadBy(check)
	i := slices.IndexFunc(objects, func(o *object) bool { return check.Matches(o.entry.Kind, o.entry.Name) })
	if i < 0 || objects[i].live == nil || c.health.State != rollout.Healthy {
		return // The object is a hook, which is checked as it runs, or the component is already unhealthy.
	}
	if unmet := check.Unmet(objects[i].live); unmet != "" {
		c.health.State, c.health.Message = rollout.Progressing, objects[i].entry.String()+": "+unmet
	}
}
