package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/flotilla-oam/flotilla/e2e/programs"
	"github.com/flotilla-oam/flotilla/tools/gomod"
)

// A chartResult has the median costs of one chart, for the whole fleet and for one cluster.
type chartResult struct {
	name           string
	flotilla, helm cost
	// downloads is the most that one run of flotilla made.
	downloads int64
}

// chartApplication gives each set its own values, and so a step of its own.
func chartApplication(url string) string {
	return fmt.Sprintf(`apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: bench, namespace: default}
spec:
  components: [{name: crossplane, type: helmchart, properties: {chart: {source: %q}}}]
  policies:
`, url) + repeat(sets, func(set int) string {
		return fmt.Sprintf("  - {name: set-%[1]d, type: clusterset-topology, properties: {clusterSets: [set-%[1]d]}}\n"+
			"  - {name: values-%[1]d, type: override, properties: {components: [{name: crossplane, properties: {values: {replicas: %[2]d}}}]}}\n", set, replicasIn(set))
	}) + "  workflow:\n    steps:\n" + repeat(sets, func(set int) string {
		return fmt.Sprintf("    - {name: set-%[1]d, type: clusterset-deploy, properties: {policies: [set-%[1]d, values-%[1]d]}}\n", set)
	})
}

// packageChart puts Crossplane's chart in the workspace.
func (b bench) packageChart(ctx context.Context) (name, archive string, err error) {
	module, err := gomod.Download(ctx, filepath.Join("e2e", "upstream", "crossplane"), "github.com/crossplane/crossplane/v2")
	if err != nil {
		return "", "", err
	}
	chart, err := loader.LoadDir(filepath.Join(module.Dir, "cluster", "charts", "crossplane"))
	if err != nil {
		return "", "", err
	}
	archive, err = chartutil.Save(chart, string(b.workspace))
	return "Crossplane " + module.Version, archive, err
}

func (b bench) measureChart(ctx context.Context) (chartResult, error) {
	name, archive, err := b.packageChart(ctx)
	if err != nil {
		return chartResult{}, err
	}
	var downloads atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		downloads.Add(1)
		http.ServeFile(w, r, archive)
	}))
	defer server.Close()
	if err := b.write(map[string]string{"chart.yaml": chartApplication(server.URL + "/crossplane.tgz")}); err != nil {
		return chartResult{}, err
	}
	r := chartResult{name: name}
	var flotilla, helm []cost
	for round := range rounds {
		spent, err := b.measure(ctx, "chart.out", b.flotilla, "render", "-f", "chart.yaml", "--inventory", fleetFile(headline))
		if err != nil {
			return r, err
		}
		flotilla, r.downloads = append(flotilla, spent), max(r.downloads, downloads.Swap(0))
		for i := range sampled {
			if spent, err = b.measureHelm(ctx, archive, sample(round, i)); err != nil {
				return r, err
			}
			helm = append(helm, spent)
		}
	}
	r.flotilla, r.helm = median(flotilla), median(helm)
	return r, nil
}

// measureHelm has helm render the archive on disk for one cluster, and compares its objects with Flotilla's.
func (b bench) measureHelm(ctx context.Context, archive string, c cluster) (cost, error) {
	spent, err := b.measure(ctx, "helm.out", b.helm, "template", "crossplane", archive, "--kube-version=v"+programs.KubernetesVersion,
		"--include-crds", fmt.Sprint("--set=replicas=", replicasIn(c.set())))
	ours, oursErr := readObjects(b.path("chart.out"), "# cluster: "+c.name()+" ")
	theirs, theirsErr := readObjects(b.path("helm.out"), "")
	if err := errors.Join(err, oursErr, theirsErr); err != nil {
		return spent, err
	}
	if diff := cmp.Diff(ours.bodies(), theirs.bodies()); diff != "" || len(ours) == 0 {
		return spent, fmt.Errorf("helm prints different objects from flotilla, which has %d objects for %s (-flotilla +helm):\n%s", len(ours), c.name(), diff)
	}
	return spent, nil
}

// report prints the result, and reports whether it meets every target.
func (r chartResult) report(w io.Writer) (bool, error) {
	var text strings.Builder
	fmt.Fprintf(&text, "\nThe chart of %s\t%s\n", r.name, columns)
	text.WriteString(row("flotilla render", headline, r.flotilla) + row("helm template", 1, r.helm))
	advantage := float64(r.helm.cpu) * headline / float64(r.flotilla.cpu)
	return printWithVerdicts(w, text.String(), []verdict{
		{fmt.Sprintf("CPU per cluster at least %d times below helm's", leastAdvantage), fmt.Sprintf("%.1f times", advantage), advantage >= leastAdvantage},
		{"the chart is fetched once", fmt.Sprint(r.downloads), r.downloads == 1},
	})
}
