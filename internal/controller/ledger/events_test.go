package ledger

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

var service = v1alpha1.ObjectReference{Kind: "Service", Name: "web"}

func openRepairs(t *testing.T, l *Ledger) *Repairs {
	t.Helper()
	repairs, err := l.OpenRepairs(t.Context())
	must(t, err)
	return repairs
}

func TestRepairsOutlastTheControllerButNotTheApplication(t *testing.T) {
	store := newStore()
	repairs := openRepairs(t, open(t, store, "uid"))
	var workers sync.WaitGroup
	errs := make([]error, 10)
	for i := range errs {
		workers.Go(func() { errs[i] = repairs.Add(t.Context(), "ship", fmt.Sprint("c", i), service, "it had been deleted") })
	}
	workers.Wait()
	must(t, errors.Join(errs...))
	read := openRepairs(t, open(t, store, "uid")).Of(everyStep)
	if diff := cmp.Diff(repairs.Of(everyStep), read); diff != "" || len(read) != len(errs) {
		t.Errorf("%d repairs were read; -added, +read:\n%s", len(read), diff)
	}
	if inherited := openRepairs(t, open(t, store, "successor")).Of(everyStep); inherited != nil {
		t.Errorf("a later Application of the name got %v", inherited)
	}

	repairs.Close()
	must(t, store.Delete(t.Context(), shop))
	must(t, repairs.Add(t.Context(), "ship", "late", service, "it had been deleted"))
	if left := secrets(t, store); len(left) > 0 {
		t.Errorf("the Secret %s is left", left[0].Name)
	}
}

// storeWithEvents returns a store with a ledger that has events, and the tombstone that it should leave.
func storeWithEvents(t *testing.T) (Store, Tombstone) {
	store := newStore()
	store.Tombstones = &Tombstones{Reader: store.Reader, Writer: store.Writer, Namespace: store.Namespace}
	l := open(t, store, "uid")
	record, repairs := l.Record, openRepairs(t, l)
	record.Labels = map[string]string{"team": "shop"}
	record.Milestones = []v1alpha1.Milestone{{Event: v1alpha1.EventSucceeded, Time: metav1.NewMicroTime(time.Unix(1e9, 0)), Revision: "shop-v1"}}
	must(t, errors.Join(l.Save(t.Context(), record), repairs.Add(t.Context(), "ship", "c1", service, "it had been deleted")))
	return store, Tombstone{Namespace: shop.Namespace, Name: shop.Name, UID: "uid", Labels: record.Labels, Milestones: record.Milestones, Repairs: repairs.Of(everyStep)}
}

func TestALedgerLeavesItsEventsInATombstone(t *testing.T) {
	for name, end := range map[string]func(*testing.T, Store){
		"Deleted":  func(t *testing.T, s Store) { must(t, s.Delete(t.Context(), shop)) },
		"Replaced": func(t *testing.T, s Store) { open(t, s, "successor") },
	} {
		t.Run(name, func(t *testing.T) {
			store, want := storeWithEvents(t)
			end(t, store)
			end(t, store)
			afterRestart := &Tombstones{Reader: store.Reader, Namespace: store.Namespace}
			got, err := afterRestart.List(t.Context())
			if must(t, err); len(got) != 1 {
				t.Fatalf("want one tombstone, got %v", got)
			}
			if want.Secret = got[0].Secret; !cmp.Equal(want, got[0]) {
				t.Errorf("-want, +got:\n%s", cmp.Diff(want, got[0]))
			}
		})
	}
}

func TestADeletionWaitsForItsTombstoneUnlessThatIsForbidden(t *testing.T) {
	store, _ := storeWithEvents(t)
	answer := apierrors.NewServiceUnavailable("try again")
	store.Tombstones.Writer = interceptor.NewClient(store.Writer.(client.WithWatch), interceptor.Funcs{
		Create: func(context.Context, client.WithWatch, client.Object, ...client.CreateOption) error { return answer },
	})
	if err := store.Delete(t.Context(), shop); err == nil || len(secrets(t, store)) != 2 {
		t.Errorf("want an error and the whole ledger, got %v and %d Secrets", err, len(secrets(t, store)))
	}
	answer = apierrors.NewForbidden(corev1.Resource("secrets"), "", errors.New("exceeded quota"))
	if must(t, store.Delete(t.Context(), shop)); len(secrets(t, store)) > 0 {
		t.Error("the ledger is left")
	}
}
