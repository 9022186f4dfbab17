package charts

import (
	"fmt"
	"path/filepath"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/kube"
)

// A helmClient works on one release, whose namespace has the same name. Values are YAML, and replace the earlier ones.
type helmClient interface {
	install(archive, values string) error
	upgrade(archive, values string) error
	// rollBack returns to the revision before the last.
	rollBack() error
}

func (c cluster) chart(name string) string { return filepath.Join(c.Charts, name+"-0.0.0.tgz") }

// helm3 is the SDK, which provider-helm has up to v1.3.
type helm3 struct {
	config  *action.Configuration
	release string
}

func (c cluster) helm3(release string) helmClient {
	c.Helper()
	// provider-helm uses the same field manager name with every version of Helm.
	kube.ManagedFieldsManager = "helm"
	config := &action.Configuration{}
	c.must(config.Init(kube.GetConfig(c.kubeconfig, "", release), release, "secret", func(string, ...any) {}))
	return helm3{config, release}
}

// loadChart reads a chart's archive, and parses the values for it.
func loadChart(archive, values string) (*chart.Chart, chartutil.Values, error) {
	loaded, err := loader.Load(archive)
	if err != nil {
		return nil, nil, err
	}
	parsed, err := chartutil.ReadValues([]byte(values))
	return loaded, parsed, err
}

func (h helm3) install(archive, values string) error {
	loaded, parsed, err := loadChart(archive, values)
	if err != nil {
		return err
	}
	install := action.NewInstall(h.config)
	install.ReleaseName, install.Namespace, install.CreateNamespace = h.release, h.release, true
	install.DisableOpenAPIValidation = true // Validation takes seconds, and Helm 4 has the API server make the same checks.
	_, err = install.Run(loaded, parsed)
	return err
}

func (h helm3) upgrade(archive, values string) error {
	loaded, parsed, err := loadChart(archive, values)
	if err != nil {
		return err
	}
	upgrade := action.NewUpgrade(h.config)
	upgrade.Namespace, upgrade.ResetValues, upgrade.DisableOpenAPIValidation = h.release, true, true
	_, err = upgrade.Run(h.release, loaded, parsed)
	return err
}

func (h helm3) rollBack() error { return action.NewRollback(h.config).Run(h.release) }

// helm4 is the command. Like provider-helm v1.4, it forces no conflict.
type helm4 struct {
	cluster cluster
	release string
	// serverSide is auto, which keeps the way that the release was installed, or true.
	serverSide string
}

func (c cluster) helm4(release string) helmClient { return helm4{c, release, "auto"} }

func (h helm4) run(verb string, args ...string) error {
	return h.cluster.command("helm", append([]string{verb, h.release, "--namespace=" + h.release}, args...)...)
}

func (h helm4) valuesFlag(values string) string {
	return fmt.Sprint("--values=", h.cluster.write("values.yaml", []byte(values)))
}

func (h helm4) install(archive, values string) error {
	return h.run("install", archive, h.valuesFlag(values), "--create-namespace")
}

func (h helm4) upgrade(archive, values string) error {
	return h.run("upgrade", archive, h.valuesFlag(values), "--reset-values", "--server-side="+h.serverSide)
}

func (h helm4) rollBack() error { return h.run("rollback", "--server-side="+h.serverSide) }

// uninstallAtEnd uninstalls the release when the test ends, so that the next subtest can use the cluster.
func (c cluster) uninstallAtEnd(release string) {
	config := c.helm3(release).(helm3).config
	c.Cleanup(func() {
		_, err := action.NewUninstall(config).Run(release)
		c.must(err)
	})
}
