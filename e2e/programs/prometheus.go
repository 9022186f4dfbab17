package programs

import (
	"context"
	"io"
)

// InstallPrometheus returns the path of Prometheus, which a lab with no node does not install.
func InstallPrometheus(ctx context.Context, progress io.Writer) (string, error) {
	installed, err := withInstaller("", progress, func(in *installer) error { return in.prometheus(ctx) })
	return installed.Paths["prometheus"], err
}

func (in *installer) prometheus(ctx context.Context) error {
	return in.condaSet(ctx, "prometheus-v"+PrometheusVersion, []string{"prometheus=" + PrometheusVersion}, []string{"prometheus"})
}
