package hub

import (
	"fmt"
	"strings"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// worstStatus has every cluster failing, with messages of the maximum length, made of the character whose JSON
// encoding is longest. Each name has 20 characters.
func worstStatus(clusters int) v1alpha1.ClusterSetRolloutStatus {
	var status v1alpha1.ClusterSetRolloutStatus
	for i := range clusters {
		c := v1alpha1.ClusterStatus{
			Name: fmt.Sprintf("twenty-letters-%05d", i), State: v1alpha1.ClusterFailed, Reason: v1alpha1.ReasonDeadlineExceeded,
			Message: strings.Repeat("<", 512), Revision: "twenty-letters-longs-v9999", Wave: "twenty-letters-longs",
			Components: map[string]v1alpha1.ComponentState{}, URLs: map[string]string{},
		}
		for j := range 5 {
			name := fmt.Sprint("twenty-letters-long", j)
			c.Components[name], c.URLs[name] = v1alpha1.ComponentNonCompliant, "https://"+name+"."+c.Name+".example.com"
		}
		status.Clusters = append(status.Clusters, c)
	}
	for _, kind := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionStalled, v1alpha1.ConditionRolledBack} {
		status.Conditions = append(status.Conditions, metav1.Condition{
			Type: kind, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonClustersFailed, Message: strings.Repeat("<", 4096), LastTransitionTime: metav1.Now(),
		})
	}
	for range 10 {
		status.History = append(status.History, v1alpha1.RevisionRecord{
			Revision: "twenty-letters-longs-v9999", StartedAt: metav1.Now(), Outcome: v1alpha1.OutcomeFailed, Message: strings.Repeat("<", 512),
		})
	}
	return status
}

func TestTheWorstStatusOfALargeFleetCanBeStored(t *testing.T) {
	f := parallel(t, "crowd")
	f.deleteAtEnd(&v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: user.Namespace, Name: f.name}})
	f.Up(f.Edit(f.fill(webApplication), "{policies:", "{enable: false, policies:"))
	f.RolloutStatus("crowd-ship", v1alpha1.ReasonDisabled)
	var r v1alpha1.ClusterSetRollout
	// The controller may correct the status at any moment.
	store := func(status v1alpha1.ClusterSetRolloutStatus) error {
		return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			r = v1alpha1.ClusterSetRollout{}
			f.Must(f.User.Hub.Get(t.Context(), client.ObjectKey{Namespace: user.Namespace, Name: "crowd-ship"}, &r))
			r.Status = status
			return f.User.Hub.Status().Update(t.Context(), &r)
		})
	}
	if err := store(worstStatus(500)); err == nil || !strings.Contains(err.Error(), "too large") && !strings.Contains(err.Error(), "larger than max") {
		t.Fatalf("want even 500 clusters to be too large as they are, got %v", err)
	}

	status := worstStatus(3500)
	v1alpha1.FitStatus(&status)
	f.Must(store(status))
	if got := r.Status.Clusters; len(got) != 3500 || len(got[0].Message) != 512 || len(got[3499].Components) != 5 {
		t.Errorf("want every cluster with its components, and the first with its message; got %d, starting with %+v", len(got), got[0])
	}

	// A step that is refused must still be able to say so.
	status = worstStatus(10000)
	v1alpha1.FitStatus(&status)
	f.Must(store(status))
}
