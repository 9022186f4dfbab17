package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/view/preview"
)

// A chartFlag maps the name of a component to the path of a local chart.
type chartFlag map[string]string

func (f *chartFlag) Type() string   { return "NAME=PATH" }
func (f *chartFlag) String() string { return "" }

func (f *chartFlag) Set(value string) error {
	component, path, _ := strings.Cut(value, "=")
	switch {
	case component == "" || path == "":
		return errors.New("write a component's name, =, and the chart's folder or archive, as in web=./chart")
	case (*f)[component] != "":
		return fmt.Errorf("component %q has a chart already; give it one", component)
	case *f == nil:
		*f = chartFlag{}
	}
	(*f)[component] = path
	return nil
}

// charts holds the Helm charts of one Application.
type charts struct {
	uses    []helm.Use
	local   map[string]*helm.Archive
	fetcher *helm.Fetcher
	// sources and options are set by planOptions.
	sources *helm.Sources
	options []plan.Option
}

// read finds the charts that a revision uses, and reads the local ones that the flag gives. It fetches nothing.
func (f chartFlag) read(flag string, revision *v1beta1.ApplicationRevision) (*charts, error) {
	c := &charts{uses: plan.ChartUses(revision), local: map[string]*helm.Archive{}, fetcher: &helm.Fetcher{}}
	known := map[string]bool{}
	for _, u := range c.uses {
		known[u.Component] = true
	}
	// ChartUses skips a component whose properties are not valid, so add those too.
	for _, component := range revision.Spec.Application.Spec.Components {
		if kind, _, _ := strings.Cut(component.Type, "@"); kind == helm.ComponentType {
			known[component.Name] = true
		}
	}
	for _, component := range slices.Sorted(maps.Keys(f)) {
		if len(known) == 0 {
			return nil, fmt.Errorf("%s: the Application has no helmchart component; leave the flag out", flag)
		} else if !known[component] {
			return nil, fmt.Errorf("%s: the Application has no helmchart component %q%s", flag, component, input.Suggest(component, slices.Sorted(maps.Keys(known))))
		}
		path := f[component]
		archive, err := helm.ReadArchive(path)
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("there is no such folder or archive; correct the path in %s, or leave that out to fetch the chart", flag)
		}
		if err != nil {
			return nil, input.ErrorInFile(path, fmt.Errorf("component %q: %w", component, err))
		}
		c.local[component] = archive
	}
	return c, nil
}

// shareUnchanged lets the old side of a diff use the new side's local chart, for each component that refers to the
// same chart on both sides.
func (c *charts) shareUnchanged(newer *charts) {
	c.fetcher = newer.fetcher
	for component, archive := range newer.local {
		if c.local[component] == nil && maps.Equal(c.references(component), newer.references(component)) {
			c.local[component] = archive
		}
	}
}

func (c *charts) references(component string) map[helm.ChartReference]bool {
	references := map[helm.ChartReference]bool{}
	for _, u := range c.uses {
		if reference := u.Properties.Chart; u.Component == component {
			reference.Auth = helm.Auth{}
			references[reference] = true
		}
	}
	return references
}

// planOptions returns the options that give a plan its charts. The first call fetches the charts and their values
// with the user's rights. Failures to fetch are reported later, by the plan.
func (in inputs) planOptions(ctx context.Context) []plan.Option {
	c := in.charts
	if len(c.uses) == 0 || c.options != nil {
		return c.options
	}
	var err error
	c.fetcher.Local = c.local
	if c.sources, err = c.fetcher.Fetch(ctx, in.App.HubAfterApply(in.Hub), c.uses, nil); err != nil {
		c.options = []plan.Option{func(charts *render.Charts) { charts.Unavailable = withLocalChartHint(err) }}
		return c.options
	}
	c.options = []plan.Option{plan.WithCharts(c.sources)}
	if in.Hub != nil {
		inventories, err := listInventories(ctx, in.Hub, client.ObjectKeyFromObject(in.App.Application))
		if err != nil {
			in.Warn("charts that look up their own objects may render differently here than in the controller: %v", err)
		}
		c.options = append(c.options, plan.WithClusters(&delivery.ChartReader{
			Hub: in.Gateway(), Registered: in.Inventory.Fleet(), Inventories: inventories, Warn: func(message string) { in.Warn("%s", message) },
		}))
	}
	return c.options
}

// secrets returns a masker for the values that the charts read from Secrets, through valuesFrom or lookup.
func (c *charts) secrets(outcomes []plan.Outcome) masking.Masker {
	return masking.Join(c.sources.Masker(), preview.Secrets(outcomes))
}

// withLocalChartHint suggests --chart for each chart that could not be fetched. Only the CLI has that option.
func withLocalChartHint(err error) error {
	failure, isFailure := errors.AsType[*helm.FetchError](err)
	if !isFailure {
		return err
	}
	hinted := &helm.FetchError{Problems: slices.Clone(failure.Problems)}
	for i, p := range hinted.Problems {
		if !strings.Contains(p.Path, ".valuesFrom[") {
			hinted.Problems[i].Message += "; or give a local chart with --chart NAME=PATH"
		}
	}
	return hinted
}

// warnOfPlaceholders warns about components whose output has placeholders instead of the values that are generated
// for each cluster.
func (in inputs) warnOfPlaceholders(outcomes []plan.Outcome) {
	for _, o := range outcomes {
		for _, object := range o.Objects() {
			if len(object.Generated) > 0 {
				in.Warn("the chart of component %q generates values, such as passwords; placeholders are printed, and each cluster gets its own", object.Component)
			}
		}
	}
}
