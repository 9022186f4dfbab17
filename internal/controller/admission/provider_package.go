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

// A providerPackageCheck rejects an Application with a step that imports the provider's CUE package, if vela-core
// has not loaded that package. KubeVela would skip the step and report success.
type providerPackageCheck struct {
	// hub is uncached, because a step's definition is often applied in the same file as its Application.
	hub client.Client
	// namespace is where the controller may create a definition as a dry run.
	namespace string
}

func (c providerPackageCheck) Handle(ctx context.Context, req admission.Request) admission.Response {
	var app v1beta1.Application
	if err := json.Unmarshal(req.Object.Raw, &app); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	app.Namespace = req.Namespace
	return respond(c.check(ctx, &app))
}

func (c providerPackageCheck) check(ctx context.Context, app *v1beta1.Application) error {
	stepType, err := c.firstImporter(ctx, app)
	if stepType == "" {
		return err
	}
	err = c.hub.Create(ctx, kubevela.PackageProbe(c.namespace, kubevela.ProviderPackage), client.DryRunAll)
	if kubevela.IsPackageNotLoaded(err) {
		return refuse("the step type %s imports %s, which vela-core has not loaded, so the step would succeed without running; %s",
			stepType, kubevela.ProviderPackage, kubevela.HowToLoadPackages)
	} else if err != nil {
		return fmt.Errorf("cannot tell whether vela-core has loaded %s: %w", kubevela.ProviderPackage, err)
	}
	return nil
}

// firstImporter returns the first step type in the Application that imports the package, or "" if none does.
func (c providerPackageCheck) firstImporter(ctx context.Context, app *v1beta1.Application) (string, error) {
	if err := c.inlineWorkflow(ctx, app); err != nil {
		return "", err
	}
	stepTypes := map[string]bool{}
	for _, step := range kubevela.Steps(app) {
		stepTypes[step.Type] = true
	}
	for _, stepType := range slices.Sorted(maps.Keys(stepTypes)) {
		var definition v1beta1.WorkflowStepDefinition
		switch err := oamutil.GetCapabilityDefinition(oamutil.SetNamespaceInCtx(ctx, app.Namespace), c.hub, &definition, stepType, app.Annotations); {
		case apierrors.IsNotFound(err): // The type is built in, or KubeVela rejects it.
		case err != nil:
			return "", fmt.Errorf("cannot read the definition of the step type %s: %w", stepType, err)
		case kubevela.ImportsProviderPackage(&definition):
			return stepType, nil
		}
	}
	return "", nil
}

// inlineWorkflow adds the steps of the Workflow object that an Application refers to.
func (c providerPackageCheck) inlineWorkflow(ctx context.Context, app *v1beta1.Application) error {
	if app.Spec.Workflow == nil || app.Spec.Workflow.Ref == "" {
		return nil
	}
	found := &unstructured.Unstructured{}
	found.SetGroupVersionKind(oamv1alpha1.SchemeGroupVersion.WithKind("Workflow"))
	if err := c.hub.Get(ctx, client.ObjectKey{Namespace: app.Namespace, Name: app.Spec.Workflow.Ref}, found); err != nil {
		return client.IgnoreNotFound(err)
	}
	var referred oamv1alpha1.Workflow
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(found.Object, &referred)
	app.Spec.Workflow.Steps = append(app.Spec.Workflow.Steps, referred.Steps...)
	return err
}
