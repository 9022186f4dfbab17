package rights

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/delivery"
)

// The controller applies and deletes what an inventory lists, as the Application's user, who may be anyone.
func TestATenantCannotWriteAnInventory(t *testing.T) {
	f := newFixture(t)
	f.Must(f.ApplyAs(Tenant, deployment("listed", configMap, toShared, labelled)))
	f.Running("listed")
	inventory := "clusterinventory/" + v1alpha1.NameForCluster("listed", Member)
	const another = `{apiVersion: flotilla.oam.dev/v1alpha1, kind: ClusterInventory, metadata: {name: another}, spec: {application: listed, cluster: local}}`
	attempts := func(who string) map[string]error {
		_, changeErr := f.User.Run(t.Context(), "kubectl", "patch", inventory, "--as="+who, dryRun, "--type=merge", `--patch={"spec": {"components": null}}`)
		_, deleteErr := f.User.Run(t.Context(), "kubectl", "delete", inventory, "--as="+who, dryRun)
		return map[string]error{"create": f.ApplyAs(who, another, dryRun), "change": changeErr, "delete": deleteErr}
	}

	// An administrator of the namespace could give itself such a role.
	const owner = "namespace-owner"
	f.Do("kubectl", "create", "clusterrole", owner, "--verb=*", "--resource=clusterinventories.flotilla.oam.dev")
	f.Do("kubectl", "create", "rolebinding", owner, "--clusterrole="+owner, "--user="+owner)
	f.Eventually(func() error {
		_, err := f.User.Run(t.Context(), "kubectl", "get", inventory, "--as="+owner)
		return err
	})
	for _, who := range []string{Tenant, owner} {
		for action, attempt := range attempts(who) {
			if err := refusal(attempt, "orbidden"); err != nil {
				t.Errorf("%s tried to %s an inventory: %v", who, action, err)
			}
		}
	}

	f.Do("kubectl", "create", "clusterrolebinding", owner, "--clusterrole="+owner, "--user="+owner)
	f.Eventually(func() error { return attempts(owner)["change"] })
}

func TestAViewerFindsNoSecretValueInAnInventory(t *testing.T) {
	const viewer = "inventory-viewer"
	f := newFixture(t)
	f.Do("kubectl", "create", "rolebinding", viewer, "--clusterrole=flotilla-viewer", "--user="+viewer)
	encoded := base64.StdEncoding.EncodeToString([]byte(Password))
	secret := fmt.Sprintf(`type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: Secret, stringData: {plain: %s}, data: {encoded: %s}}]}`, Password, encoded)
	f.Must(f.ApplyAs(Tenant, deployment("sealed", secret, toShared, labelled)))
	f.Running("sealed")

	visible := f.Do("kubectl", "get", "clusterinventory", v1alpha1.NameForCluster("sealed", Member), "--as="+viewer, "--output=json")
	var inventory v1alpha1.ClusterInventory
	f.Must(json.Unmarshal([]byte(visible), &inventory))
	for _, component := range inventory.Spec.Components {
		content, err := delivery.Decode(component, nil)
		f.Must(err)
		for _, object := range content.Objects {
			visible += fmt.Sprintf("%v %s", object.Manifest, object.Sealed)
		}
	}
	f.Must(suite.Contains(visible, "kind:Secret", "plain:", "encoded:"))
	if strings.Contains(visible, Password) || strings.Contains(visible, encoded) {
		t.Error("the inventory shows the Secret's value")
	}
	_, err := f.User.Run(t.Context(), "kubectl", "get", "secret", "ledger.default.sealed", "--namespace=flotilla-system", "--as="+viewer)
	f.Must(refusal(err, "forbidden"))
}
