package rights

import (
	"fmt"
	"testing"
)

func TestOnlyTheAdministratorWritesATargetAndOnlyWithAReadableSecret(t *testing.T) {
	target := func(secretNamespace, fields string) string {
		return fmt.Sprintf(`{apiVersion: flotilla.oam.dev/v1alpha1, kind: NotificationTarget, metadata: {name: chat},
  spec: {secretRef: {namespace: %s, name: chat}, %s}}`, secretNamespace, fields)
	}
	f := newFixture(t)
	try := func(manifest string) error { return f.ApplyAs(Administrator, manifest, "--dry-run=server") }
	const slack, unreadable = "type: Slack", "may not get the Secret vela-system/chat"

	f.Must(try(target("default", slack)))
	f.Must(refusal(try(target("vela-system", slack)), unreadable))
	f.Must(refusal(f.ApplyAs(Tenant, target("default", slack), "--dry-run=server"), "forbidden", "notificationtargets"))

	// An edit needs the right only if it uses the Secret in another way.
	f.Apply(target("vela-system", slack))
	f.Must(try(target("vela-system", slack+", events: [Failed]")))
	f.Must(refusal(try(target("vela-system", "type: Webhook")), unreadable))
	f.Do("kubectl", "delete", "notificationtarget", "chat", "--as="+Administrator)
}
