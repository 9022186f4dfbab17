package registration

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	ctrlfake "sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

var listedTLS = []v1alpha1.CopiedSecret{{Namespace: "shop", Name: "tls"}}

// newCopier returns the copier of a registration named edge, on a hub that has the Secret shop/tls.
func newCopier(cluster *fake.Clientset, uid types.UID) copier {
	return copier{
		hub:          ctrlfake.NewClientBuilder().WithObjects(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "tls"}}).Build(),
		cluster:      cluster,
		registration: &v1alpha1.ClusterRegistration{ObjectMeta: metav1.ObjectMeta{Name: "edge", UID: uid, CreationTimestamp: *in(0)}},
	}
}

// existingCopy returns a copy of shop/tls. With no UID, it is a copy as 0.3.0 stored it.
func existingCopy(uid string, age time.Duration) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: "tls", CreationTimestamp: *in(-age),
		Labels: map[string]string{labelCopiedBy: "edge"}, Annotations: map[string]string{annotationCopiedTo: "shop/tls"},
	}}
	if uid != "" {
		secret.Annotations[annotationCopiedByUID] = uid
	}
	return secret
}

func syncWith(t *testing.T, c copier, secrets []v1alpha1.CopiedSecret) {
	t.Helper()
	c.registration.Spec.ForProvider.Secrets = secrets
	if problems := c.sync(t.Context()); len(problems) > 0 {
		t.Fatal(problems)
	}
}

func expectCopy(t *testing.T, c copier, want bool) {
	t.Helper()
	if copies, err := c.list(t.Context()); err != nil || (len(copies) == 1) != want {
		t.Errorf("got %d copies and the error %v; the copy should exist: %t", len(copies), err, want)
	}
}

func TestNewRegistrationKeepsCopiesThatItNeverListed(t *testing.T) {
	cluster := fake.NewClientset()
	// The first registration is deleted while the cluster is unreachable, so it cleans up nothing.
	syncWith(t, newCopier(cluster, "first"), listedTLS)

	second := newCopier(cluster, "second")
	syncWith(t, second, nil)
	expectCopy(t, second, true)

	syncWith(t, second, listedTLS)
	syncWith(t, second, nil)
	expectCopy(t, second, false)
}

func TestPruningUnlistedCopies(t *testing.T) {
	for name, tc := range map[string]struct {
		secret             *corev1.Secret
		listedFirst, stays bool
	}{
		"Own":                    {secret: existingCopy("ours", time.Hour)},
		"EarlierRegistration":    {secret: existingCopy("earlier", -time.Hour), stays: true},
		"NoUIDCreatedLater":      {secret: existingCopy("", -time.Hour)},
		"NoUIDCreatedSameSecond": {secret: existingCopy("", 0)},
		"NoUIDCreatedEarlier":    {secret: existingCopy("", time.Hour), stays: true},
		"NoUIDEarlierButListed":  {secret: existingCopy("", time.Hour), listedFirst: true},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCopier(fake.NewClientset(tc.secret), "ours")
			if tc.listedFirst {
				syncWith(t, c, listedTLS)
			}
			syncWith(t, c, nil)
			expectCopy(t, c, tc.stays)
		})
	}
}

func TestListedCopyIsAdoptedWhileItsSourceIsMissing(t *testing.T) {
	c := newCopier(fake.NewClientset(existingCopy("earlier", time.Hour)), "ours")
	c.hub, c.registration.Spec.ForProvider.Secrets = ctrlfake.NewClientBuilder().Build(), listedTLS
	if problems := c.sync(t.Context()); len(problems) != 1 || !strings.Contains(problems[0], "waiting for Secret shop/tls") {
		t.Fatalf("got %q, want only the missing source", problems)
	}
	expectCopy(t, c, true)
	syncWith(t, c, nil)
	expectCopy(t, c, false)
}

func TestDetachRemovesOnlyOwnCopiesAndOnlyOnRequest(t *testing.T) {
	for name, tc := range map[string]struct {
		detach, owner string
		listed        []v1alpha1.CopiedSecret
		stays         bool
	}{
		"Deleted":             {owner: "ours", stays: true},
		"KeepSecrets":         {detach: v1alpha1.DetachKeepSecrets, owner: "ours", stays: true},
		"RemoveSecrets":       {detach: v1alpha1.DetachRemoveSecrets, owner: "ours"},
		"EarlierRegistration": {detach: v1alpha1.DetachRemoveSecrets, owner: "earlier", stays: true},
		"ListedButNotAdopted": {detach: v1alpha1.DetachRemoveSecrets, owner: "earlier", listed: listedTLS},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := fake.NewClientset(existingCopy(tc.owner, 0))
			r := newCopier(cluster, "ours").registration
			r.Annotations, r.Spec.ForProvider.Secrets = map[string]string{v1alpha1.AnnotationDetach: tc.detach}, tc.listed
			if err := (clusterClient{Interface: cluster}).removeCopies(t.Context(), r); err != nil {
				t.Fatal(err)
			}
			next := newCopier(cluster, "next")
			syncWith(t, next, nil)
			expectCopy(t, next, tc.stays)
		})
	}
}
