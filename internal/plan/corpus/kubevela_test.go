package corpus

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"cuelang.org/go/cue"
	oamv1alpha1 "github.com/kubevela/pkg/apis/oam/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/appfile"
	"github.com/oam-dev/kubevela/pkg/controller/core.oam.dev/v1beta1/application/assemble"
	ctrlutil "github.com/oam-dev/kubevela/pkg/controller/utils"
	"github.com/oam-dev/kubevela/pkg/cue/process"
	"github.com/oam-dev/kubevela/pkg/oam"
	velapolicy "github.com/oam-dev/kubevela/pkg/policy"
	webhook "github.com/oam-dev/kubevela/pkg/webhook/core.oam.dev/v1beta1/application"
	legacy "github.com/oam-dev/kubevela/pkg/workflow/providers/legacy/multicluster"
	deploy "github.com/oam-dev/kubevela/pkg/workflow/providers/multicluster"
	providertypes "github.com/oam-dev/kubevela/pkg/workflow/providers/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// This file validates and deploys an Application with KubeVela's own code. The methods of vela-core's reconciler and
// the CUE of its simplest steps are not exported, so it makes the same calls that they do.

// admit runs KubeVela's validating webhook.
func admit(ctx context.Context, h *hub, app *v1beta1.Application) error {
	handler := webhook.ValidatingHandler{Client: h}
	if refusals := handler.ValidateCreate(ctx, app.DeepCopy(), admission.Request{}); len(refusals) > 0 {
		return errors.New(refusals[0].Detail)
	}
	return nil
}

var (
	callsOut          = regexp.MustCompile(`vela/(helm|http|kube|config)\\"|\\nprocessing:`)
	appliesComponents = regexp.MustCompile(`#(Apply(Component|Application|Remaining|EnvBindApp)|RenderComponent|Deploy)`)
)

// needsNetwork reports whether KubeVela fetches something to judge the Application: a chart, a URL or a cluster's object.
func needsNetwork(h *hub, app *v1beta1.Application) bool {
	return slices.ContainsFunc(h.served, func(definition *unstructured.Unstructured) bool {
		rendered := definition.GetKind() == v1beta1.ComponentDefinitionKind || definition.GetKind() == v1beta1.TraitDefinitionKind
		return rendered && callsOut.Match(raw(definition.Object["spec"]).Raw)
	}) || slices.ContainsFunc(app.Spec.Components, func(c common.ApplicationComponent) bool {
		return c.Type == velav1alpha1.RefObjectsComponentType && len(read[velav1alpha1.RefObjectsComponentSpec](c.Properties).URLs) > 0
	})
}

// An applied component is one that KubeVela has been asked to put in a namespace of a cluster.
type applied struct {
	cluster, namespace string
	component          common.ApplicationComponent
	// objects is empty if the component can be rendered only while it is deployed.
	objects []*unstructured.Unstructured
}

// A builtInRun is one run of an Application's workflow by KubeVela, in which every step runs and succeeds.
type builtInRun struct {
	hub      *hub
	app      *v1beta1.Application
	file     *appfile.Appfile
	revision *v1beta1.ApplicationRevision
	applied  []applied
	// templateSteps names the steps that apply components by a template which is not run here.
	templateSteps []string
}

func runBuiltIn(ctx context.Context, h *hub, app *v1beta1.Application) (*builtInRun, error) {
	r := &builtInRun{hub: h, app: app.DeepCopy(), revision: &v1beta1.ApplicationRevision{}}
	r.app.Status.LatestRevision = &common.Revision{Name: app.Name + "-v1"}
	metav1.SetMetaDataAnnotation(&r.app.ObjectMeta, oam.AnnotationKubeVelaVersion, "v1.11.0")
	var err error
	if r.file, err = appfile.NewApplicationParser(h).GenerateAppFile(ctx, r.app); err != nil {
		return nil, err
	}
	r.revision.Spec.ComponentDefinitions, r.revision.Spec.TraitDefinitions = r.file.RelatedComponentDefinitions, r.file.RelatedTraitDefinitions
	for _, group := range r.file.WorkflowSteps {
		for _, step := range append([]oamv1alpha1.WorkflowStepBase{group.WorkflowStepBase}, group.SubSteps...) {
			if err := r.runStep(ctx, step); err != nil {
				return nil, fmt.Errorf("step %s: %w", step.Name, err)
			}
		}
	}
	return r, nil
}

// stepProperties are those of all of KubeVela's steps that deploy components.
type stepProperties struct {
	Policies, Exceptions, Clusters             []string
	Component, Cluster, Namespace, Policy, Env string
	IgnoreTerraformComponent                   *bool
	Components                                 []struct {
		Name     string
		Policies []string
	}
}

func (r *builtInRun) runStep(ctx context.Context, step oamv1alpha1.WorkflowStepBase) error {
	p, components := read[stepProperties](step.Properties), slices.Clone(r.app.Spec.Components)
	switch step.Type {
	case "deploy":
		return r.deploy(ctx, p)
	case "deploy2env":
		return r.deployToEnv(ctx, p)
	case "apply-component":
		return r.applyNamed(ctx, p.Component, p.Cluster, p.Namespace, len(step.Inputs) > 0)
	case "deploy-components":
		return r.deployComponents(ctx, p)
	case "deploy2runtime":
		return r.deployToRuntime(ctx, p)
	case "apply-application", "apply-application-in-parallel", "apply-remaining":
		components = slices.DeleteFunc(components, func(c common.ApplicationComponent) bool { return slices.Contains(p.Exceptions, c.Name) })
		return r.applyAll(ctx, components, "", "", false)
	}
	if definition := r.file.RelatedWorkflowStepDefinitions[step.Type]; definition != nil && appliesComponents.Match(raw(definition.Spec).Raw) {
		r.templateSteps = append(r.templateSteps, step.Name)
	}
	return nil
}

func (r *builtInRun) deploy(ctx context.Context, p stepProperties) error {
	// No component is live here, so none may wait for another.
	file := *r.file
	file.Components = slices.Clone(file.Components)
	for i := range file.Components {
		file.Components[i].Inputs, file.Components[i].Outputs, file.Components[i].DependsOn = nil, nil, nil
	}
	apply := func(ctx context.Context, c common.ApplicationComponent, _ *cue.Value, cluster, namespace string) (*unstructured.Unstructured, []*unstructured.Unstructured, bool, error) {
		return nil, nil, true, r.applyAll(ctx, []common.ApplicationComponent{c}, cluster, namespace, false)
	}
	absent := func(context.Context, common.ApplicationComponent, *cue.Value, string, string) (bool, *common.ApplicationComponentStatus, *unstructured.Unstructured, []*unstructured.Unstructured, error) {
		return false, nil, nil, nil, nil
	}
	parameter := deploy.DeployParameter{Policies: p.Policies, Parallelism: 1, IgnoreTerraformComponent: p.IgnoreTerraformComponent == nil || *p.IgnoreTerraformComponent}
	_, _, err := deploy.NewDeployWorkflowStepExecutor(r.hub, &file, apply, absent, r.parse, parameter).Deploy(ctx)
	return err
}

func (r *builtInRun) deployComponents(ctx context.Context, p stepProperties) error {
	for _, entry := range p.Components {
		policies := slices.DeleteFunc(slices.Clone(r.file.Policies), func(policy v1beta1.AppPolicy) bool { return !slices.Contains(entry.Policies, policy.Name) })
		placements, err := velapolicy.GetPlacementsFromTopologyPolicies(ctx, r.hub, r.app.Namespace, policies, true)
		for _, where := range placements {
			err = errors.Join(err, r.applyNamed(ctx, entry.Name, where.Cluster, where.Namespace, false))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *builtInRun) deployToRuntime(ctx context.Context, p stepProperties) error {
	params := &providertypes.OAMParams[any]{}
	params.KubeClient = r.hub
	listed, err := legacy.ListClusters(ctx, params)
	if err != nil {
		return err
	}
	if p.Clusters == nil {
		p.Clusters = listed.Outputs.Clusters
	}
	for _, cluster := range p.Clusters {
		err = errors.Join(err, r.applyAll(ctx, r.app.Spec.Components, cluster, "", false))
	}
	return err
}

// env returns the environment that a deploy2env step names.
func (r *builtInRun) env(p stepProperties) (velav1alpha1.EnvConfig, error) {
	for _, policy := range r.file.Policies {
		if policy.Type == velav1alpha1.EnvBindingPolicyType && cmp.Or(p.Policy, policy.Name) == policy.Name {
			for _, env := range read[velav1alpha1.EnvBindingSpec](policy.Properties).Envs {
				if env.Name == p.Env {
					return env, nil
				}
			}
		}
	}
	return velav1alpha1.EnvConfig{}, fmt.Errorf("env %s not found", p.Env)
}

func (r *builtInRun) deployToEnv(ctx context.Context, p stepProperties) error {
	env, err := r.env(p)
	if err != nil {
		return err
	}
	place, patch := &legacy.PlacementDecisionParams{}, &legacy.ApplicationParams{}
	place.App, place.KubeClient = r.app.DeepCopy(), r.hub
	place.Params.Inputs = legacy.PlacementDecisionVars{PolicyName: cmp.Or(p.Policy, "first"), EnvName: env.Name, Placement: &env.Placement}
	patch.App, patch.Params.Inputs = r.app, legacy.ApplicationVars{EnvName: env.Name, Patch: &env.Patch, Selector: env.Selector}
	placed, errPlace := legacy.MakePlacementDecisions(ctx, place)
	patched, errPatch := legacy.PatchApplication(ctx, patch)
	if err := errors.Join(errPlace, errPatch); err != nil {
		return err
	}
	where := placed.Outputs.Decisions[0]
	return r.applyAll(ctx, patched.Outputs.Spec.Components, where.Cluster, where.Namespace, false)
}

func (r *builtInRun) parse(ctx context.Context, c common.ApplicationComponent) (*appfile.Component, error) {
	return appfile.NewApplicationParser(r.hub).ParseComponentFromRevisionAndClient(ctx, c, r.revision)
}

func (r *builtInRun) applyNamed(ctx context.Context, name, cluster, namespace string, stepHasInputs bool) error {
	i := slices.IndexFunc(r.app.Spec.Components, func(c common.ApplicationComponent) bool { return c.Name == name })
	if i < 0 {
		return fmt.Errorf("component %s not found", name)
	}
	return r.applyAll(ctx, r.app.Spec.Components[i:i+1], cluster, namespace, stepHasInputs)
}

func (r *builtInRun) applyAll(ctx context.Context, components []common.ApplicationComponent, cluster, namespace string, stepHasInputs bool) error {
	for _, c := range components {
		parsed, err := r.parse(ctx, c)
		if err != nil {
			return err
		}
		a := applied{cluster: cmp.Or(cluster, fleet.Hub), namespace: namespace, component: c}
		hasInputs := slices.ContainsFunc(r.app.Spec.Components, func(written common.ApplicationComponent) bool {
			return written.Name == c.Name && len(written.Inputs) > 0
		})
		readsLive := slices.ContainsFunc(parsed.Traits, func(trait *appfile.Trait) bool {
			return trait.FullTemplate.TraitDefinition.Spec.Stage == v1beta1.PostDispatch
		})
		if a.objects, err = r.render(parsed, a); err != nil && !stepHasInputs && !hasInputs && !readsLive {
			return err
		}
		r.applied = append(r.applied, a)
	}
	return nil
}

func (r *builtInRun) render(parsed *appfile.Component, a applied) ([]*unstructured.Unstructured, error) {
	manifest, err := r.file.GenerateComponentManifest(parsed, func(data *process.ContextData) {
		data.Namespace, data.ReplicaKey = cmp.Or(a.namespace, data.Namespace), a.component.ReplicaKey
		data.Cluster, data.ClusterVersion = a.cluster, clusterVersion
		data.CompRevision, _ = ctrlutil.ComputeSpecHash(a.component)
	})
	if err != nil {
		return nil, err
	}
	if err := r.file.SetOAMContract(manifest); err != nil {
		return nil, err
	}
	workload, objects, err := assemble.PrepareBeforeApply(manifest, r.revision, true)
	managed := slices.ContainsFunc(parsed.Traits, func(trait *appfile.Trait) bool { return trait.FullTemplate.TraitDefinition.Spec.ManageWorkload })
	if workload != nil && !managed {
		objects = append([]*unstructured.Unstructured{workload}, objects...)
	}
	for _, object := range objects {
		oam.SetClusterIfEmpty(object, a.cluster)
		object.SetNamespace(cmp.Or(a.namespace, object.GetNamespace()))
		if trait := r.revision.Spec.TraitDefinitions[object.GetLabels()[oam.TraitTypeLabel]]; trait != nil && trait.Spec.ControlPlaneOnly {
			oam.SetCluster(object, fleet.Hub)
			object.SetNamespace(r.app.Namespace)
		}
	}
	return objects, err
}

// read decodes what it can of some properties.
func read[T any](properties *runtime.RawExtension) T {
	var value T
	_ = json.Unmarshal(kubevela.RawProperties(properties), &value)
	return value
}
