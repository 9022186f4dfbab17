package operations

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

const (
	prometheusAddress = "127.0.0.1:7490"
	// The lab runs one replica of the controller, and the test the other.
	labReplica, ownReplica = "127.0.0.1:8082", "127.0.0.1:7482"
)

// start runs a program until the test ends, and returns the file that it logs to.
func (f fixture) start(program string, args ...string) (log string, stop func()) {
	f.Helper()
	out, err := os.Create(filepath.Join(f.TempDir(), "log"))
	f.Must(err)
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = out, out
	f.Must(cmd.Start())
	stop = func() { _ = errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait(), out.Close()) } // It may have been stopped.
	f.Cleanup(stop)
	return out.Name(), stop
}

// A prometheus scrapes both replicas, and has the example's alerts as they are.
type prometheus struct {
	fixture
	api promv1.API
}

func (f fixture) startPrometheus() prometheus {
	f.Helper()
	folder := f.TempDir()
	config := filepath.Join(folder, "prometheus.yaml")
	f.Must(os.WriteFile(config, fmt.Appendf(nil, `global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs: [{job_name: flotilla, static_configs: [{targets: [%q, %q]}]}]
`, filepath.Join(f.User.Root, "examples/monitoring/alerts.yaml"), labReplica, ownReplica), 0o600))
	f.start(prometheusPath, "--config.file="+config, "--storage.tsdb.path="+filepath.Join(folder, "data"), "--web.listen-address="+prometheusAddress)
	client, err := api.NewClient(api.Config{Address: "http://" + prometheusAddress})
	f.Must(err)
	return prometheus{f, promv1.NewAPI(client)}
}

// expect waits until each query has a result.
func (p prometheus) expect(queries ...string) {
	p.Helper()
	for _, query := range queries {
		p.Eventually(func() error {
			result, _, err := p.api.Query(p.Context(), query, time.Time{})
			if err == nil && len(result.(model.Vector)) == 0 {
				all, _, _ := p.api.Query(p.Context(), `{__name__=~"flotilla_.*|ALERTS", le=""}`, time.Time{})
				return fmt.Errorf("%s has no result among:\n%s", query, all)
			}
			return err
		})
	}
}

// expectEveryAlertWasRaised shows that no alert uses a metric or a label that does not exist. An alert is pending as
// soon as its expression is true.
func (p prometheus) expectEveryAlertWasRaised() {
	p.Helper()
	loaded, err := p.api.Rules(p.Context())
	p.Must(err)
	raised, _, err := p.api.LabelValues(p.Context(), model.AlertNameLabel, nil, time.Now().Add(-time.Hour), time.Now())
	p.Must(err)
	for _, group := range loaded.Groups {
		for _, rule := range group.Rules {
			if alert := rule.(promv1.AlertingRule); !slices.Contains(raised, model.LabelValue(alert.Name)) {
				p.Errorf("nothing has raised %s", alert.Name)
			}
		}
	}
}
