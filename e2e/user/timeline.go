package user

import (
	"context"
	"slices"
	"sync"
	"time"

	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// The subjects of a timeline are these prefixes and a name.
const (
	SubjectVCluster     = "vcluster "
	SubjectRegistration = "registration "
	SubjectStep         = "step "
	SubjectRollout      = "rollout to "
)

// StateUsable is that of a registration which is joined and passes its checks.
const StateUsable = "usable"

// A Change records that a subject has entered a state, or has a new message in it.
type Change struct {
	At                      time.Time
	Subject, State, Message string
}

// A Timeline records how the hub's objects change, as watches report it.
type Timeline struct {
	mu      sync.Mutex
	changes []Change
	latest  map[string]Change
	notify  func(Change)
}

// Follow records the hub's clusters and rollouts, and the steps of one Application, until the context ends. It calls
// notify, if that is not nil, for each change.
func (u *User) Follow(ctx context.Context, application string, notify func(Change)) (*Timeline, error) {
	t := &Timeline{latest: map[string]Change{}, notify: notify}
	lists := []client.ObjectList{&v1beta1.ApplicationList{}, &v1alpha1.ClusterRegistrationList{}, &v1alpha1.ClusterSetRolloutList{}}
	if !u.HubOnly {
		lists = append(lists, &v1alpha1.VClusterEnvironmentList{})
	}
	for _, list := range lists {
		// With Debian's etcd, a watch from the very latest version of an idle kind times out.
		watch, err := u.Hub.Watch(ctx, list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
		if err != nil {
			return nil, err
		}
		go func() {
			for event := range watch.ResultChan() {
				t.record(changesIn(event.Object, application))
			}
		}()
	}
	return t, nil
}

func changesIn(object runtime.Object, application string) []Change {
	var changes []Change
	switch o := object.(type) {
	case *v1alpha1.VClusterEnvironment:
		changes = append(changes, Change{Subject: SubjectVCluster + o.Name, State: o.Status.Stage, Message: o.Status.Message})
	case *v1alpha1.ClusterRegistration:
		state := string(o.Status.AtProvider.Stage)
		if o.GetCondition(xpv1.TypeReady).Status == corev1.ConditionTrue {
			state = StateUsable
		}
		changes = append(changes, Change{Subject: SubjectRegistration + o.Name, State: state})
	case *v1alpha1.ClusterSetRollout:
		for _, c := range o.Status.AllClusters() {
			changes = append(changes, Change{Subject: SubjectRollout + c.Name, State: string(c.State), Message: c.Message})
		}
	case *v1beta1.Application:
		statuses := kubevela.CurrentStepStatuses(o)
		for _, step := range kubevela.Steps(o) {
			if o.Name == application {
				changes = append(changes, Change{Subject: SubjectStep + step.Name, State: string(statuses[step.Name].Phase), Message: statuses[step.Name].Message})
			}
		}
	}
	return changes
}

func (t *Timeline) record(changes []Change) {
	now := time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range changes {
		if before := t.latest[c.Subject]; c.State == "" || c.State == before.State && c.Message == before.Message {
			continue
		}
		c.At = now
		t.latest[c.Subject], t.changes = c, append(t.changes, c)
		if t.notify != nil {
			t.notify(c)
		}
	}
}

// Changes returns all that has been recorded, in order.
func (t *Timeline) Changes() []Change {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.changes)
}

// First returns when a subject first entered one of the given states, if it has.
func (t *Timeline) First(subject string, states ...string) (time.Time, bool) {
	for _, c := range t.Changes() {
		if c.Subject == subject && slices.Contains(states, c.State) {
			return c.At, true
		}
	}
	return time.Time{}, false
}
