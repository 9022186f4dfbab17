package bench

import (
	"bytes"
	"context"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

// serverMetrics returns the series of one metric of a cluster's API server.
func serverMetrics(ctx context.Context, u *user.User, cluster, name string) ([]*dto.Metric, error) {
	server, err := gateway.Client(u.Config, cluster)
	if err != nil {
		return nil, err
	}
	text, err := server.RESTClient().Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	families, err := new(expfmt.TextParser).TextToMetricFamilies(bytes.NewReader(text))
	return families[name].GetMetric(), err
}

func labelsOf(metric *dto.Metric) map[string]string {
	labels := map[string]string{}
	for _, label := range metric.GetLabel() {
		labels[label.GetName()] = label.GetValue()
	}
	return labels
}
