package definitions_test

import (
	"strings"
	"testing"

	"github.com/oam-dev/kubevela/pkg/cue/definition/health"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

func TestStatusDistinguishesCauses(t *testing.T) {
	const (
		seen      = "observedGeneration: 2, url: 'http://web', latestCreatedRevisionName: web-2, "
		ready     = seen + "latestReadyRevisionName: web-2, conditions: [{type: Ready, status: 'True'}]"
		noIngress = "{type: RoutesReady, status: Unknown, reason: IngressNotConfigured, message: Ingress has not yet been reconciled.}"
		noRoute   = "{type: RoutesReady, status: 'False', reason: RevisionMissing, message: no ready Revision}"
	)
	failed := func(message string) string {
		return seen + "conditions: [" + noRoute + ", {type: ConfigurationsReady, status: 'False', reason: RevisionFailed, message: '" + message + "'}]"
	}
	cases := map[string]struct{ status, want string }{
		"New":       {"", "waiting for Knative to see the change"},
		"Stale":     {strings.Replace(ready, "Generation: 2", "Generation: 1", 1), "waiting for Knative to see the change"},
		"OldServes": {strings.Replace(ready, "ReadyRevisionName: web-2", "ReadyRevisionName: web-1", 1), "waiting for revision web-2 to start"},
		"Starting":  {seen + "conditions: [" + noIngress + ", {type: ConfigurationsReady, status: Unknown}]", "waiting for revision web-2 to start"},
		"Crash":     {failed("Container failed with: cannot pull image from the database"), "crashed: RevisionFailed: Container failed with"},
		"NoImage":   {failed(`Unable to fetch image "web:1": MANIFEST_UNKNOWN`), "image missing: "},
		"NoPull":    {failed(`Back-off pulling image "web:1"`), "image missing: "},
		"Quota":     {failed(`pods "web" is forbidden: failed quota: team: must specify limits.cpu`), "refused by a quota: set resources"},
		"Other":     {failed("0/1 nodes are available"), "failed: RevisionFailed: 0/1 nodes"},
		"NoIngress": {seen + "conditions: [" + noIngress + "]", "no ingress yet: "},
		"Ready":     {ready, "ready at http://web"},
		"Tags":      {ready + ", traffic: [{percent: 9}, {tag: a, url: 'http://a-web'}, {tag: b, url: 'http://b-web'}]", "ready at http://web; a at http://a-web; b at http://b-web"},
	}
	policy := sourcetest.Revision(t, "components: []").Spec.ComponentDefinitions["knative-service"].Spec.Status
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var context map[string]any
			must(t, yaml.Unmarshal([]byte("output: {metadata: {generation: 2}, status: {"+tc.status+"}}"), &context))
			got, err := health.GetStatus(context, &health.StatusRequest{Health: policy.HealthPolicy, Custom: policy.CustomStatus, Details: policy.Details})
			must(t, err)
			if !strings.HasPrefix(got.Message, tc.want) || got.Healthy != strings.HasPrefix(tc.want, "ready") {
				t.Errorf("got %+v, want a message that starts with %q", got, tc.want)
			}
			if (got.Details["url"] == "http://web") != (tc.status != "") {
				t.Errorf("the details are %v", got.Details)
			}
		})
	}
}

func TestTheOutputOfAContainerThatHasSecretsIsNotQuoted(t *testing.T) {
	policy := sourcetest.Revision(t, "components: []").Spec.ComponentDefinitions["knative-service"].Spec.Status
	for pod, quoted := range map[string]bool{
		"containers: [{env: [{name: A, value: b}], envFrom: [{configMapRef: {name: a}}]}], volumes: [{emptyDir: {}}]": true,
		"containers: [{env: [{name: A, valueFrom: {secretKeyRef: {name: a}}}]}]":                                      false,
		"containers: [{envFrom: [{secretRef: {name: a}}]}]":                                                           false,
		"volumes: [{secret: {secretName: a}}]":                                                                        false,
		"volumes: [{projected: {sources: [{secret: {name: a}}]}}]":                                                    false,
	} {
		var context map[string]any
		must(t, yaml.Unmarshal([]byte(`output: {metadata: {generation: 1}, spec: {template: {spec: {`+pod+`}}}, status: {observedGeneration: 1,
  conditions: [{type: ConfigurationsReady, status: 'False', message: 'Container failed with: hunter2 is wrong'}]}}`), &context))
		got, err := health.GetStatus(context, &health.StatusRequest{Health: policy.HealthPolicy, Custom: policy.CustomStatus})
		must(t, err)
		if !strings.HasPrefix(got.Message, "crashed: ") || strings.Contains(got.Message, "hunter2") != quoted {
			t.Errorf("with %s the message is %q", pod, got.Message)
		}
	}
}
