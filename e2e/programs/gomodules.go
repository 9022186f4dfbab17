package programs

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/tools/gomod"
)

// A goModule is built from the tool directives of e2e/upstream/NAME/go.mod,
// whose requirements are upstream's own.
type goModule struct {
	name, path string
	// programs maps our names to those that go install gives.
	programs   map[string]string
	env, flags []string
	// In ldflags, VERSION is replaced by the module's version without the leading v.
	ldflags string
	// sources are our own files that go into the programs.
	sources []string
	forNode bool
}

// NextVClusterVersion is a second version under which the lab serves its one
// build of vCluster, so that there is something to upgrade to.
const NextVClusterVersion = "0.36.2"

// quickBuild compiles faster, and produces a slower program.
const quickBuild = "-gcflags=all=-l -dwarf=false"

var goModules = []goModule{
	{
		// With default flags it shares nearly all of its build with Flotilla's own.
		name: "kubevela", path: "github.com/oam-dev/kubevela",
		programs: map[string]string{"vela": "cli", "vela-core": "core", "cluster-gateway": "apiserver"},
		ldflags:  "-X github.com/oam-dev/kubevela/version.VelaVersion=vVERSION",
	},
	{
		name: "crossplane", path: "github.com/crossplane/crossplane/v2", forNode: true,
		programs: map[string]string{"crossplane": "crossplane"}, flags: []string{quickBuild},
		ldflags: "-X github.com/crossplane/crossplane-runtime/v2/pkg/version.version=vVERSION -X github.com/crossplane/crossplane/v2/internal/version.version=vVERSION",
	},
	{
		name: "provider-helm", path: "github.com/crossplane-contrib/provider-helm", forNode: true,
		programs: map[string]string{"provider-helm": "provider"}, flags: []string{quickBuild},
	},
	{
		name: "vcluster", path: "github.com/loft-sh/vcluster", forNode: true,
		programs: map[string]string{"vcluster": "vcluster"}, flags: []string{quickBuild},
		ldflags: "-X github.com/loft-sh/vcluster/pkg/telemetry.SyncerVersion=VERSION",
	},
	{
		name: "knative", path: "knative.dev/serving", forNode: true, flags: []string{quickBuild},
		programs: map[string]string{
			"knative-activator": "activator", "knative-autoscaler": "autoscaler", "knative-controller": "controller",
			"knative-queue": "queue", "knative-webhook": "webhook",
		},
	},
	{
		name: "kine", path: "github.com/k3s-io/kine", forNode: true,
		programs: map[string]string{"kine": "kine"},
		env:      []string{"CGO_ENABLED=1", "CGO_CFLAGS=-O1 -DSQLITE_ENABLE_DBSTAT_VTAB=1 -DSQLITE_USE_ALLOCA=1"},
		flags:    []string{quickBuild, "-tags=osusergo,netgo,sqlite_omit_load_extension"},
		ldflags:  "-extldflags -static",
	},
	{
		name: "kube-router", path: "github.com/cloudnativelabs/kube-router/v2", forNode: true,
		programs: map[string]string{"firewall": "firewall"}, sources: []string{"firewall/main.go"},
	},
}

func (in *installer) goModules(ctx context.Context, withNode bool) error {
	for _, m := range goModules {
		if m.forNode && !withNode {
			continue
		}
		if err := in.goModule(ctx, m); err != nil {
			return err
		}
	}
	if !withNode {
		return nil
	}
	gatewayAPI, err := gomod.Download(ctx, filepath.Join(in.root, "e2e", "upstream", "vcluster"), "sigs.k8s.io/gateway-api")
	if err != nil {
		return err
	}
	in.Modules["gateway-api"] = gatewayAPI
	// The lab has no network, and packages Knative's chart from these.
	return run(ctx, filepath.Join(in.root, "e2e", "upstream", "knative"), nil, "go", "mod", "download", "knative.dev/networking", "knative.dev/caching")
}

func (in *installer) goModule(ctx context.Context, m goModule) error {
	pins := filepath.Join(in.root, "e2e", "upstream", m.name)
	module, err := gomod.Download(ctx, pins, m.path)
	if err != nil {
		return err
	}
	var inputs []string
	for _, file := range append([]string{"go.mod"}, m.sources...) {
		text, err := os.ReadFile(filepath.Join(pins, file))
		if err != nil {
			return err
		}
		inputs = append(inputs, string(text))
	}
	ldflags := "-ldflags=-s -w " + strings.ReplaceAll(m.ldflags, "VERSION", strings.TrimPrefix(module.Version, "v"))
	args := slices.Concat([]string{"install", ldflags}, m.flags, []string{"tool"})
	dir, err := in.cached(m.name+"-"+module.Version, slices.Concat(args, m.env, inputs), func(dir string) error {
		return run(ctx, pins, append([]string{"GOBIN=" + dir, "CGO_ENABLED=0"}, m.env...), "go", args...)
	})
	if err != nil {
		return err
	}
	in.Modules[m.name] = module
	in.found(dir, m.programs)
	return nil
}
