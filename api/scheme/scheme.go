// Package scheme builds the runtime.Scheme that Flotilla's clients use. It makes no requests.
package scheme

import (
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// New returns a scheme with the kinds of Kubernetes, KubeVela and Flotilla.
func New() *runtime.Scheme {
	s := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, v1beta1.AddToScheme, v1alpha1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(s))
	return s
}
