package source

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	velatypes "github.com/oam-dev/kubevela/apis/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestExportReadsBackAsTheHub(t *testing.T) {
	builtIn := NewDefinitions()
	must(t, builtIn.AddBuiltIn())
	unchanged, edited, local := builtIn.components["webservice"].DeepCopy(), builtIn.traits["labels"].DeepCopy(), builtIn.traits["labels"].DeepCopy()
	edited.Spec.Schematic.CUE.Template += "\npatch: metadata: labels: edited: \"yes\""
	unchanged.Namespace, edited.Namespace, local.Namespace = "vela-system", "vela-system", "team"
	hub := fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(unchanged, edited, local, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Name: "west", Namespace: fleet.SecretNamespace, Labels: map[string]string{fleet.LabelCredentialType: "ServiceAccountToken"},
			Annotations: map[string]string{
				velatypes.AnnotationClusterVersion: `{"major":"1","minor":"31+","gitVersion":"v1.31.2-eks","platform":"linux/arm64"}`,
				corev1.LastAppliedConfigAnnotation: "hunter2",
			},
		},
		StringData: map[string]string{"token": "hunter2"},
	}).Build()

	inventory, err := fleet.ReadHub(t.Context(), hub, version.Info{Major: "1", Minor: "33", GitVersion: "v0.0.0-master"})
	must(t, err)
	catalog, err := ReadCatalog(t.Context(), hub, "")
	must(t, err)
	text, err := json.Marshal(NewExport(inventory, catalog.WithoutKnown(builtIn)))
	must(t, err)
	if bytes.Contains(text, []byte("hunter2")) {
		t.Errorf("the export holds a credential: %s", text)
	}

	documents, err := input.ReadYAML("export", bytes.NewReader(text))
	must(t, err)
	offline, kept, err := ParseInventory(documents)
	must(t, err)
	for _, want := range inventory.Clusters {
		got, _ := offline.Fleet().Get(want.Name)
		if d := cmp.Diff(want, got); d != "" {
			t.Errorf("-hub +offline:\n%s", d)
		}
	}
	if len(kept.Components) > 0 {
		t.Errorf("the built-in %s was exported", kept.Components[0].Name)
	}
	for namespace, want := range map[string]any{"default": edited.Spec, "team": local.Spec} {
		definitions := NewDefinitions()
		definitions.AddCatalog(kept, namespace)
		if d := cmp.Diff(want, definitions.traits["labels"].Spec); d != "" {
			t.Errorf("in namespace %s, -hub +offline:\n%s", namespace, d)
		}
	}
}
