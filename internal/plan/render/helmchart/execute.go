package helmchart

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	velatypes "github.com/oam-dev/kubevela/apis/types"
	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
)

// A Chart is a chart as one component installs it.
type Chart struct {
	Archive []byte
	Values  map[string]any
	// Name and Namespace are the release's.
	Name, Namespace     string
	SkipCRDs, SkipHooks bool
}

// A Job holds everything that one run of a chart's templates can read.
type Job struct {
	Chart
	Version velatypes.ClusterVersion
	// APIs are the APIs that the cluster serves. If it is empty, the chart sees Helm's defaults.
	APIs []string
	// LookupResults are the objects that the lookup function finds.
	LookupResults []LookupResult
	Generation    Generation
}

// Output is the result of a Job. Every field except Objects is valid even if Error is set.
type Output struct {
	// Objects are in the order that Helm would install them in.
	Objects []map[string]any
	Reads   Reads
	// Lookups has what the templates looked up. Calls has their calls of functions that generate a value.
	Lookups []Reference
	Calls   []Call
	// Generated has the values that were not in the job's Generation.Known.
	Generated Generated
	Error     string
}

// Reads records which of a cluster's capabilities a chart may read.
type Reads struct{ Version, APIs bool }

// Execute runs a job.
func Execute(job Job) (out Output) {
	defer func() {
		if cause := recover(); cause != nil {
			out.Objects, out.Error = nil, fmt.Sprintf("Helm failed on the chart: %v; check it with helm lint", cause)
		}
	}()
	if err := out.fill(job); err != nil {
		out.Objects, out.Error = nil, err.Error()
	}
	return out
}

func (out *Output) fill(job Job) error {
	loaded, err := load(job.Chart)
	if err != nil {
		return err
	}
	out.Reads = readsOf(loaded, job.Values)
	if wanted := loaded.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, job.Version.GitVersion) {
		return fmt.Errorf("%s/Chart.yaml: the chart needs Kubernetes %s, and the cluster has %s; use another version of the chart, or leave the cluster out",
			loaded.Name(), wanted, job.Version.GitVersion)
	}
	var crds []map[string]any
	if !job.SkipCRDs {
		if crds, err = crdsOf(loaded); err != nil {
			return err
		}
	}
	values, err := valuesFor(job, loaded, crds)
	if err != nil {
		return err
	}
	eachChart(loaded, func(c *chart.Chart) {
		for i, file := range c.Templates {
			// The aliases of one subchart share their files.
			c.Templates[i] = &chart.File{Name: file.Name, Data: []byte(intercept(c.ChartFullPath()+"/"+file.Name, string(file.Data)))}
		}
		c.Templates = withUpgradeTemplates(c.Templates)
	})
	files, err := engine.RenderWithClientProvider(loaded, values, &provider{results: job.LookupResults, generator: newGenerator(job, out), out: out})
	if err != nil {
		return explain(err)
	}
	objects, err := objectsWithUpgradeHooks(files, job.SkipHooks)
	objects = append(crds, objects...)
	for _, object := range objects {
		defaultNamespace(object, job.Namespace)
	}
	out.Objects = withoutDuplicates(objects)
	return err
}

// load returns a chart with only the subcharts that its values enable.
func load(c Chart) (*chart.Chart, error) {
	loaded, err := loader.LoadArchive(bytes.NewReader(c.Archive))
	if err != nil {
		return nil, fmt.Errorf("cannot read the chart: %w; check it with helm lint", err)
	}
	if loaded.Metadata.Type == "library" {
		return nil, fmt.Errorf("%s/Chart.yaml: a library chart has nothing to install; use a chart that depends on it", loaded.Name())
	}
	if err := action.CheckDependencies(loaded, loaded.Metadata.Dependencies); err != nil {
		return nil, fmt.Errorf("%s/Chart.yaml: dependencies %w; run helm dependency build, and package the chart again", loaded.Name(), err)
	}
	if err := chartutil.ProcessDependenciesWithMerge(loaded, c.Values); err != nil {
		return nil, fmt.Errorf("%s/Chart.yaml: %w; correct the values of the subcharts", loaded.Name(), err)
	}
	eachChart(loaded, func(c *chart.Chart) { c.Templates = slices.Clone(c.Templates) })
	return loaded, nil
}

func eachChart(c *chart.Chart, visit func(*chart.Chart)) {
	visit(c)
	for _, subchart := range c.Dependencies() {
		eachChart(subchart, visit)
	}
}

// valuesFor returns the top-level value (the dot) of the templates. It always describes a first install. Otherwise a
// chart would render differently after each change to another component.
func valuesFor(job Job, loaded *chart.Chart, crds []map[string]any) (chartutil.Values, error) {
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.KubeVersion = chartutil.KubeVersion{Version: job.Version.GitVersion, Major: job.Version.Major, Minor: job.Version.Minor}
	if len(job.APIs) > 0 {
		capabilities.APIVersions = withAPIsOf(crds, job.APIs) // Helm installs crds/ before it discovers the cluster's APIs.
	}
	// Hide the schemas from Helm, whose own check would follow their references to other hosts and to files.
	schemas := map[*chart.Chart][]byte{}
	eachChart(loaded, func(c *chart.Chart) { schemas[c], c.Schema = c.Schema, nil })
	top, err := chartutil.ToRenderValues(loaded, job.Values, chartutil.ReleaseOptions{Name: job.Name, Namespace: job.Namespace, Revision: 1, IsInstall: true}, capabilities)
	if err != nil {
		return nil, fmt.Errorf("the values do not have the shape of those in %s/values.yaml: %w; correct them", loaded.Name(), err)
	}
	values, _ := top["Values"].(chartutil.Values)
	return top, errors.Join(checkSchemas(loaded, values, schemas, "values")...)
}

var capability = regexp.MustCompile(`Capabilities(\.\w+)?`)

// readsOf searches a chart's text for uses of Capabilities. It may find too many, but never too few. It also searches
// values and files, because tpl makes them templates too.
func readsOf(loaded *chart.Chart, values map[string]any) Reads {
	reads := Reads{Version: loaded.Metadata.KubeVersion != ""}
	note := func(text []byte) {
		for _, match := range capability.FindAllSubmatch(text, -1) {
			field := string(match[1])
			reads.Version = reads.Version || field == "" || field == ".KubeVersion"
			reads.APIs = reads.APIs || field == "" || field == ".APIVersions"
		}
	}
	noteActions := func(text []byte) {
		for _, found := range templateAction.FindAll(text, -1) {
			note(found)
		}
	}
	given, _ := json.Marshal(values) // They came as JSON.
	noteActions(given)
	eachChart(loaded, func(c *chart.Chart) {
		defaults, _ := json.Marshal(c.Values)
		noteActions(defaults)
		for _, file := range c.Files {
			noteActions(file.Data)
		}
		for _, file := range c.Templates {
			note(file.Data)
		}
	})
	return reads
}

var templateAction = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
