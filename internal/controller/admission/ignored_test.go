package admission

import (
	"fmt"
	"strings"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/yaml"
)

func TestWhatTheControllerWouldIgnoreIsRefused(t *testing.T) {
	const (
		web      = "{name: web, type: webservice}"
		ship     = "{name: ship, type: clusterset-deploy, properties: {policies: [hub]}}"
		envs     = "{name: places, type: env-binding, properties: {envs: [{name: live}]}}"
		replicas = "{name: copies, type: replication, properties: {keys: [a], selector: [web]}}"
	)
	shipWith := func(properties string) string { return strings.Replace(ship, "[hub]", properties, 1) }
	for name, c := range map[string]struct{ components, policies, steps, want string }{
		"AutoTrue":            {web, "", shipWith("[hub], auto: true, ignoreTerraformComponent: false"), ""},
		"AutoFalse":           {web, "", shipWith("[hub], auto: false"), "rolloutStrategy.approveBefore"},
		"Parallelism":         {web, "", shipWith("[hub], parallelism: 5"), "rolloutStrategy.maxConcurrency"},
		"Terraform":           {web, "", shipWith("[hub], ignoreTerraformComponent: true"), "list the others in components"},
		"PolicyObject":        {web, "", shipWith("[hub, elsewhere]"), "reads no Policy object"},
		"EnvBinding":          {web, envs, ship, `policy "places" would be ignored`},
		"EnvBindingInUse":     {web, envs, ship + ", {name: env, type: deploy2env, properties: {env: live}}", ""},
		"EnvBindingMayBeUsed": {web, envs, ship + ", {name: env, type: deploy-cloud-resource}", ""},
		"Replication":         {web, replicas, ship, `policy "copies" would be ignored`},
		"ReplicationListed":   {web, replicas, shipWith("[hub, copies]"), ""},
		"ReplicationInUse":    {web, replicas, ship + ", {name: own, type: deploy, properties: {policies: [copies]}}", ""},
		"PinnedStep":          {web, "", "{name: ship, type: clusterset-deploy@v1}", "remove the version"},
		"TwoVersions":         {web + ", {name: old, type: webservice@v1}", "", ship, "type webservice@v1 is also used as webservice "},
		"VersionOfAnOverride": {
			"{name: web, type: webservice, traits: [{type: scaler@v1}]}", "{name: more, type: override, properties: {components: [{traits: [{type: scaler}]}]}}", ship,
			"type scaler is also used as scaler@v1",
		},
		"ValueFromAStep": {
			"{name: web, type: webservice, inputs: [{from: tag, parameterKey: image}]}", "", "{name: read, type: read-object, outputs: [{name: tag, valueFrom: x}]}, " + ship,
			`cannot give component "web" the output "tag" of step "read"`,
		},
		"ValueForAStep": {
			"{name: web, type: webservice, outputs: [{name: host, valueFrom: x}]}", "", ship + ", {name: tell, type: notification, inputs: [{from: host, parameterKey: x}]}",
			`cannot give step "tell" the output "host" of component "web"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var app v1beta1.Application
			text := fmt.Sprintf("spec: {components: [%s], policies: [{name: hub, type: topology}, %s], workflow: {steps: [%s]}}", c.components, c.policies, c.steps)
			if err := yaml.Unmarshal([]byte(text), &app); err != nil {
				t.Fatal(err)
			}
			if got := Check(&app); !strings.Contains(got.Error(), c.want) || len(got) != min(len(c.want), 1) {
				t.Errorf("got %q, want %q alone", got, c.want)
			}
		})
	}
}
