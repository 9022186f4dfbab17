package ledger

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/internal/plan/helm"
	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
)

const (
	// labelChart identifies a chart archive, which is shared by all revisions that use it.
	labelChart = "flotilla.oam.dev/chart"
	// annotationCharts lists the labelChart values of the archives that a revision needs.
	annotationCharts = "flotilla.oam.dev/charts"
)

// Sources are the chart archives and valuesFrom that were fetched for a revision.
type Sources struct {
	helm.Sources
	// Fingerprint is KubeVela's fingerprint of the revision's valuesFrom at the time they were read.
	Fingerprint string `json:"fingerprint,omitempty"`
}

func sourcesItem(id string) item {
	return item{kind: "sources", id: id, labels: map[string]string{labelRevision: shortDigest(id)}}
}

func chartItem(digest string) item {
	return item{kind: "chart", id: digest, labels: map[string]string{labelChart: shortDigest(digest)}}
}

// SaveSources stores the charts and values of a revision. Each archive is stored only once.
func (l *Ledger) SaveSources(ctx context.Context, id string, sources Sources) error {
	stored, err := l.listParts(ctx, l.app)
	if err != nil {
		return fmt.Errorf("cannot list the stored charts: %w", err)
	}
	var names, charts []string
	for _, part := range stored {
		names = append(names, part.Name)
	}
	archives := sources.Archives
	sources.Archives = map[string]*helm.Archive{}
	for key, archive := range archives {
		it := chartItem(archive.Digest)
		if first := l.part(it, 0).Name; !slices.Contains(names, first) {
			if err := l.write(ctx, it, archive.Data); err != nil {
				return fmt.Errorf("cannot store chart %s %s: %w", archive.Name, archive.Version, err)
			}
			names = append(names, first)
		}
		withoutData := *archive
		withoutData.Data = nil
		sources.Archives[key], charts = &withoutData, append(charts, it.labels[labelChart])
	}
	it := sourcesItem(id)
	it.annotations = map[string]string{annotationCharts: strings.Join(charts, " ")}
	if err := l.writeJSON(ctx, it, sources); err != nil {
		return fmt.Errorf("cannot store the charts and values of revision %s: %w", id, err)
	}
	return nil
}

// Sources returns the charts and values of a revision, or nil if any of them is not stored.
func (l *Ledger) Sources(ctx context.Context, id string) (sources *Sources, err error) {
	if err := l.readJSON(ctx, sourcesItem(id), &sources); err != nil {
		return nil, fmt.Errorf("cannot read the stored charts and values of revision %s: %w", id, err)
	}
	if sources == nil {
		return nil, nil
	}
	for _, archive := range sources.Archives {
		if archive.Data, err = l.read(ctx, chartItem(archive.Digest)); err != nil {
			return nil, fmt.Errorf("cannot read the stored chart %s %s: %w", archive.Name, archive.Version, err)
		}
		if archive.Data == nil {
			return nil, nil
		}
	}
	return sources, nil
}

func fetchFailureItem(id string) item {
	return item{kind: "unfetched", id: id, labels: map[string]string{labelRevision: shortDigest(id)}}
}

// SaveFetchFailure records that a revision's plan failed because its sources could not be fetched.
func (l *Ledger) SaveFetchFailure(ctx context.Context, id string) error {
	if err := l.writeJSON(ctx, fetchFailureItem(id), true); err != nil {
		return fmt.Errorf("cannot record that the charts of revision %s were not fetched: %w", id, err)
	}
	return nil
}

// FetchFailed reports whether SaveFetchFailure was called for a revision.
func (l *Ledger) FetchFailed(ctx context.Context, id string) (failed bool, err error) {
	if err := l.readJSON(ctx, fetchFailureItem(id), &failed); err != nil {
		return false, fmt.Errorf("cannot read whether the charts of revision %s were fetched: %w", id, err)
	}
	return failed, nil
}

// generatedItem belongs to no revision, and stays as long as the Application exists.
func generatedItem(cluster string) item { return item{kind: "generated", id: cluster} }

// Recall returns the values that charts have generated for a cluster.
func (l *Ledger) Recall(ctx context.Context, cluster string) (helmchart.Generated, error) {
	values, known := l.generated[cluster]
	if !known {
		if err := l.readJSON(ctx, generatedItem(cluster), &values); err != nil {
			return nil, fmt.Errorf("cannot read the values that were generated for the cluster: %w", err)
		}
		l.generated[cluster] = values
	}
	return values, nil
}

// Remember replaces the values that charts have generated for a cluster.
func (l *Ledger) Remember(ctx context.Context, cluster string, values helmchart.Generated) error {
	delete(l.generated, cluster) // A write that returns an error may still have succeeded.
	if err := l.writeJSON(ctx, generatedItem(cluster), values); err != nil {
		return fmt.Errorf("cannot store the values that were generated for the cluster: %w", err)
	}
	l.generated[cluster] = values
	return nil
}
