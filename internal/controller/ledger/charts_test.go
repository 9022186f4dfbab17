package ledger

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-oam/flotilla/internal/plan/helm"
	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

func TestAnArchiveIsKeptOnceAndWhileAnyRevisionHasIt(t *testing.T) {
	large := &helm.Archive{Name: "shop", Digest: "sha256:large", Data: make([]byte, partSize+1)}
	_, _ = rand.Read(large.Data)
	with := func(archive *helm.Archive, fingerprint string) Sources {
		return Sources{helm.Sources{Archives: map[string]*helm.Archive{"shop": archive}}, fingerprint}
	}
	store := newStore()
	l, generated := open(t, store, "uid"), helmchart.Generated{"key": []byte(`"opensesame"`)}
	must(t, l.Remember(t.Context(), "prod", generated))
	must(t, l.SaveSources(t.Context(), "one", with(large, "a")))
	must(t, l.SaveSources(t.Context(), "two", with(large, "b")))
	must(t, l.SaveSources(t.Context(), "three", with(&helm.Archive{Name: "shop", Digest: "sha256:small", Data: []byte("small")}, "c")))
	expect := func(want string, kept ...rollout.KeptRevision) {
		t.Helper()
		record := l.Record
		record.Run.Revision, record.Run.Completed, record.Kept = "three", !record.Run.Completed, kept
		must(t, l.Save(t.Context(), record))
		var kinds []string
		for _, secret := range secrets(t, store) {
			kinds = append(kinds, strings.Split(secret.Name, ".")[0])
		}
		if slices.Sort(kinds); strings.Join(kinds, " ") != want {
			t.Errorf("the Secrets are %v, want %s", kinds, want)
		}
	}

	expect("chart chart chart generated ledger sources sources", rollout.KeptRevision{ID: "two"})
	read, err := open(t, store, "uid").Sources(t.Context(), "two")
	if must(t, err); !cmp.Equal(read, new(with(large, "b"))) {
		t.Error("the sources that were read are not those that were kept")
	}

	expect("chart generated ledger sources")
	recalled, err := open(t, store, "uid").Recall(t.Context(), "prod")
	if must(t, err); !cmp.Equal(generated, recalled) {
		t.Errorf("want the generated values %s, got %s", generated, recalled)
	}
	if must(t, store.Delete(t.Context(), shop)); len(secrets(t, store)) > 0 {
		t.Error("something has outlived the Application")
	}
}
