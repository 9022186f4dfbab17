// Package render turns components into objects with KubeVela's own renderer,
// cut off from the network and from every Kubernetes API.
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
	// Opaque says why the component's objects cannot be known beforehand, if
	// they cannot. Such a component is delegated to KubeVela.
	Opaque string
	// Unread says that it is opaque only to a preview, which has not read the objects
	// that it copies. The controller plans it like any other.
	Unread bool
	// HealthChecks are those of its definition and its traits.
	HealthChecks []HealthCheck

	revision  *v1beta1.ApplicationRevision
	usage     usage
	specHash  string
	templates []string
	// cheap is set if rendering needs no limits.
	cheap    bool
	rendered map[viewpoint]outcome
	flaws    map[*unstructured.Unstructured]checked
	// chart is nil unless it is a helmchart component that Flotilla can render.
	chart *chart
	// stockHashes remembers what StockRestartHashes has found.
	stockHashes map[viewpoint]map[string]string
	// replicas remembers what Replica has returned.
	replicas map[string]*Component
}

// A viewpoint is as much of a target as the component's templates can see.
type viewpoint struct {
	namespace, cluster string
	version            velatypes.ClusterVersion
	// stock has the objects inherit all of the Application's labels and annotations, as under KubeVela's own steps.
	stock bool
}

type outcome struct {
	objects []Object
	err     error
}

// Prepare finds a component's definitions in a revision.
func Prepare(revision *v1beta1.ApplicationRevision, spec common.ApplicationComponent) (*Component, error) {
	c := &Component{Spec: spec, revision: revision, rendered: map[viewpoint]outcome{}, flaws: map[*unstructured.Unstructured]checked{}}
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
	if err := c.usage.note(parsed.FullTemplate.TemplateStr); err != nil {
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
		c.usage.provider = "" // Only a trait's call keeps it from being rendered.
	}
	for _, trait := range parsed.Traits {
		c.templates = append(c.templates, trait.Template)
		if err := c.usage.note(trait.Template); err != nil {
			return nil, fmt.Errorf("definition %s: %w", trait.Name, err)
		}
		if trait.FullTemplate.TraitDefinition.Spec.Stage != v1beta1.PostDispatch {
			continue
		}
		var own usage
		if own.note(trait.Template) == nil && own.output {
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
		c.Spec = spec // KubeVela needs the selectors of ref-objects, and not what they select.
	}
	if problems := c.checkDigits(); len(problems) > 0 {
		return nil, problems
	}
	if chart && c.Opaque == "" {
		return c, c.prepareChart()
	}
	return c, nil
}

// consumerOf names a component that needs the outputs of another. KubeVela
// passes them on only within one Application, so both are delegated.
func consumerOf(producer common.ApplicationComponent, all []common.ApplicationComponent) string {
	for _, output := range producer.Outputs {
		for _, other := range all {
			for _, input := range other.Inputs {
				if input.From == output.Name {
					return other.Name
				}
			}
		}
	}
	return ""
}

// CallsProvider reports whether KubeVela reaches outside itself to render the component.
func (c *Component) CallsProvider() bool { return c.usage.provider != "" }

// InstallsChart reports whether KubeVela installs a Helm chart merely by rendering the component.
func (c *Component) InstallsChart() bool { return c.usage.helm }

// HasPostDispatchTrait reports whether KubeVela applies some of the component's objects wherever it finds it healthy.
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
		result.objects, result.err = c.renderAnew(ctx, view)
		c.rendered[view] = result
	}
	return result.objects, result.err
}

func (c *Component) renderAnew(ctx context.Context, view viewpoint) ([]Object, error) {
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
	if !view.stock {
		file.AppLabels, file.AppAnnotations = UserMetadata(app.Labels), inheritedAnnotations(app.Annotations)
	}
	if err := file.SetOAMContract(manifest); err != nil {
		return nil, err
	}
	return objectsOf(manifest, parsed.Traits, view.namespace, app.Namespace), nil
}
