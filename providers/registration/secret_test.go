package registration

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

type labelMap = map[string]string

func TestClusterLabels(t *testing.T) {
	const set = v1alpha1.LabelClusterSet
	cases := map[string]struct {
		reason, clusterSet, wantErr string
		labels, want                labelMap
	}{
		"None":           {reason: "A cluster needs no labels.", want: labelMap{}},
		"Set":            {reason: "The set becomes a label.", clusterSet: "prod", labels: labelMap{"zone": "a"}, want: labelMap{set: "prod", "zone": "a"}},
		"SetTwice":       {reason: "Saying it twice is harmless.", clusterSet: "prod", labels: labelMap{set: "prod"}, want: labelMap{set: "prod"}},
		"TwoSets":        {reason: "Neither wins silently.", clusterSet: "prod", labels: labelMap{set: "dev"}, wantErr: "keep one"},
		"CredentialType": {reason: "The gateway goes by this label.", labels: labelMap{fleet.LabelCredentialType: "Dynamic"}, wantErr: "belongs to KubeVela"},
		"BadKey":         {reason: "A comma would corrupt the list of our labels.", labels: labelMap{"a,b": "c"}, wantErr: `"a,b"`},
		"BadSet":         {reason: "A set's name must be a label value.", clusterSet: "my set", wantErr: `"my set"`},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got, err := clusterLabels(v1alpha1.ClusterRegistrationParameters{ClusterSet: tc.clusterSet, Labels: tc.labels})
			if (err != nil) != (tc.wantErr != "") || err != nil && !strings.Contains(err.Error(), tc.wantErr) {
				t.Errorf("%s\nwant error %q, got %v", tc.reason, tc.wantErr, err)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestWithLabels(t *testing.T) {
	secret := func(ours string, labels labelMap) *corev1.Secret {
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: map[string]string{v1alpha1.AnnotationRegisteredLabels: ours}}}
	}
	cases := map[string]struct {
		reason       string
		secret, want *corev1.Secret
		labels       labelMap
	}{
		"New": {reason: "A Secret is marked as ours even with no labels.", secret: &corev1.Secret{}, want: secret("", nil)},
		"Unchanged": {
			reason: "The same labels call for no write.",
			secret: secret("a,b", labelMap{"a": "1", "b": "2"}), labels: labelMap{"b": "2", "a": "1"}, want: secret("a,b", labelMap{"a": "1", "b": "2"}),
		},
		"Changed": {
			reason: "Our old labels go, and those of others stay.",
			secret: secret("a,b", labelMap{"a": "1", "b": "2", "theirs": "x"}), labels: labelMap{"b": "3"}, want: secret("b", labelMap{"b": "3", "theirs": "x"}),
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			before := tc.secret.DeepCopy()
			if diff := cmp.Diff(tc.want, withLabels(tc.secret, tc.labels)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
			if diff := cmp.Diff(before, tc.secret); diff != "" {
				t.Errorf("The original changed, which would hide the need to write.\n%s", diff)
			}
		})
	}
}
