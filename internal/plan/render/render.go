package render

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	velatypes "github.com/oam-dev/kubevela/apis/types"
	"github.com/oam-dev/kubevela/pkg/appfile"
	ctrlutil "github.com/oam-dev/kubevela/pkg/controller/utils"
	"github.com/oam-dev/kubevela/pkg/cue/process"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// A Component is a component of a revision, ready to be rendered for any
// cluster. It is not safe for concurrent use.
type Component struct {
	Spec common.ApplicationComponent
	// Opaque is the reason why the component's objects cannot be known in advance, or "" if they can. An opaque
	// component is delegated to KubeVela.
	Opaque string
	// Unread is set if the component is opaque only in a preview, which has not read the objects that it copies. The
	// controller plans it like any other component.
	Unread bool
	// HealthChecks are the checks of its definition and of its traits.
	HealthChecks []HealthCheck

	revision  *v1beta1.ApplicationRevision
	usage     usage
	specHash  string
	templates []string
	// cheap is set if the component can be rendered in this process, without the worker's limits.
	cheap       bool
	rendered    map[viewpoint]renderResult
	validations map[*unstructured.Unstructured]validation
	// chart is nil unless this is a helmchart component that Flotilla can render.
	chart *chart
	// restartHashCache caches the results of StockRestartHashes.
	restartHashCache map[viewpoint]map[string]string
	// replicas caches the results of Replica.
	replicas map[string]*Component
}

// A viewpoint is the part of a target that the component's templates can read. It is the key of cached renderings.
type viewpoint struct {
	namespace, cluster string
	version            velatypes.ClusterVersion
	// asKubeVela makes objects inherit all of the Application's labels and annotations, as in KubeVela's own steps.
	asKubeVela bool
}

type renderResult struct {
	objects []Object
	err     error
}

// Prepare finds a component's definitions in a revision, checks its spec, and decides whether it is opaque.
func Prepare(revision *v1beta1.ApplicationRevision, spec common.ApplicationComponent) (*Component, error) {
	c := &Component{Spec: spec, revision: revision, rendered: map[viewpoint]renderResult{}, validations: map[*unstructured.Unstructured]validation{}}
	if problems := checkSpec(revision, spec); len(problems) > 0 {
		return nil, problems
	}
	copies := baseName(spec.Type) == v1alpha1.RefObjectsComponentType
	if copies && whyUnread(revision, spec) == "" {
		var err error
		if c.Spec, err = withReferredObjects(revision, spec); err != nil {
			return nil, err
		}
	}
	parsed, err := c.parse()
	if err != nil {
		return nil, err
	}
	c.HealthChecks = healthChecks(parsed)
	if err := c.usage.add(parsed.FullTemplate.TemplateStr); err != nil {
		return nil, fmt.Errorf("definition %s: %w", spec.Type, err)
	}
	if problems := checkTraits(parsed.FullTemplate.TemplateStr, spec); len(problems) > 0 {
		return nil, problems
	}
	if c.specHash, err = ctrlutil.ComputeSpecHash(spec); err != nil {
		return nil, err
	}
	c.templates, c.cheap = []string{parsed.FullTemplate.TemplateStr}, c.isCheap(parsed)
	chart, provider := isChart(spec.Type, parsed.FullTemplate) && c.usage.helm, c.usage.provider
	if chart {
		c.usage.provider = "" // Flotilla renders the chart itself, so only a trait's provider call makes it opaque.
	}
	for _, trait := range parsed.Traits {
		c.templates = append(c.templates, trait.Template)
		if err := c.usage.add(trait.Template); err != nil {
			return nil, fmt.Errorf("definition %s: %w", trait.Name, err)
		}
		if trait.FullTemplate.TraitDefinition.Spec.Stage != v1beta1.PostDispatch {
			continue
		}
		var own usage
		if own.add(trait.Template) == nil && own.output {
			c.Opaque = fmt.Sprintf("its trait %s is rendered from the live workload", trait.Name)
		}
	}
	switch consumer := consumerOf(spec, revision.Spec.Application.Spec.Components); {
	case c.usage.provider != "":
		c.Opaque = "its definition calls the provider " + c.usage.provider
	case len(spec.Inputs) > 0:
		c.Opaque = "it has inputs, whose values are known only while it is deployed"
	case consumer != "":
		c.Opaque = fmt.Sprintf("component %q takes its outputs as inputs", consumer)
	case copies && c.Opaque == "":
		c.Opaque = whyUnread(revision, spec)
		c.Unread = c.Opaque != ""
	case parsed.CapabilityCategory == velatypes.TerraformCategory:
		c.Opaque = "it is a Terraform module"
	}
	if c.usage.provider = cmp.Or(c.usage.provider, provider); c.Opaque != "" {
		c.Spec = spec // KubeVela needs the selectors of ref-objects, not the objects that they select.
	}
	if problems := c.checkDigits(); len(problems) > 0 {
		return nil, problems
	}
	if chart && c.Opaque == "" {
		return c, c.prepareChart()
	}
	return c, nil
}

// consumerOf returns the name of a component that takes the producer's outputs as inputs, or "". KubeVela passes
// outputs only within one Application, so both components are delegated.
func consumerOf(producer common.ApplicationComponent, all []common.ApplicationComponent) string {
	for _, output := range producer.Outputs {
		for _, other := range all {
			for _, taken := range other.Inputs {
				if taken.From == output.Name {
					return other.Name
				}
			}
		}
	}
	return ""
}

// CallsProvider reports whether rendering the component makes KubeVela call something outside its own process.
func (c *Component) CallsProvider() bool { return c.usage.provider != "" }

// InstallsChart reports whether KubeVela installs a Helm chart merely by rendering the component.
func (c *Component) InstallsChart() bool { return c.usage.helm }

// HasPostDispatchTrait reports whether the component has a trait whose objects KubeVela applies wherever it finds the
// component healthy.
func (c *Component) HasPostDispatchTrait() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(c.ownRevision().Spec.TraitDefinitions)), func(t *v1beta1.TraitDefinition) bool {
		return t.Spec.Stage == v1beta1.PostDispatch
	})
}

func (c *Component) parse() (*appfile.Component, error) {
	parsed, err := appfile.NewApplicationParser(noCluster{}).ParseComponentFromRevision(c.Spec, c.revision)
	if err != nil {
		return nil, err
	}
	parsed.Params = exactProperties(c.Spec.Properties)
	for i, trait := range parsed.Traits {
		trait.Params = exactProperties(c.Spec.Traits[i].Properties)
	}
	return parsed, nil
}

// Render returns the component's objects as its Application would deploy them
// to a cluster. The namespace is the topology's, or empty. Clusters that the
// templates cannot tell apart share one result, which callers must not change.
func (c *Component) Render(ctx context.Context, cluster fleet.Cluster, namespace string) ([]Object, error) {
	view := c.viewpointOn(cluster, namespace)
	result, ok := c.rendered[view]
	if !ok {
		result.objects, result.err = c.renderUncached(ctx, view)
		c.rendered[view] = result
	}
	return result.objects, result.err
}

func (c *Component) renderUncached(ctx context.Context, view viewpoint) ([]Object, error) {
	if c.cheap {
		return c.render(ctx, view)
	}
	return c.renderWithinLimits(view)
}

func (c *Component) viewpointOn(cluster fleet.Cluster, namespace string) viewpoint {
	view := viewpoint{namespace: namespace}
	if c.usage.cluster {
		view.cluster = cluster.Name
	}
	if c.usage.clusterVersion {
		view.version = cluster.Version
	}
	return view
}

func (c *Component) render(ctx context.Context, view viewpoint) ([]Object, error) {
	parsed, err := c.parse()
	if err != nil {
		return nil, err
	}
	app := &c.revision.Spec.Application
	file := &appfile.Appfile{
		Name: app.Name, Namespace: app.Namespace, AppRevisionName: c.revision.Name,
		AppLabels: app.Labels, AppAnnotations: app.Annotations, Components: c.visibleComponents(),
		RelatedTraitDefinitions: c.revision.Spec.TraitDefinitions, Context: ctx,
	}
	manifest, err := file.GenerateComponentManifest(parsed, func(data *process.ContextData) {
		data.Cluster, data.ClusterVersion, data.CompRevision = view.cluster, view.version, c.specHash
		data.AppAnnotations, data.ReplicaKey = c.visibleAnnotations(), c.Spec.ReplicaKey
		if view.namespace != "" {
			data.Namespace = view.namespace
		}
	})
	if err != nil {
		return nil, c.explain(ctx, parsed, err)
	}
	if problems := c.checkMetadataTypes(parsed); len(problems) > 0 {
		return nil, problems
	}
	if !view.asKubeVela {
		file.AppLabels, file.AppAnnotations = UserMetadata(app.Labels), inheritedAnnotations(app.Annotations)
	}
	if err := file.SetOAMContract(manifest); err != nil {
		return nil, err
	}
	return objectsOf(manifest, parsed.Traits, view.namespace, app.Namespace), nil
}
