package hub

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/plan"
)

func TestDefinitionsPassVelasOwnChecks(t *testing.T) {
	f := parallel(t, "definitions")
	for name, shown := range map[string]string{
		"vcluster":              "ClusterSet that the cluster joins",
		"knative-service":       "Port that the container listens on",
		"clusterset-topology":   "Clusters that are never selected",
		"clusterset-override":   "JSON pointer to the target",
		"clusterset-checks":     "Measurements that must pass",
		"clusterset-deploy":     "How long one cluster may take",
		"flotilla-expiry":       "Time of the deletion",
		"join-cluster":          "Key that holds the kubeconfig",
		"resource-overcommit":   "Memory request as a percentage",
		"flotilla-cluster":      "One VClusterEnvironment",
		"flotilla-late-objects": "The objects, as JSON",
		"flotilla-objects":      "The workload, as JSON",
	} {
		file := filepath.Join("definitions", name+".cue")
		f.Must(suite.Contains(f.Do("vela", "def", "vet", file), "succeed"))
		f.Must(suite.Contains(f.Do("vela", "def", "render", file), "name: "+name))
		f.Must(suite.Contains(f.Do("vela", "show", file), shown))
		// vela show looks up no policy by name, not even its own.
		if name != plan.TypeTopology && name != plan.TypeOverride && name != plan.TypeChecks && name != v1alpha1.PolicyExpiry {
			f.Must(suite.Contains(f.Do("vela", "show", name), shown))
		}
	}
}

func TestAddonParameters(t *testing.T) {
	const (
		crossplane   = "name: flotilla-crossplane"
		providerHelm = "/crossplane-contrib/provider-helm:"
		composition  = "kind: Composition\n"
	)
	for name, c := range map[string]struct{ args, want, unwanted []string }{
		"defaults": {want: []string{
			"image: example.com/team/flotilla-controller:v", "package: example.com/team/flotilla-function:v", "oci://example.com/team/charts",
			"example.com/team/flotilla-overcommit:v",
			"https://charts.crossplane.io/stable", "https://charts.loft.sh", "xpkg.crossplane.io/crossplane-contrib/provider-helm:v",
		}, unwanted: []string{"- users", "defaultImageRegistry:", "registry.invalid"}},
		"mirrors": {
			args:     []string{"imageMirror=example.com/mirror", "chartMirror=https://example.com/charts", "chartPullSecret=login"},
			want:     []string{"example.com/mirror/crossplane/crossplane", "defaultImageRegistry: example.com/mirror", "repoURL: https://example.com/charts", "name: login"},
			unwanted: []string{"xpkg.crossplane.io", "charts.crossplane.io", "charts.loft.sh"},
		},
		"own Crossplane and provider": {
			args: []string{"installCrossplane=false", "providerConfig=ours"},
			want: []string{composition, "providerConfig: ours"}, unwanted: []string{crossplane, providerHelm, "InjectedIdentity"},
		},
		"own Crossplane": {
			args: []string{"installCrossplane=false", "installProviderHelm=true"},
			want: []string{providerHelm, "InjectedIdentity"}, unwanted: []string{crossplane},
		},
		"rollouts alone": {
			args: []string{"vclusters=false", "impersonateUsers=true", "healthInterval=20s", "logLevel=debug", "controllerMemory=3Gi"},
			want: []string{"--vclusters=false", "- users", "--health-interval=20s", "--log-level=debug", "memory: 3Gi"}, unwanted: []string{crossplane, providerHelm, composition, "helm.crossplane.io"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := parallel(t, "addon")
			out := f.Do("vela", append([]string{"addon", "enable", "./dist/flotilla", "--dry-run", "registry=example.com/team"}, c.args...)...)
			f.Must(suite.Contains(out, c.want...))
			for _, text := range c.unwanted {
				if strings.Contains(out, text) {
					t.Errorf("the addon has %q", text)
				}
			}
		})
	}
}

func TestTheAddonNeedsARegistry(t *testing.T) {
	f := parallel(t, "addon")
	out, err := f.User.Run(t.Context(), "vela", "addon", "enable", "./dist/flotilla", "--dry-run")
	f.expectExited(out, err, 1, "add registry=REGISTRY")
}

// TestAnUpgradeUpdatesTheAddonsRetainedObjects is not parallel, because it upgrades the addon.
func TestAnUpgradeUpdatesTheAddonsRetainedObjects(t *testing.T) {
	f := fixture{suite.New(t, limit), "upgrade"}
	newer := filepath.Join(t.TempDir(), "flotilla")
	f.Must(os.CopyFS(newer, os.DirFS(filepath.Join(f.User.Root, "dist", "flotilla"))))
	file := filepath.Join(newer, "resources", "embedded.cue")
	text, err := os.ReadFile(file)
	f.Must(err)
	f.Must(os.WriteFile(file, []byte(f.Edit(string(text), "named group of registered", "renamed group of registered")), 0o600))

	f.Do("vela", "addon", "upgrade", newer)
	f.Eventually(func() error {
		return suite.Contains(f.Do("kubectl", "get", "crd", "clustersets.flotilla.oam.dev", "--output=jsonpath={.spec}"), "renamed group")
	})
	f.AwaitAddon() // The rest of the addon's workflow must not overlap with the next test.
}

func TestAPolicyThatNoStepUsesIsRefused(t *testing.T) {
	f := parallel(t, "unused")
	application := f.fill(settingsApplication)
	f.Refused(f.Edit(application, "[where, per-set]", "[where]"), "no clusterset-deploy step uses policy per-set")
	f.Refused(f.Edit(application, "type: clusterset-deploy", "type: deploy"), "uses policy where, per-set")
	f.Refused(application[:strings.Index(application, "  workflow:")], "uses policy where, per-set")

	f.defineSet("staging", "member1")
	f.defineSet("prod", "member2")
	f.Up(f.Edit(application, "      - {name: ship", "      - name: group\n        type: step-group\n        subSteps:\n        - {name: ship"))
	f.Running(f.name)
}

func TestComponentsRefuseUnknownFields(t *testing.T) {
	f := parallel(t, "unknown")
	shop := f.shop()
	f.Refused(f.Edit(shop, "{clusterSet: prod,", "{exposed: Ingress, clusterSet: prod,"), "exposed: field not allowed")
	f.Refused(f.Edit(shop, "port: 8080", "autoscale: {}"), "autoscale: field not allowed")
	f.Refused(f.Edit(shop, "{clusterSet: prod,", "{name: local, clusterSet: prod,"), "local is reserved")
}

// shop returns the tutorial's Application, with the fixture's name and suspended at its start.
func (f fixture) shop() string {
	f.Helper()
	text, err := os.ReadFile(filepath.Join(f.User.Root, "examples", "shop.yaml"))
	f.Must(err)
	renamed := f.Edit(string(text), "name: shop\n", "name: "+f.name+"\n")
	return f.Edit(renamed, "    steps:\n", "    steps:\n      - {name: hold, type: suspend}\n")
}

func TestDroppingAVClusterNeedsConsent(t *testing.T) {
	f := parallel(t, "dropping")
	shop := f.shop()
	f.Up(shop)
	const refusal = "would delete the vCluster of component shop-prod"
	renamed := f.Edit(shop, "shop-prod", "shop-live")
	f.Refused(renamed, refusal, "deletionPolicy: Delete")
	f.Refused(f.Edit(shop, "{clusterSet: prod,", "{name: other, clusterSet: prod,"), refusal)
	f.Refused(f.Edit(shop, "[shop-staging, shop-prod]", "[shop-staging]"), refusal)

	// A component may be renamed if its cluster is not.
	f.Up(f.Edit(renamed, "{clusterSet: prod,", "{name: shop-prod, clusterSet: prod,"))
	f.Up(f.Edit(shop, "{clusterSet: prod,", "{deletionPolicy: Delete, clusterSet: prod,"))
	f.Up(renamed)
}
