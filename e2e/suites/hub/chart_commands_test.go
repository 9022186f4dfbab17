package hub

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

func TestCommandsPreviewAChartWithTheHubsValues(t *testing.T) {
	s := newShop(t, "chart-preview", "member2")
	repository := s.newChartServer()
	repository.publish("stable", `# {{ $token := randAlphaNum 24 }}`, secret("login", `token: "{{ $token }}"`),
		configMap("settings", `url: "db://{{ .Values.password }}", size: "{{ .Values.size }}", checksum: "{{ sha256sum $token }}", made: "{{ now | unixEpoch }}"`))
	values := func(password string) string {
		return s.fill(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: NAME-values, namespace: %s}, stringData: {values.yaml: "password: %s"}}`, user.Namespace, password))
	}
	s.Apply(values("hunter-one"))
	s.components = parts{storeChart(repository.source("stable"), "values: {size: small}", "valuesFrom: [{kind: Secret, name: NAME-values}]")}
	s.oneStep("")
	application := s.fill(fmt.Sprintf(`{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: NAME, namespace: %s},
  spec: {components: %s, policies: %s, workflow: {steps: %s}}}`, user.Namespace, list(s.components...), list(s.policies...), list(s.steps...)))
	s.exitsOn(application, "validate --server", 0, "4 objects on 2 clusters", "The dry run passed on 2 of 2 clusters.")
	s.ship()

	s.exitsOn(application, "render", 0, "url: db://hunter-one")
	s.exitsOn(application, "validate --server", 0, "The dry run passed on 2 of 2 clusters.")
	// An inventory stores such a value encrypted, so only the live object shows that it changes.
	for diff, url := range map[string]string{"diff --exit-code": "", "diff --exit-code --live": "data.url: (masked) -> (masked)"} {
		s.exitsOn(application, diff, 0, "No differences on 2 clusters.")
		// A Secret in the file takes precedence over the one on the hub.
		edited := s.Edit(application, "size: small", "size: large") + "\n---\n" + values("hunter-two")
		if out := s.exitsOn(edited, diff, 3, `data.size: "small" -> "large"`, url); strings.Contains(out, "hunter") {
			t.Errorf("%s shows a value of the Secret:\n%s", diff, out)
		}
	}

	// Values that the caller may not read are an error. Without the clusters, generated values are still no change.
	s.allowPreviews()
	s.Eventually(func() error {
		out, _ := s.User.RunOn(t.Context(), application, "flotilla", "diff", "--as="+s.name)
		return suite.Contains(out, `component "store": cannot read Secret`, "forbidden")
	})
	s.allow("values", `{apiGroups: [""], resources: [secrets], resourceNames: [NAME-values], verbs: [get]}`)
	s.Eventually(func() error {
		out, _ := s.User.RunOn(t.Context(), application, "flotilla", "diff", "--as="+s.name)
		return suite.Contains(out, "No differences on 2 clusters.")
	})
}
