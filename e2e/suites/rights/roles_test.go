package rights

import (
	"fmt"
	"testing"
)

func TestRolesAllowTheirJobAndNoMore(t *testing.T) {
	const (
		watch   = "watch clustersetrollouts.flotilla.oam.dev"
		fleet   = "list vclusterenvironments.flotilla.oam.dev"
		approve = "approve rolloutrequests.flotilla.oam.dev"
		undo    = "rollback rolloutrequests.flotilla.oam.dev"
		listed  = "list clusterinventories.flotilla.oam.dev"
		forge   = "update clusterinventories.flotilla.oam.dev"
		prune   = "prune rolloutrequests.flotilla.oam.dev"
		edit    = "update applications.core.oam.dev"
		create  = "create vclusterenvironments.flotilla.oam.dev"
		join    = "join clustersets.flotilla.oam.dev"
		regroup = "update clustersets.flotilla.oam.dev"
		promote = "promote rolloutrequests.flotilla.oam.dev"
		bypass  = "bypass rolloutrequests.flotilla.oam.dev"
		windows = "list deploymentwindows.flotilla.oam.dev"
		freeze  = "update deploymentwindows.flotilla.oam.dev"
		sources = "update metricsources.flotilla.oam.dev"
		secrets = "get secrets"
		bind    = "create clusterrolebindings.rbac.authorization.k8s.io"
	)
	f := newFixture(t)
	for role, allowed := range map[string][]string{
		"flotilla-viewer":              {listed, watch, fleet, windows},
		"flotilla-approver":            {listed, watch, approve, promote},
		"flotilla-operator":            {listed, watch, approve, undo, prune, promote},
		"flotilla-deployer":            {listed, watch, approve, undo, prune, edit, promote},
		"flotilla-cluster-creator":     {listed, fleet, edit, create, join},
		"flotilla-fleet-administrator": {listed, watch, fleet, approve, undo, prune, edit, create, join, regroup, promote, bypass, windows, freeze, sources},
	} {
		f.Apply(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: try-%[1]s},
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}, subjects: [{kind: User, name: %[1]s}]}`, role))
		f.Eventually(func() error {
			var got []string
			for _, action := range []string{listed, watch, fleet, approve, undo, prune, edit, create, join, regroup, secrets, bind, forge, promote, bypass, windows, freeze, sources} {
				if f.may(role, action) {
					got = append(got, action)
				}
			}
			if fmt.Sprint(got) != fmt.Sprint(allowed) {
				return fmt.Errorf("%s may %q, want %q", role, got, allowed)
			}
			return nil
		})
	}
	f.Do("flotilla", "status", Member, "--as=flotilla-viewer")
}

func TestTheControllerHasNoRightThatItDoesNotNeed(t *testing.T) {
	f := newFixture(t)
	f.ExpectControllerHasNoExtraRights()
}
