package admission

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	oamv1alpha1 "github.com/kubevela/pkg/apis/oam/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	oamutil "github.com/oam-dev/kubevela/pkg/oam/util"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// ownSteps refuses an Application with a step that imports the provider's package
// while vela-core has not loaded it. KubeVela would skip that step and call it a success.
type ownSteps struct {
	// hub is uncached: a step's definition often comes in the same file as its Application.
	hub client.Client
	// namespace is where the controller may try a definition.
	namespace string
}

func (o ownSteps) Handle(ctx context.Context, req admission.Request) admission.Response {
	var app v1beta1.Application
	if err := json.Unmarshal(req.Object.Raw, &app); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	app.Namespace = req.Namespace
	return respond(o.check(ctx, &app))
}

func (o ownSteps) check(ctx context.Context, app *v1beta1.Application) error {
	stepType, err := o.firstImporter(ctx, app)
	if stepType == "" {
		return err
	}
	err = o.hub.Create(ctx, kubevela.PackageProbe(o.namespace, kubevela.ProviderPackage), client.DryRunAll)
	if kubevela.IsPackageNotLoaded(err) {
		return refuse("the step type %s imports %s, which vela-core has not loaded, so the step would succeed without running; %s",
			stepType, kubevela.ProviderPackage, kubevela.HowToLoadPackages)
	} else if err != nil {
		return fmt.Errorf("cannot tell whether vela-core has loaded %s: %w", kubevela.ProviderPackage, err)
	}
	return nil
}

// firstImporter returns a type of step in the Application that imports the package, if there is one.
func (o ownSteps) firstImporter(ctx context.Context, app *v1beta1.Application) (string, error) {
	if err := o.inlineWorkflow(ctx, app); err != nil {
		return "", err
	}
	stepTypes := map[string]bool{}
	for _, step := range kubevela.Steps(app) {
		stepTypes[step.Type] = true
	}
	for _, stepType := range slices.Sorted(maps.Keys(stepTypes)) {
		var definition v1beta1.WorkflowStepDefinition
		switch err := oamutil.GetCapabilityDefinition(oamutil.SetNamespaceInCtx(ctx, app.Namespace), o.hub, &definition, stepType, app.Annotations); {
		case apierrors.IsNotFound(err): // KubeVela has it built in, or refuses it.
		case err != nil:
			return "", fmt.Errorf("cannot read the definition of the step type %s: %w", stepType, err)
		case kubevela.ImportsProviderPackage(&definition):
			return stepType, nil
		}
	}
	return "", nil
}

// inlineWorkflow gives an Application the steps of the Workflow that it refers to.
func (o ownSteps) inlineWorkflow(ctx context.Context, app *v1beta1.Application) error {
	if app.Spec.Workflow == nil || app.Spec.Workflow.Ref == "" {
		return nil
	}
	found := &unstructured.Unstructured{}
	found.SetGroupVersionKind(oamv1alpha1.SchemeGroupVersion.WithKind("Workflow"))
	if err := o.hub.Get(ctx, client.ObjectKey{Namespace: app.Namespace, Name: app.Spec.Workflow.Ref}, found); err != nil {
		return client.IgnoreNotFound(err)
	}
	var referred oamv1alpha1.Workflow
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(found.Object, &referred)
	app.Spec.Workflow.Steps = append(app.Spec.Workflow.Steps, referred.Steps...)
	return err
}
