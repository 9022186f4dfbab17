package render

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	velatypes "github.com/oam-dev/kubevela/apis/types"
	"github.com/oam-dev/kubevela/pkg/appfile"
	"github.com/oam-dev/kubevela/pkg/cue/definition"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
	"github.com/flotilla-oam/flotilla/internal/plan/render/worker"
)

// Charts holds everything that helmchart components are rendered from, except their properties.
type Charts struct {
	Sources *helm.Sources
	// Unavailable is the reason why Sources is nil: a helmchart.Pending or a *helm.FetchError.
	Unavailable error
	// Clusters is nil offline. Memory is nil in every preview.
	Clusters helmchart.Clusters
	Memory   helmchart.Memory
	// Rendered, if it is set, is called with each rendering for a cluster.
	Rendered func(component, release, cluster string, rendering *helmchart.Rendering)
}

// A chart is the state of a helmchart component that Flotilla renders itself, and does not delegate.
type chart struct {
	Charts
	properties *helm.Properties
	// path is where the properties are written in the Application.
	path *field.Path
	// secrets masks the values that the Sources read from Secrets.
	secrets masking.Masker
	// releases has one release for each topology namespace. It is nil until UseCharts is called.
	releases map[string]*helmchart.Release
	objects  map[chartView]renderResult
}

type chartView struct {
	viewpoint
	rendering *helmchart.Rendering
}

// isChart reports whether a component uses KubeVela's helmchart definition, and not a user's definition of that name.
func isChart(spec string, template *appfile.Template) bool {
	if baseName(spec) != helm.ComponentType || template.ComponentDefinition == nil {
		return false
	}
	return template.ComponentDefinition.Namespace == oam.SystemDefinitionNamespace || isBuiltIn(spec, template.TemplateStr)
}

// prepareChart decodes the properties of a helmchart component. The component stays opaque until UseCharts is called.
func (c *Component) prepareChart() error {
	properties, problems := helm.Decode(kubevela.RawProperties(c.Spec.Properties), field.NewPath("properties"))
	if len(problems) > 0 {
		return problems
	}
	c.chart, c.Opaque = &chart{properties: properties}, "its chart has not been fetched"
	// Drop the definition's own health check, which would pass all of the chart's objects and values through CUE.
	c.HealthChecks = slices.DeleteFunc(c.HealthChecks, func(check HealthCheck) bool { return check.Trait == "" })
	for _, criterion := range properties.HealthStatus {
		c.HealthChecks = append(c.HealthChecks, HealthCheck{Criterion: &criterion})
	}
	return nil
}

// ChartUse returns what must be fetched to render the component in a topology's namespace. path is where its properties
// are written. It returns false if Flotilla renders no chart for the component.
func (c *Component) ChartUse(path *field.Path, namespace string) (helm.Use, bool) {
	if c.chart == nil {
		return helm.Use{}, false
	}
	return helm.Use{
		Component: c.Spec.Name, Properties: c.chart.properties, Path: path,
		AppNamespace: c.revision.Spec.Application.Namespace, TargetNamespace: namespace,
	}, true
}

// UseCharts gives a helmchart component the fetched charts, so that it can be rendered. path is where its properties
// are written. It does nothing to other components.
func (c *Component) UseCharts(charts Charts, path *field.Path) {
	if c.chart != nil {
		c.Opaque = ""
		c.chart = &chart{
			Charts: charts, properties: c.chart.properties, path: path, secrets: charts.Sources.Masker(),
			releases: map[string]*helmchart.Release{}, objects: map[chartView]renderResult{},
		}
	}
}

// IsChart reports whether the component's objects are those of a chart that Flotilla renders.
func (c *Component) IsChart() bool { return c.chart != nil && c.chart.releases != nil }

// ReleaseNamespace returns the namespace that must be created for a chart if it is missing, or "" if there is none. The
// argument is the topology's namespace.
func (c *Component) ReleaseNamespace(namespace string) string {
	if !c.IsChart() || !ptr.Deref(c.chart.properties.Options.CreateNamespace, true) {
		return ""
	}
	return c.releaseNamespace(namespace)
}

// releaseNamespace returns the namespace of the release. The topology's namespace wins, as it does for every object.
func (c *Component) releaseNamespace(namespace string) string {
	use, _ := c.ChartUse(nil, namespace)
	return cmp.Or(namespace, use.ReleaseNamespace())
}

// Mask masks, in a message, the values that the component's chart got from Secrets.
func (c *Component) Mask(message string) string {
	if !c.IsChart() {
		return message
	}
	return c.chart.secrets.Mask(message)
}

func (c *Component) maskError(err error) error {
	problems, areProblems := errors.AsType[input.Problems](err)
	if !areProblems {
		return errors.New(c.Mask(err.Error()))
	}
	for i := range problems {
		problems[i].Message = c.Mask(problems[i].Message)
	}
	return problems
}

// RenderChart replaces Render for a component for which IsChart is true. Its error may be a helmchart.Pending.
func (c *Component) RenderChart(ctx context.Context, target helmchart.Target, namespace string) ([]Object, error) {
	release, err := c.release(namespace)
	if err != nil {
		return nil, err
	}
	rendering, err := release.Render(ctx, target)
	switch {
	case err != nil:
		return nil, err
	case rendering.Err != nil:
		return nil, c.maskError(rendering.Err)
	}
	if c.chart.Rendered != nil {
		c.chart.Rendered(c.Spec.Name, release.Name, target.Name, rendering)
	}
	view := chartView{c.viewpointOn(target.Cluster, namespace), rendering}
	result, known := c.chart.objects[view]
	if !known {
		result.objects, result.err = c.chartObjects(ctx, rendering, target, namespace)
		c.chart.objects[view] = result
	}
	return result.objects, result.err
}

func (c *Component) release(namespace string) (*helmchart.Release, error) {
	if release := c.chart.releases[namespace]; release != nil || c.chart.Unavailable != nil {
		return release, c.chart.Unavailable
	}
	use, _ := c.ChartUse(c.chart.path, namespace)
	archive, unfetched := c.chart.Sources.Archive(use)
	values, unread := c.chart.Sources.Values(use)
	if problems := slices.Concat(unfetched, unread); len(problems) > 0 {
		return nil, &helm.FetchError{Problems: problems}
	}
	// The key leaves out the cluster, so that a chart that exceeds a limit is not tried again for every cluster.
	given, err := json.Marshal(values)
	key := fmt.Sprintf("%s %x", archive.Digest, sha256.Sum256(given))
	options := use.Properties.Options
	var others []string
	for _, other := range c.revision.Spec.Application.Spec.Components {
		if other.Name != c.Spec.Name {
			others = append(others, other.Name)
		}
	}
	c.chart.releases[namespace] = &helmchart.Release{
		Chart: helmchart.Chart{
			Archive: archive.Data, Values: values, Name: use.ReleaseName(), Namespace: c.releaseNamespace(namespace),
			SkipCRDs: !ptr.Deref(options.IncludeCRDs, true), SkipHooks: options.SkipHooks,
		},
		Others: others, Clusters: c.chart.Clusters, Memory: c.chart.Memory,
		Run: func(j helmchart.Job) (helmchart.Output, error) { return executeWithinLimits(j, key) },
	}
	return c.chart.releases[namespace], err
}

func executeWithinLimits(j helmchart.Job, key string) (helmchart.Output, error) {
	a, err := submit(job{Chart: &j}, key)
	for _, limit := range []error{worker.ErrTime, worker.ErrMemory} {
		if errors.Is(err, limit) {
			err = fmt.Errorf("rendering the chart %w; look for a runaway loop in its templates, or split it", limit)
		}
	}
	return a.Chart, err
}

// chartObjects adds the Application's labels and annotations to a chart's objects, and applies the component's traits.
func (c *Component) chartObjects(ctx context.Context, rendering *helmchart.Rendering, target helmchart.Target, namespace string) ([]Object, error) {
	app := &c.revision.Spec.Application
	file := contractOf(app)
	var objects []Object
	for _, o := range rendering.Objects {
		manifest := &velatypes.ComponentManifest{Name: c.Spec.Name, ComponentOutput: (&unstructured.Unstructured{Object: o.Fields}).DeepCopy()}
		if err := file.SetOAMContract(manifest); err != nil {
			return nil, err
		}
		// No object of a chart is marked as the workload. KubeVela does the same, and its policies select objects by
		// that mark.
		object := objectsOf(manifest, nil, "", app.Namespace)[0]
		object.Trait, object.Cluster, object.Generated = definition.AuxiliaryWorkload, "", o.Generated
		objects = append(objects, object)
	}
	if len(c.Spec.Traits) > 0 {
		var err error
		if objects, err = c.withTraits(ctx, objects, target.Cluster, c.releaseNamespace(namespace)); err != nil {
			return nil, c.maskError(err)
		}
	}
	if problems := c.checkCriteria(objects); len(problems) > 0 {
		return nil, problems
	}
	secrets := masking.Join(c.chart.secrets, rendering.Secrets)
	for i, o := range objects {
		objects[i].Secrets = secrets.FoundIn(o.Object)
	}
	return objects, nil
}

// contractOf returns the part of an Appfile that is needed to give objects their Application's labels and annotations.
func contractOf(app *v1beta1.Application) *appfile.Appfile {
	return &appfile.Appfile{Name: app.Name, Namespace: app.Namespace, AppLabels: UserMetadata(app.Labels), AppAnnotations: inheritedAnnotations(app.Annotations)}
}
