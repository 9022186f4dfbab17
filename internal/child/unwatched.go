package child

import (
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
)

// Unwatched reports whether a finished child has a component whose health KubeVela
// has stopped following. It looks for all of the objects in the namespace that their
// entry in status.services has, and keeps the old health if any is elsewhere.
func Unwatched(child *v1beta1.Application) bool { return Finished(child) && len(unwatched(child)) > 0 }

// Watch makes a change of status that has KubeVela look for each object where it is.
func Watch(child *v1beta1.Application) {
	for _, i := range unwatched(child) {
		child.Status.Services[i].Namespace = ""
	}
}

func unwatched(child *v1beta1.Application) (services []int) {
	for _, part := range Parts(child) {
		// KubeVela adds a second entry beside one that has no namespace.
		i := slices.IndexFunc(child.Status.Services, func(s common.ApplicationComponentStatus) bool { return s.Name == part.Component.Name })
		if i >= 0 && child.Status.Services[i].Namespace != "" && part.Namespace == "" && part.hasObjects() {
			services = append(services, i)
		}
	}
	return services
}
