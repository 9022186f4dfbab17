package live

import (
	"fmt"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/fleetinfo"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/previewenv"
)

// A source is one resource that is watched.
type source struct {
	resource   schema.GroupVersionResource
	newList    func() client.ObjectList
	namespaced bool
	// only is set if a single object is watched.
	only client.ObjectKey
	// required is true if no page is true without the source. background is true if pages do not wait for it.
	required, background bool
	// missing says what pages lack without the source. notInstalled says what to do if the hub does not serve it, and
	// is empty if that is no problem.
	missing, notInstalled string

	objects store
	// settled is true once the source has been read, or refused, in this session.
	settled bool
	problem *view.Problem
}

type sources struct {
	applications, rollouts, inventories, registrations, environments, sets, fleet, previews *source
}

func newSources() sources {
	const nothing = "Applications cannot be shown."
	flotilla := v1alpha1.GroupVersion.WithResource
	return sources{
		applications: &source{
			resource: v1beta1.SchemeGroupVersion.WithResource("applications"), namespaced: true, required: true, missing: nothing,
			newList:      func() client.ObjectList { return &v1beta1.ApplicationList{} },
			notInstalled: "KubeVela is not installed on this cluster. Check that the kubeconfig's context is the hub, or install KubeVela and then the addon flotilla.",
		},
		rollouts: &source{
			resource: flotilla("clustersetrollouts"), namespaced: true, required: true, missing: nothing,
			newList:      func() client.ObjectList { return &v1alpha1.ClusterSetRolloutList{} },
			notInstalled: "Flotilla is not installed on this hub. Enable its addon with vela addon enable, and check the result with flotilla doctor.",
		},
		// There is one inventory for each Application on each cluster, so listing them takes longest.
		inventories: &source{
			resource: flotilla("clusterinventories"), namespaced: true, background: true, missing: "Images are not shown.",
			newList: func() client.ObjectList { return &v1alpha1.ClusterInventoryList{} },
		},
		registrations: &source{
			resource: flotilla("clusterregistrations"), missing: "Add-ons, unfinished joins and the expiry of credentials are not shown.",
			newList: func() client.ObjectList { return &v1alpha1.ClusterRegistrationList{} },
		},
		environments: &source{
			resource: flotilla("vclusterenvironments"), missing: "The stages of vClusters are not shown.",
			newList: func() client.ObjectList { return &v1alpha1.VClusterEnvironmentList{} },
		},
		sets: &source{
			resource: flotilla("clustersets"), missing: "Only the sets that labels and rollouts name are shown.",
			newList: func() client.ObjectList { return &v1alpha1.ClusterSetList{} },
		},
		fleet: &source{
			resource: corev1.SchemeGroupVersion.WithResource("configmaps"), only: fleetinfo.ConfigMap,
			missing: "Clusters that no Application uses, and labels, may not be shown.",
			newList: func() client.ObjectList { return &corev1.ConfigMapList{} },
		},
		previews: &source{
			resource: flotilla(previewenv.Resource), namespaced: true, missing: "Previews cannot be shown.",
			newList:      func() client.ObjectList { return &v1alpha1.PreviewEnvironmentList{} },
			notInstalled: "This hub has no previews. Enable or upgrade the addon flotilla, and check the result with flotilla doctor.",
		},
	}
}

func (s sources) all() []*source {
	return []*source{s.applications, s.rollouts, s.inventories, s.registrations, s.environments, s.sets, s.fleet, s.previews}
}

// trimmed removes what no page shows. That saves memory, and a change to it wakes nobody.
func trimmed(object client.Object) client.Object {
	object.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{}) // Only some responses have it.
	object.SetManagedFields(nil)
	object.SetResourceVersion("")
	delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	if inventory, is := object.(*v1alpha1.ClusterInventory); is {
		spec := inventory.Spec
		*inventory = v1alpha1.ClusterInventory{ObjectMeta: metav1.ObjectMeta{Namespace: inventory.Namespace, Name: inventory.Name}}
		inventory.Spec = v1alpha1.ClusterInventorySpec{
			Application: spec.Application, Cluster: spec.Cluster, Sets: spec.Sets, Components: withImagesOnly(spec.Components), Dropped: withImagesOnly(spec.Dropped),
		}
	}
	if preview, is := object.(*v1alpha1.PreviewEnvironment); is {
		preview.Spec.Application = runtime.RawExtension{} // It is large, and may have Secrets.
	}
	return object
}

// withImagesOnly drops the components' content above all, which has the encrypted values of their Secrets.
func withImagesOnly(components []v1alpha1.InventoryComponent) []v1alpha1.InventoryComponent {
	var all []v1alpha1.InventoryComponent
	for _, c := range components {
		kept := v1alpha1.InventoryComponent{Departed: c.Departed}
		for _, o := range c.Objects {
			if len(o.Images) > 0 {
				kept.Objects = append(kept.Objects, v1alpha1.InventoryObject{Images: o.Images, Finished: o.Finished, Hooks: o.Hooks, DueAt: o.DueAt})
			}
		}
		all = append(all, kept)
	}
	return all
}

// explain returns the problem for an error from reading the source, or nil if there is none.
func (s *source) explain(err error, scope string) *view.Problem {
	switch {
	case err == nil, apierrors.IsNotFound(err) && s.notInstalled == "":
		return nil
	case apierrors.IsNotFound(err):
		return &view.Problem{Reason: view.ProblemNotInstalled, Message: s.notInstalled}
	case !apierrors.IsForbidden(err):
		return &view.Problem{Reason: view.ProblemUnavailable, Message: fmt.Sprintf("Cannot read %s, so what is shown of them may be out of date: %v.", s.resource.Resource, err)}
	case s.only.Name != "":
		return view.Forbidden(s.missing, fmt.Sprintf("list and watch on the ConfigMap %s, which come with the ClusterRole flotilla-viewer", s.only))
	case !s.namespaced:
		scope = ""
	}
	problem := view.Forbidden(s.missing, view.Right("list and watch", s.resource.GroupResource(), scope))
	if s.required {
		problem.Message += " The ClusterRole flotilla-viewer has these rights. If you have them in another namespace, name it with -n."
	}
	return problem
}

// published returns the controller's copy of the fleet. It is empty if there is none.
func (s sources) published() (fleet.Inventory, error) {
	configMaps := itemsOf[corev1.ConfigMap](&s.fleet.objects)
	if len(configMaps) == 0 {
		return fleet.Inventory{}, nil
	}
	return fleetinfo.Decode(&configMaps[0])
}

// read returns the objects of all sources, and what is missing from them.
func (s sources) read() (records view.Records, problem *view.Problem, gaps []view.Problem) {
	published, err := s.published()
	if err != nil {
		gaps = append(gaps, view.Problem{Reason: view.ProblemUnavailable, Message: fmt.Sprintf("%s The cause: %v.", s.fleet.missing, err)})
	}
	records = view.Records{
		Applications:  itemsOf[v1beta1.Application](&s.applications.objects),
		Rollouts:      itemsOf[v1alpha1.ClusterSetRollout](&s.rollouts.objects),
		Inventories:   itemsOf[v1alpha1.ClusterInventory](&s.inventories.objects),
		Registrations: itemsOf[v1alpha1.ClusterRegistration](&s.registrations.objects),
		Environments:  itemsOf[v1alpha1.VClusterEnvironment](&s.environments.objects),
		Sets:          itemsOf[v1alpha1.ClusterSet](&s.sets.objects),
		Published:     published.Clusters,
	}
	if s.registrations.problem != nil {
		records.Unread = append(records.Unread, view.SourceRegistrations)
	}
	setsPublished := s.sets.problem != nil && len(published.Clusters) > 0
	if setsPublished {
		records.Sets = published.Sets
	}
	for _, source := range s.all() {
		switch {
		case source.problem == nil, source == s.sets && setsPublished:
		case source == s.previews: // Only their own page misses them.
		case source.required:
			// Without its rollouts, an Application would seem not to have started.
			return view.Records{}, source.problem, nil
		default:
			gaps = append(gaps, *source.problem)
		}
	}
	return records, nil, gaps
}
