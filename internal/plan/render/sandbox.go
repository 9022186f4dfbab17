package render

import (
	"errors"

	"cuelang.org/go/cue"
	"github.com/kubevela/pkg/cue/cuex"
	"github.com/kubevela/pkg/cue/cuex/providers/base64"
	cueprovider "github.com/kubevela/pkg/cue/cuex/providers/cue"
	"github.com/oam-dev/kubevela/pkg/builtin/registry"
	velacuex "github.com/oam-dev/kubevela/pkg/cue/cuex"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/plan/render/worker"

	// Templates must evaluate here as they do in vela-core.
	_ "github.com/flotilla-oam/flotilla/internal/plan/render/evaluator"
)

// KubeVela's renderer uses a process-wide compiler that can call HTTP servers, the Kubernetes API and Helm, and that
// exits the process when it finds no kubeconfig. Replace it with a compiler that has only providers without side
// effects.
func init() {
	cuex.EnableExternalPackageForDefaultCompiler = false
	velacuex.WorkloadCompiler.Set(cuex.NewCompilerWithInternalPackages(base64.Package, cueprovider.Package))

	// A trait's processing field sends its request through this registry, not through the compiler.
	registry.RegisterRunner("http", func(cue.Value) (registry.Runner, error) {
		return nil, errors.New("rendering cannot reach the network")
	})

	// Serving from init lets every program that renders, including a test, act as its own worker.
	worker.ServeIfWorker(handleJob)
}

var pureProviders = []string{base64.Package.GetPath(), cueprovider.Package.GetPath()}

// noCluster replaces the client that KubeVela's parser requires. When it has a revision, the parser uses only the
// RESTMapper.
type noCluster struct{ client.Client }

func (noCluster) RESTMapper() meta.RESTMapper { return meta.NewDefaultRESTMapper(nil) }
