package admission

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
)

// Check returns the problems in an Application's Flotilla steps, their policies, and the traits of its Knative
// Services. In the given namespaces, a webservice component is a Knative Service too.
func Check(app *v1beta1.Application, knativeWebserviceNamespaces ...string) input.Problems {
	knativeTypes := []string{render.KnativeService}
	if slices.Contains(knativeWebserviceNamespaces, app.Namespace) {
		knativeTypes = append(knativeTypes, render.Webservice)
	}
	problems := append(plan.CheckKnativeTraits(app, knativeTypes...), plan.CheckKnativeUse(app, knativeTypes...)...)
	for _, step := range kubevela.Steps(app) {
		if step.Type == kubevela.StepJoinCluster {
			_, found := kubevela.ReadJoin(app, step)
			problems = append(problems, found...)
		}
	}
	problems = append(problems, checkSleepSchedules(app)...)
	steps := plan.Steps(app)
	for _, step := range steps {
		problems = append(problems, step.Problems...)
	}
	if problems = append(problems, plan.CheckIgnored(app)...); len(steps) > 0 {
		problems = append(problems, plan.CheckVersions(app)...)
	}
	return problems.Grouped()
}

type applicationCheck struct{ knativeWebserviceNamespaces []string }

func (h applicationCheck) Handle(_ context.Context, req admission.Request) admission.Response {
	var app v1beta1.Application
	if err := json.Unmarshal(req.Object.Raw, &app); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if problems := Check(&app, h.knativeWebserviceNamespaces...); len(problems) > 0 {
		return admission.Denied(problems.Error())
	}
	return admission.Allowed("")
}
