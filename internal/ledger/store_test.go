package ledger

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

var shop = types.NamespacedName{Namespace: "team", Name: "shop"}

func storeOn(hub client.Client) *Store {
	return &Store{Reader: hub, Writer: hub, Namespace: "flotilla-system"}
}

func load(t *testing.T, s *Store, uid types.UID) *Ledger {
	t.Helper()
	l, err := s.Load(t.Context(), shop, uid)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func pause(t *testing.T, s *Store, by string) error {
	t.Helper()
	l := load(t, s, "uid")
	l.PausedBy = by
	return s.Save(t.Context(), shop, l)
}

func TestStore(t *testing.T) {
	hub := fake.NewClientBuilder().Build()
	old, leader := storeOn(hub), storeOn(hub)
	if err := pause(t, old, "first"); err != nil {
		t.Fatal(err)
	}
	if got := load(t, leader, "uid").PausedBy; got != "first" {
		t.Errorf("A new leader must find the ledger, but it is paused by %q.", got)
	}
	if got := load(t, leader, "another").PausedBy; got != "" {
		t.Errorf("A new Application of the same name must start afresh, but is paused by %q.", got)
	}
	if err := pause(t, leader, "second"); err != nil {
		t.Fatal(err)
	}
	if err := pause(t, old, "third"); err == nil {
		t.Error("A former leader must not overwrite what it has not read.")
	}

	if err := hub.Delete(t.Context(), leader.secret(shop)); err != nil {
		t.Fatal(err)
	}
	if first, second := pause(t, leader, "fourth"), pause(t, leader, "fourth"); second != nil || load(t, storeOn(hub), "uid").PausedBy != "fourth" {
		t.Errorf("A deleted Secret must be put back by the second try, but got %v and %v.", first, second)
	}

	var left corev1.SecretList
	if err := leader.Delete(t.Context(), shop); err != nil || hub.List(t.Context(), &left) != nil || len(left.Items) > 0 || leader.Holds(shop) {
		t.Errorf("Deleting must leave nothing, but got %v and %d Secrets.", err, len(left.Items))
	}
}

// A ledger that a release has stored must open whole in every later one.
func TestStoredFormat(t *testing.T) {
	stored, err := os.ReadFile("testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	secret := storeOn(nil).secret(shop)
	secret.Name, secret.Data = "ledger.team.shop", map[string][]byte{"v1.json.gz": compress(stored)}
	again, err := json.MarshalIndent(load(t, storeOn(fake.NewClientBuilder().WithObjects(secret).Build()), "uid"), "", "  ")
	if diff := cmp.Diff(string(stored), string(again)+"\n"); err != nil || diff != "" {
		t.Errorf("error %v, -stored, +read:\n%s", err, diff)
	}
}
