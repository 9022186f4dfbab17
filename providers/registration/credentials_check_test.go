package registration

import (
	"crypto/x509"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestCheckReplaces(t *testing.T) {
	at := func(uid, endpoint string, keys ...string) identity {
		i := identity{uid: uid, endpoint: endpoint}
		for _, key := range keys {
			i.authorities = append(i.authorities, &x509.Certificate{RawSubjectPublicKeyInfo: []byte(key)})
		}
		return i
	}
	const unknown, other, maybe = v1alpha1.ClusterUIDUnknown, "credentials lead to a different", "may lead to a different"
	for name, c := range map[string]struct {
		joined, next   identity
		accepted, want string
	}{
		"FirstJoin":         {next: at("1", "a", "k")},
		"Moved":             {joined: at("1", "a", "k"), next: at("1", "b", "l")},
		"Rebuilt":           {joined: at("1", "a", "k"), next: at("2", "a", "k"), want: other},
		"SecretWasLost":     {joined: identity{uid: "1"}, next: at("2", "a", "k"), want: other},
		"Accepted":          {joined: at("1", "a", "k"), next: at("2", "b", "l"), accepted: "2"},
		"AnotherAccepted":   {joined: at("1", "a", "k"), next: at("3", "b", "l"), accepted: "2", want: other},
		"CannotTell":        {joined: at(unknown, "a", "k"), next: at(unknown, "a", "l", "k")},
		"OldOnesHadExpired": {joined: at("", "a", "k"), next: at("1", "a", "k")},
		"CannotTellMoved":   {joined: at("1", "a", "k"), next: at(unknown, "b", "k"), want: maybe},
		"CannotTellNewCA":   {joined: at(unknown, "a", "k"), next: at("1", "a", "l"), want: maybe},
		"EndpointAccepted":  {joined: at("1", "a", "k"), next: at(unknown, "b", "l"), accepted: "b"},
	} {
		r := &v1alpha1.ClusterRegistration{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{v1alpha1.AnnotationAcceptCluster: c.accepted}}}
		if problem := c.next.checkReplaces(c.joined, r); (problem == nil) != (c.want == "") || problem != nil && !strings.Contains(problem.message, c.want) {
			t.Errorf("%s: want %q, got %+v", name, c.want, problem)
		}
	}
}

func TestAllowsDeploying(t *testing.T) {
	for rule, want := range map[string]bool{
		"* *": true, "create configmaps": true, "impersonate users": true,
		"get,list,watch *": false, "create selfsubjectaccessreviews,selfsubjectrulesreviews": false,
	} {
		verbs, resources, _ := strings.Cut(rule, " ")
		if got := allowsDeploying(authorizationv1.ResourceRule{Verbs: strings.Split(verbs, ","), Resources: strings.Split(resources, ",")}); got != want {
			t.Errorf("%s: want %t", rule, want)
		}
	}
}
