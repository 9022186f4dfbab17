package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/flotilla-oam/flotilla/tools/gomod"
)

// knativePins is the module that the lab builds Knative from, so that the chart
// and the programs that it is tested with cannot drift apart.
const knativePins = "e2e/upstream/knative"

// knativeFiles make up a release of Knative Serving. The files that are links into the other two modules are missing
// from its own module. The chart leaves out the namespace, which Helm creates; autoscalers, for which a vCluster has
// no metrics; disruption budgets, which with one replica would keep a node from being drained; and two optional custom
// resources, which Helm cannot install together with their CRDs.
var knativeFiles = []struct {
	module   string
	patterns []string
}{
	{"knative.dev/serving", []string{
		"core/200-serviceaccount.yaml", "core/200-roles/*.yaml", "core/300-resources/*.yaml", "core/configmaps/*.yaml", "core/webhooks/*.yaml",
		"core/deployments/activator.yaml", "core/deployments/autoscaler.yaml", "core/deployments/controller.yaml", "core/deployments/webhook.yaml",
	}},
	{"knative.dev/networking", []string{"certificate.yaml", "config-network.yaml", "domain-claim.yaml", "ingress.yaml", "serverlessservice.yaml"}},
	{"knative.dev/caching", []string{"image.yaml"}},
}

func loadCharts(ctx context.Context) ([]*chart.Chart, error) {
	folders, err := glob("compositions/charts/*")
	if err != nil {
		return nil, err
	}
	var charts []*chart.Chart
	for _, folder := range folders {
		c, err := loader.LoadDir(folder)
		if err == nil && c.Name() == "knative-serving" {
			err = addKnative(ctx, c)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", folder, err)
		}
		charts = append(charts, c)
	}
	return charts, nil
}

// saveCharts packages Flotilla's own charts into a folder.
func saveCharts(ctx context.Context, folder string) error {
	charts, err := loadCharts(ctx)
	for _, c := range charts {
		if _, err := chartutil.Save(c, folder); err != nil {
			return err
		}
	}
	return err
}

func addKnative(ctx context.Context, c *chart.Chart) error {
	for _, from := range knativeFiles {
		module, err := gomod.Download(ctx, knativePins, from.module)
		if err != nil {
			return err
		}
		for _, pattern := range from.patterns {
			if err := addUpstream(c, filepath.Join(module.Dir, "config"), pattern); err != nil {
				return fmt.Errorf("%s: %w", from.module, err)
			}
		}
	}
	return nil
}

func addUpstream(c *chart.Chart, root, pattern string) error {
	files, err := glob(filepath.Join(root, pattern))
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		name := strings.ReplaceAll(strings.TrimPrefix(file, root+"/"), "/", "-")
		c.Files = append(c.Files, &chart.File{Name: "upstream/" + name, Data: data})
	}
	return err
}
