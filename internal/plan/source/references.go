package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	oamv1alpha1 "github.com/kubevela/pkg/apis/oam/v1alpha1"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	velastep "github.com/oam-dev/kubevela/pkg/workflow/step"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan/expiry"
)

// WithReferences returns a copy of the Application with the Workflow and Policy objects that it refers to inlined.
// They are read from its file, or else from the hub. hub is nil offline.
func (a Application) WithReferences(ctx context.Context, hub client.Reader) (Application, input.Problems) {
	a.Application = a.DeepCopy()
	if problems := a.includeWorkflow(ctx, hub); len(problems) > 0 {
		return a, problems
	}
	for i, p := range a.Spec.Policies {
		if p.Name == "" {
			a.Spec.Policies[i].Name = fmt.Sprintf("%s-auto-gen-%d", p.Type, i) // As KubeVela does.
		}
	}
	problems := a.includePolicies(ctx, hub)
	return a, problems
}

func (a *Application) includeWorkflow(ctx context.Context, hub client.Reader) input.Problems {
	flow, at := a.Spec.Workflow, field.NewPath("spec", "workflow", "ref")
	if flow == nil || flow.Ref == "" {
		return nil
	}
	if flow.Steps != nil {
		return input.Problems{input.ProblemAt(at, "KubeVela takes either ref or steps; remove one")}
	}
	var referred oamv1alpha1.Workflow
	doc, err := a.readReferred(ctx, hub, "Workflow", flow.Ref, &referred)
	if err != nil {
		return input.Problems{input.ProblemAt(at, "cannot resolve workflow.ref: %v", err)}
	}
	if flow.Steps = referred.Steps; len(flow.Steps) == 0 {
		flow.Ref = "" // KubeVela then generates the steps.
	}
	if doc != nil {
		a.Document = a.Document.Including("spec.workflow.steps", *doc, "steps")
	}
	var problems input.Problems
	for _, step := range kubevela.Steps(a.Application) {
		if step.Type == kubevela.StepClusterSetDeploy {
			problems = append(problems, input.ProblemAt(step.Path.Child("type"),
				"a clusterset-deploy step in Workflow %q would never start; write the steps in the Application, in place of workflow.ref", flow.Ref))
		}
	}
	return problems
}

// includePolicies inlines the Policy objects that steps refer to. Like KubeVela, it
// looks only at deploy steps outside step groups.
func (a *Application) includePolicies(ctx context.Context, hub client.Reader) input.Problems {
	if a.Spec.Workflow == nil {
		return nil
	}
	var problems input.Problems
	var known []string
	for _, p := range a.Spec.Policies {
		known = append(known, p.Name)
	}
	planned := policiesOfSteps(a.Application, kubevela.StepClusterSetDeploy)
	for i, step := range a.Spec.Workflow.Steps {
		for j, name := range listedPolicies(step.WorkflowStepBase, velastep.DeployWorkflowStep) {
			// The controller does not read Policy objects, so a preview must not find
			// one for a clusterset-deploy step.
			if slices.Contains(known, name) || slices.Contains(planned, name) {
				continue
			}
			var referred velav1alpha1.Policy
			doc, err := a.readReferred(ctx, hub, "Policy", name, &referred)
			at := field.NewPath("spec", "workflow", "steps").Index(i).Child("properties", "policies").Index(j)
			if err != nil {
				if near := input.Nearest(name, known); near != "" {
					err = fmt.Errorf("%w; or did you mean %q?", err, near)
				}
				problems = append(problems, input.ProblemAt(at, "the Application has no policy %q, and %v", name, err))
				continue
			}
			if expiry.IsPolicy(v1beta1.AppPolicy{Type: referred.Type}) {
				problems = append(problems, input.ProblemAt(at, "the expiry in Policy %q would delete nothing; write it in the Application's policies", name))
				continue
			}
			if doc != nil {
				a.Document = a.Document.Including(field.NewPath("spec", "policies").Index(len(known)).String(), *doc, "")
			}
			a.Spec.Policies = append(a.Spec.Policies, v1beta1.AppPolicy{Name: name, Type: referred.Type, Properties: referred.Properties})
			known = append(known, name)
		}
	}
	return problems
}

func policiesOfSteps(app *v1beta1.Application, stepType string) []string {
	var names []string
	for _, step := range kubevela.Steps(app) {
		names = append(names, listedPolicies(step.WorkflowStepBase, stepType)...)
	}
	return names
}

func listedPolicies(step oamv1alpha1.WorkflowStepBase, stepType string) []string {
	var properties struct{ Policies []string }
	if step.Type == stepType {
		_ = json.Unmarshal(kubevela.RawProperties(step.Properties), &properties) // Planning the step reports invalid properties.
	}
	return properties.Policies
}

// readReferred reads an object from the Application's namespace. It returns the object's
// document if it was found in the Application's file.
func (a *Application) readReferred(ctx context.Context, hub client.Reader, kind, name string, into any) (*input.Document, error) {
	gvk, key := velav1alpha1.SchemeGroupVersion.WithKind(kind), client.ObjectKey{Namespace: a.Namespace, Name: name}
	if doc, found := a.findInFile(gvk, key); found {
		if err := json.Unmarshal(doc.JSON, into); err != nil {
			return nil, fmt.Errorf("%s %s at %s is not valid: %w", kind, key, doc.Position(""), err)
		}
		return &doc, nil
	}
	if hub == nil {
		return nil, fmt.Errorf("%s %s is not in the Application's file; add it there, or leave out --inventory to read it from the hub", kind, key)
	}
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(gvk)
	if err := hub.Get(ctx, key, object); apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%s %s is neither in the Application's file nor on the hub; add it to one", kind, key)
	} else if err != nil {
		return nil, fmt.Errorf("%s %s cannot be read: %w; add it to the Application's file", kind, key, err)
	}
	data, err := object.MarshalJSON()
	return nil, errors.Join(err, json.Unmarshal(data, into))
}
