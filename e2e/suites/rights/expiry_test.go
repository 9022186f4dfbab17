package rights

import (
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

func TestAnExpiryNeedsTheRightToDelete(t *testing.T) {
	const (
		editor      = "editor"
		application = `{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: fleeting},
  spec: {components: [], policies: [{name: ttl, type: flotilla-expiry, properties: {after: 1s}}]}}`
	)
	f := newFixture(t)
	allow := func(role, verbs, resources string) {
		f.Do("kubectl", "create", "role", role, "--verb="+verbs, "--resource="+resources)
		f.Do("kubectl", "create", "rolebinding", role, "--role="+role, "--user="+editor)
	}
	allow("edit-applications", "get,create,patch", "applications.core.oam.dev")
	allow("write-markers", "*", "policymarkers.flotilla.oam.dev")
	f.Eventually(func() error { return f.ApplyAs(editor, application) })
	f.Eventually(func() error {
		app, err := f.User.Application(t.Context(), "fleeting")
		if err != nil {
			return err
		}
		return suite.Contains(app.Status.GetCondition(v1alpha1.ConditionExpiring).Message, `User "editor" cannot delete`)
	})

	allow("delete-applications", "delete", "applications.core.oam.dev")
	f.Eventually(func() error { return f.Absent(f.User.Hub, user.Namespace, "fleeting", &v1beta1.Application{}) })
}
