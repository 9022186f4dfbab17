package admission

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/vcluster/sleep"
)

// CheckSleep returns what is wrong with the sleep schedule in the properties of a vcluster component. It may be nil.
func CheckSleep(schedule *v1alpha1.SleepSchedule, properties *field.Path) input.Problems {
	var problems input.Problems
	_, errs := sleep.Parse(schedule, field.NewPath("sleep"))
	for _, err := range errs {
		problems = append(problems, input.ProblemAt(properties.Child(err.Field), "%s %q: %s", err.Field, err.BadValue, err.Detail))
	}
	return problems
}

// checkSleepSchedules returns the problems in the schedules of an Application's vClusters.
func checkSleepSchedules(app *v1beta1.Application) input.Problems {
	var problems input.Problems
	for i, c := range app.Spec.Components {
		var properties struct {
			Sleep *v1alpha1.SleepSchedule `json:"sleep"`
		}
		// KubeVela refuses a property of the wrong type.
		if kubevela.IsVCluster(c) && json.Unmarshal(kubevela.RawProperties(c.Properties), &properties) == nil {
			problems = append(problems, CheckSleep(properties.Sleep, field.NewPath("spec", "components").Index(i).Child("properties"))...)
		}
	}
	return problems
}

// checkEnvironmentSleep refuses a VClusterEnvironment whose schedule or zone is wrong, which its CRD cannot see, or that
// has a schedule and no volume.
func checkEnvironmentSleep(_ context.Context, req admission.Request) admission.Response {
	var env v1alpha1.VClusterEnvironment
	if err := json.Unmarshal(req.Object.Raw, &env); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	_, problems := sleep.Parse(env.Spec.Sleep, field.NewPath("spec", "sleep"))
	if err := sleep.CheckVolumes(env.Spec.Values); err != nil && env.Spec.Sleep != nil {
		problems = append(problems, field.Forbidden(field.NewPath("spec", "sleep"), err.Error()))
	}
	if len(problems) == 0 {
		return admission.Allowed("")
	}
	invalid := apierrors.NewInvalid(v1alpha1.GroupVersion.WithKind(v1alpha1.KindVClusterEnvironment).GroupKind(), env.Name, problems)
	return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Result: &invalid.ErrStatus}}
}
