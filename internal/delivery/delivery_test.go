package delivery

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/pkg/oam"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func parse(t *testing.T, text string) map[string]any {
	t.Helper()
	var fields map[string]any
	if err := yaml.Unmarshal([]byte(text), &fields); err != nil {
		t.Fatal(err)
	}
	return fields
}

func TestASealedSecretOpensOnlyWithItsKey(t *testing.T) {
	secret := parse(t, `{apiVersion: v1, kind: Secret, stringData: {password: correct-horse},
metadata: {name: s, annotations: {kubectl.kubernetes.io/last-applied-configuration: correct-horse}}}`)
	key, o := NewKey(), Object{Manifest: secret}
	if err := o.seal(key, false); err != nil {
		t.Fatal(err)
	}
	if stored, _ := json.Marshal(o); bytes.Contains(stored, []byte("correct-horse")) || bytes.Contains(o.Sealed, []byte("correct-horse")) {
		t.Errorf("the value is in %s", stored)
	}
	for _, wrong := range [][]byte{nil, NewKey()} {
		if o.open(wrong); o.Sealed == nil {
			t.Fatal("it opened with another key")
		}
	}
	if o.open(key); o.Sealed != nil || !cmp.Equal(secret, o.Manifest) {
		t.Errorf("it opened as %v", o.Manifest)
	}
}

func TestOwnershipOf(t *testing.T) {
	target := Target{Application: types.NamespacedName{Namespace: "ns", Name: "shop"}, Cluster: "a"}
	cases := map[string]struct {
		reason, owner string
		labels, notes map[string]string
		applied       bool
		rules         Rules
		want          ownership
		refusal       string
	}{
		"Own":              {reason: "Its own object is its to write.", owner: "shop", want: owns},
		"NoOwner":          {reason: "A forced apply would take it.", refusal: "belongs to no Application"},
		"OwnedByHelm":      {reason: "The refusal names the owner.", notes: map[string]string{"meta.helm.sh/release-name": "db"}, refusal: "Helm release db"},
		"TakenOver":        {reason: "A policy allows that.", rules: Rules{TakeOver: true}, want: adopts},
		"OtherApplication": {reason: "No policy takes from another Application.", owner: "other", rules: Rules{TakeOver: true, Shared: true}, refusal: "Application ns/other"},
		"Shared":           {reason: "Both must agree to share.", owner: "other", notes: map[string]string{oam.AnnotationAppSharedBy: "ns/other"}, rules: Rules{Shared: true}, want: shares},
		"FromDelegated":    {reason: "A component may stop being delegated.", owner: target.delegate().Name, want: owns},
		"FromDeploy": {
			reason: "What a deploy step applied is taken over in its turn.", owner: "shop", labels: map[string]string{oam.LabelAppRevision: "shop-v1"}, want: owns,
		},
		"BackToDeploy": {
			reason: "What a deploy step has applied since is not repaired.", owner: "shop", labels: map[string]string{oam.LabelAppRevision: "shop-v3"}, applied: true, want: cedes,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			live, labels := &unstructured.Unstructured{}, map[string]string{oam.LabelAppNamespace: "ns", oam.LabelAppName: tc.owner}
			for key, value := range tc.labels {
				labels[key] = value
			}
			live.SetLabels(labels)
			live.SetAnnotations(tc.notes)
			got, err := target.ownershipOf(live, v1alpha1.InventoryComponent{Revision: "shop-v2", Content: []byte{1}}, v1alpha1.InventoryObject{Applied: tc.applied}, tc.rules)
			if got != tc.want || (err != nil) != (tc.refusal != "") || err != nil && !bytes.Contains([]byte(err.Error()), []byte(tc.refusal)) {
				t.Errorf("%s\ngot %v and %v, want %v and %q", tc.reason, got, err, tc.want, tc.refusal)
			}
		})
	}
}

func TestOnlyPermanentErrorsAreRefusals(t *testing.T) {
	pods := schema.GroupResource{Resource: "pods"}
	terminating := apierrors.NewForbidden(pods, "p", errors.New("no"))
	terminating.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: corev1.NamespaceTerminatingCause}}
	for err, want := range map[error]bool{
		apierrors.NewForbidden(pods, "p", errors.New("exceeded quota")):                                 true,
		apierrors.NewInvalid(schema.GroupKind{Kind: "Pod"}, "p", field.ErrorList{}):                     true,
		apierrors.NewInternalError(errors.New("failed to create typed patch object: .x: not declared")): true,
		fmt.Errorf("wrapped: %w", noSuchKind(v1alpha1.ObjectReference{})):                               true,
		apierrors.NewInternalError(errors.New("failed calling webhook")):                                false,
		apierrors.NewForbidden(pods, "p", errors.New("status unknown for quota: q")):                    false,
		apierrors.NewTooManyRequests("later", 1):                                                        false,
		apierrors.NewUnauthorized("expired"):                                                            false,
		errors.New("connection refused"):                                                                false,
		terminating:                                                                                     false,
	} {
		if got := isRefusal(err); got != want {
			t.Errorf("%v is a refusal: %t, want %t", err, got, want)
		}
	}
}

func TestDriftIsFoundAndNamed(t *testing.T) {
	wanted := parse(t, `{spec: {replicas: 2, paused: false, containers: [{name: a, image: one}]}}`)
	cases := map[string]struct {
		live   string
		intact bool
		fields []string
	}{
		"Defaults":  {`{spec: {replicas: 2, strategy: x, containers: [{name: a, image: one, pullPolicy: y}]}}`, true, nil},
		"Changed":   {`{spec: {replicas: 3, paused: false, containers: [{name: a, image: two}]}}`, false, []string{"spec.containers[0].image", "spec.replicas"}},
		"Removed":   {`{spec: {paused: false, containers: [{name: a, image: one}]}}`, false, []string{"spec.replicas"}},
		"ItemAdded": {`{spec: {replicas: 2, paused: false, containers: [{name: a, image: one}, {name: b}]}}`, false, []string{"spec.containers"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			live := parse(t, tc.live)
			if got := contains(live, wanted); got != tc.intact {
				t.Errorf("it is intact: %t, want %t", got, tc.intact)
			}
			if diff := cmp.Diff(tc.fields, changedFields("", live, wanted)); !tc.intact && diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
		})
	}
}
