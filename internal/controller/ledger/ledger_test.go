package ledger

import (
	"crypto/rand"
	"encoding/base64"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/flotilla-oam/flotilla/internal/rollout"
)

var shop = types.NamespacedName{Namespace: "default", Name: "shop"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, s Store, uid types.UID) *Ledger {
	t.Helper()
	l, err := s.Open(t.Context(), shop, uid)
	must(t, err)
	return l
}

func newStore() Store {
	hub := fake.NewClientBuilder().Build()
	return Store{Reader: hub, Writer: hub, Namespace: "flotilla-system"}
}

func secrets(t *testing.T, s Store) []corev1.Secret {
	t.Helper()
	var list corev1.SecretList
	must(t, s.Reader.List(t.Context(), &list))
	return list.Items
}

func TestARecordIsNotInheritedByALaterApplicationOfTheSameName(t *testing.T) {
	store := newStore()
	l := open(t, store, "first")
	record := l.Record
	record.PausedBy = "someone"
	must(t, l.Save(t.Context(), record))
	if diff := cmp.Diff(record, open(t, store, "first").Record); diff != "" {
		t.Errorf("-saved, +read:\n%s", diff)
	}
	if next := open(t, store, "second").Record; next.PausedBy != "" || cmp.Equal(next.Key, record.Key) {
		t.Errorf("a later Application of the name got %+v", next)
	}
}

func TestSaveFailsIfAnotherLeaderHasWritten(t *testing.T) {
	store := newStore()
	first, second := open(t, store, "uid"), open(t, store, "uid")
	must(t, first.Save(t.Context(), first.Record))
	if err := second.Save(t.Context(), second.Record); err == nil {
		t.Error("the second leader wrote over the first one's record")
	}
}

func TestARevisionOfAnySizeIsKeptWhileTheRecordNamesIt(t *testing.T) {
	noise := make([]byte, 2<<20)
	_, _ = rand.Read(noise)
	large := &v1beta1.ApplicationRevision{}
	large.Name, large.Annotations = "shop-v1", map[string]string{"noise": base64.StdEncoding.EncodeToString(noise)}

	store := newStore()
	l := open(t, store, "uid")
	must(t, l.SaveRevision(t.Context(), "one", large))
	record := l.Record
	record.Run.Revision, record.Kept = "two", []rollout.KeptRevision{{ID: "one"}}
	must(t, l.Save(t.Context(), record))
	for _, secret := range secrets(t, store) {
		if size := len(secret.Data[partKey]); size > corev1.MaxSecretSize {
			t.Errorf("%s has %d bytes", secret.Name, size)
		}
	}
	read, err := open(t, store, "uid").Revision(t.Context(), "one")
	if must(t, err); !cmp.Equal(large, read) {
		t.Error("the revision that was read is not the one that was kept")
	}

	record.Run.Revision, record.Kept = "three", nil
	must(t, l.Save(t.Context(), record))
	if left := secrets(t, store); len(left) != 1 {
		t.Errorf("%d Secrets are left, want the record alone", len(left))
	}
	if must(t, store.Delete(t.Context(), shop)); len(secrets(t, store)) > 0 {
		t.Error("the record was not deleted")
	}
}
