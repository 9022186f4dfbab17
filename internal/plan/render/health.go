package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/oam-dev/kubevela/pkg/appfile"
	"github.com/oam-dev/kubevela/pkg/cue/definition/health"

	"github.com/flotilla-oam/flotilla/internal/plan/helm"
	"github.com/flotilla-oam/flotilla/internal/plan/render/worker"
)

// A HealthCheck is the CUE with which a definition decides whether its live objects are healthy.
type HealthCheck struct {
	// Trait is the type of the trait that the check belongs to. It is empty for the component's own check.
	Trait   string `json:"trait,omitempty"`
	Policy  string `json:"policy,omitempty"`
	Message string `json:"message,omitempty"`
	Details string `json:"details,omitempty"`
	// Parameter holds the properties, but only if the check reads them. Otherwise a change to the properties would
	// count as a change to clusters whose objects stay the same.
	Parameter map[string]any `json:"parameter,omitempty"`
	// Criterion is an entry of a chart's healthStatus. If it is set, no other field is.
	Criterion *helm.HealthCriterion `json:"criterion,omitempty"`
}

func healthChecks(parsed *appfile.Component) []HealthCheck {
	var checks []HealthCheck
	add := func(trait string, template *appfile.Template, parameter map[string]any) {
		request := template.AsStatusRequest(nil)
		check, text := HealthCheck{Trait: trait, Policy: request.Health, Message: request.Custom, Details: request.Details}, request.Health+request.Custom+request.Details
		if strings.Contains(text, "parameter") {
			check.Parameter = parameter
		}
		if strings.TrimSpace(text) != "" {
			checks = append(checks, check)
		}
	}
	add("", parsed.FullTemplate, parsed.Params)
	for _, trait := range parsed.Traits {
		add(trait.Name, trait.FullTemplate, trait.Params)
	}
	return checks
}

// HealthContext is what a HealthCheck can read. The JSON keys are KubeVela's.
type HealthContext struct {
	Component   string `json:"name"`
	Application string `json:"appName"`
	Revision    string `json:"appRevision"`
	// Output is the live workload. Outputs has the other live objects, by their keys.
	Output  map[string]any            `json:"output,omitempty"`
	Outputs map[string]map[string]any `json:"outputs,omitempty"`
}

// Health is the result of a HealthCheck.
type Health struct {
	Healthy      bool
	Message, URL string
}

type healthJob struct {
	Check   HealthCheck
	Context json.RawMessage
}

// Evaluate runs the check. The CUE is a user's, so it runs with the same limits as rendering.
func (c HealthCheck) Evaluate(namespace string, context HealthContext) (Health, error) {
	data, err := json.Marshal(context)
	if err != nil {
		return Health{}, err
	}
	a, err := submit(job{Health: &healthJob{c, data}}, []string{namespace, context.Application, context.Revision, context.Component, c.Trait})
	if errors.Is(err, worker.ErrTime) || errors.Is(err, worker.ErrMemory) {
		err = fmt.Errorf("the definition's status block: %w", err)
	}
	return a.Health, err
}

func (j healthJob) evaluate() (Health, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(j.Context, &fields); err != nil {
		return Health{}, err
	}
	context := map[string]any{"parameter": j.Check.Parameter}
	for name, value := range fields {
		context[name] = value
	}
	// A health policy returns an error while a field that it reads is missing. The component is unhealthy until then.
	result, err := health.GetStatus(context, &health.StatusRequest{Health: j.Check.Policy, Custom: j.Check.Message, Details: j.Check.Details, Parameter: j.Check.Parameter})
	if err != nil && !result.Healthy && result.Message == "" {
		result.Message, _, _ = strings.Cut(err.Error(), "\n")
	}
	return Health{result.Healthy, result.Message, result.Details["url"]}, nil
}
