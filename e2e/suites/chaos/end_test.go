package chaos

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// durableResources are the resources of which no object may be deleted during a run. vCluster's chart and KubeVela routinely
// replace others, such as Events and revisions.
var durableResources = []string{
	"applications", "clusterinventories", "clusterregistrations", "clustersetrollouts", "configmaps", "namespaces", "persistentvolumeclaims",
	"pods", "releases", "secrets", "statefulsets", "vclusterenvironments",
}

func (r *run) clusters() []string { return append(slices.Clip(r.joined), r.name) }

func (r *run) settings(cluster string) (settings corev1.ConfigMap) {
	r.Eventually(func() error {
		return r.Cluster(cluster).Get(r.Context(), types.NamespacedName{Namespace: r.name, Name: "settings-" + cluster}, &settings)
	})
	return settings
}

// expectVersion expects every cluster to have a version, and its inventory to say so.
func (r *run) expectVersion(version int) {
	status := r.RolloutStatus(r.app.RolloutName(), v1alpha1.ReasonHealthy, "6 of 6 clusters complete")
	if len(status.History) != version || slices.ContainsFunc(status.History, func(h v1alpha1.RevisionRecord) bool { return h.Outcome != v1alpha1.OutcomeCompleted }) {
		r.Errorf("want %d revisions that completed, got %+v", version, status.History)
	}
	recorded, err := r.recorded(version)
	r.Must(err)
	for _, cluster := range r.clusters() {
		if got := r.settings(cluster).Data["version"]; got != fmt.Sprint(version) {
			r.Errorf("%s has version %q, want %d", cluster, got, version)
		}
		if c, has := recorded[cluster]; !has || c.Pending() {
			r.Errorf("the inventory of %s does not have version %d as applied: %+v", cluster, version, c.Objects)
		}
	}
}

// identities returns the UIDs of the run's objects, on the hub and on its clusters.
func (r *run) identities() map[string]string {
	uids := map[string]string{}
	listed := r.Do("kubectl", "get", strings.Join(durableResources, ","), "--all-namespaces",
		`--output=jsonpath={range .items[*]}{.kind}/{.metadata.namespace}/{.metadata.name} {.metadata.uid}{"\n"}{end}`)
	for line := range strings.Lines(listed) {
		if object, uid, _ := strings.Cut(strings.TrimSpace(line), " "); r.owns(object) {
			uids[object] = uid
		}
	}
	for _, cluster := range r.clusters() {
		uids["the settings on "+cluster] = string(r.settings(cluster).UID)
	}
	return uids
}

func (r *run) owns(object string) bool { return strings.Contains(object, r.name) }

func (r *run) expectNothingLost(before map[string]string) {
	now := r.identities()
	maps.DeleteFunc(now, func(object, _ string) bool { return before[object] == "" })
	if diff := cmp.Diff(before, now); diff != "" {
		r.Errorf("the update has replaced objects (-before +now):\n%s", diff)
	}
	for _, deleted := range r.deletions() {
		r.Errorf("deleted: %s", deleted)
	}
}

// deletions returns the deletions of the run's lasting objects, from the hub's audit log.
func (r *run) deletions() (deleted []string) {
	requests, err := r.User.Deletions(r.began)
	r.Must(err)
	for _, request := range requests {
		if o := request.ObjectRef; slices.Contains(durableResources, o.Resource) && r.owns(o.Namespace+"/"+o.Name) {
			deleted = append(deleted, request.RequestURI+" by "+request.User.Username)
		}
	}
	return deleted
}

// end deletes the Application, which also proves that the test can detect a deletion.
func (r *run) end() {
	r.Do("kubectl", "delete", "application", r.name, "--wait=false")
	r.Eventually(func() error {
		return errors.Join(r.Absent(r.User.Hub, user.Namespace, r.name, &v1beta1.Application{}), r.Absent(r.User.Hub, "", "vcluster-"+r.name, &corev1.Namespace{}))
	})
	if len(r.deletions()) < len(r.clusters()) {
		r.Errorf("the audit log has only these deletions: %v", r.deletions())
	}
}
