package migration

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

func TestADelegatedJobThatExpiresDoesNotRunAgain(t *testing.T) {
	f := newFixture(t, "tools")
	child := f.child("member1")
	var trackers v1beta1.ResourceTrackerList
	must(t, f.hub().List(t.Context(), &trackers, client.MatchingLabels{oam.LabelAppName: child.Name, oam.LabelAppRevision: kubevela.LatestRevision(child)}))
	tracker, digests := &trackers.Items[0], map[string]string{}
	for _, name := range []string{"expired", "running", "refused"} {
		job := &batchv1.Job{
			TypeMeta:   metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"},
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{oam.LabelAppName: child.Name}},
			Spec:       batchv1.JobSpec{TTLSecondsAfterFinished: new(int32(0))},
		}
		raw, err := json.Marshal(job)
		must(t, err)
		var manifest unstructured.Unstructured
		must(t, manifest.UnmarshalJSON(raw))
		digests[name] = delivery.JobDigest(&manifest)
		ref := common.ClusterObjectReference{Cluster: "member1"}
		ref.APIVersion, ref.Kind, ref.Namespace, ref.Name = job.APIVersion, job.Kind, namespace, name
		tracker.Spec.ManagedResources = append(tracker.Spec.ManagedResources, v1beta1.ManagedResource{
			ClusterObjectReference: ref, OAMObjectReference: common.OAMObjectReference{Component: "client"}, Data: &runtime.RawExtension{Raw: raw},
		})
		if name != "refused" {
			child.Status.AppliedResources = append(child.Status.AppliedResources, ref)
		}
		if name == "running" {
			must(t, f.servers["member1"].Create(t.Context(), job))
		}
	}
	must(t, f.hub().Update(t.Context(), tracker))
	must(t, f.hub().Update(t.Context(), child))

	expect(t, "blocked", nil, blocked(f.migrate()))
	expect(t, "the Jobs that count as completed", []string{digests["expired"]}, f.Get("member1").CompletedJobs)
	var running batchv1.Job
	must(t, f.servers["member1"].Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "running"}, &running))
	expect(t, "the time to live of the Job that runs", nil, running.Spec.TTLSecondsAfterFinished)
	spec := f.child("member1").Spec
	if !slices.ContainsFunc(spec.Components[0].Traits, func(trait common.ApplicationTrait) bool { return trait.Type == "flotilla-jobs" }) {
		t.Error("KubeVela would create the expired Job, and let it run")
	}
	if !slices.ContainsFunc(spec.Policies, func(p v1beta1.AppPolicy) bool {
		return p.Type == "apply-once" && strings.Contains(string(p.Properties.Raw), `"running"`)
	}) {
		t.Error("KubeVela would suspend the Job that runs")
	}
}
