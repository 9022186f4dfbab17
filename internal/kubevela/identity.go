package kubevela

import (
	"errors"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
)

// An Identity is the user that an Application's objects are read and written as. The zero value means the caller itself.
type Identity struct {
	User string
	// Groups is a comma-separated list.
	Groups string
	// Own is true if the identity is the Application's own, in which case it is also impersonated on other
	// clusters. Otherwise, requests to a cluster use the credentials that the cluster was joined with.
	Own bool
	// IsUser is true for a user, and false for a service account that the Application names. With
	// authentication on, an Application takes the identity of whoever last wrote it.
	IsUser bool
}

// GroupList returns the groups as a slice.
func (i Identity) GroupList() []string {
	return strings.FieldsFunc(i.Groups, func(r rune) bool { return r == ',' })
}

// Identity returns the identity that vela-core would deploy an Application with.
func (c Core) Identity(app *v1beta1.Application) (Identity, error) {
	user, account := app.Annotations[oam.AnnotationApplicationUsername], app.Annotations[oam.AnnotationApplicationServiceAccountName]
	groups, authenticated := app.Annotations[oam.AnnotationApplicationGroup]
	switch {
	case user != "":
		return Identity{User: user, Groups: groups, Own: true, IsUser: true}, nil
	case c.Authentication && !authenticated:
		return Identity{}, errors.New("the Application is older than KubeVela's authentication, and has no user to act as; apply it again")
	case c.Authentication:
		return Identity{User: c.DefaultUser, Groups: groups, Own: true, IsUser: true}, nil
	case account != "":
		return Identity{User: serviceaccount.MakeUsername(app.Namespace, account), Groups: groups, Own: true}, nil
	}
	return Identity{User: c.User}, nil
}

// AllowedIdentity is like Identity, but also returns an error if Flotilla's controller may not act as that identity.
func (c Core) AllowedIdentity(app *v1beta1.Application, impersonateUsers bool) (Identity, error) {
	identity, err := c.Identity(app)
	if (identity.IsUser || identity.Groups != "") && !impersonateUsers {
		err = errors.New("the Application runs as a user, whom Flotilla may not act as; enable the addon with impersonateUsers=true")
	}
	return identity, err
}
