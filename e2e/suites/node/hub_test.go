package node

import (
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// enableAddon enables the addon if it is not enabled yet, with webservice meaning knative-service in the user's
// namespace.
func (f fixture) enableAddon() {
	f.Helper()
	if f.Absent(f.User.Hub, user.Namespace, "webservice", &v1beta1.ComponentDefinition{}) == nil ||
		f.Absent(f.User.Hub, "vela-system", "addon-flotilla", &v1beta1.Application{}) == nil {
		f.Do("vela", f.addonArgs()...)
	}
}

func (f fixture) addonArgs() []string {
	return append(f.User.AddonArgs(), "knativeWebserviceNamespaces={"+user.Namespace+"}", "gateway="+lab.PublicGateway)
}

// knativeOnHub installs Knative and its ingress from the charts that vClusters get them from.
func (f fixture) knativeOnHub() {
	f.Helper()
	install := func(chart string, values ...string) {
		if f.Do("helm", "list", "--namespace="+chart, "--deployed", "--short") == "" {
			f.Do("helm", append([]string{
				"install", chart, "oci://" + lab.Registry + "/charts/" + chart, "--namespace=" + chart, "--create-namespace",
				"--wait", "--timeout=" + f.Limit.String(), "--set=image.registry=" + lab.Mirror,
			}, values...)...)
		}
	}
	// Unlike Flotilla's own chart, a default Knative gives queue-proxy no limits.
	install("knative-serving", "--set=config.deployment=null", "--set=config.network.ingress-class=traefik.ingress.networking.knative.dev", `--set=config.domain.hub\.internal=`)
	install("traefik")
}
