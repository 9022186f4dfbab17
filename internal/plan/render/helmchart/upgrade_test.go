package helmchart

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v3/pkg/release"
)

func TestHooksThatDependOnTheOperation(t *testing.T) {
	job := func(events, work string) string {
		return fmt.Sprintf("apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: migrate\n  annotations:\n    helm.sh/hook: %s\nspec:\n  work: %s\n", events, work)
	}
	const operation = `{{ ternary "install" "upgrade" .Release.IsInstall }}`
	for name, c := range map[string]struct {
		template string
		want     []string
	}{
		"OnlyForAnUpgrade": {"{{- if .Release.IsUpgrade }}\n" + job("pre-upgrade", "a") + "{{- end }}", []string{"migrate pre-upgrade map[work:a]"}},
		"OnlyForAnInstall": {"{{ if .Release.IsInstall }}\n" + job("pre-install,pre-upgrade", "a") + "{{ end }}", []string{"migrate pre-install map[work:a]"}},
		"EventDiffers":     {job("pre-"+operation, "a"), []string{"migrate pre-install,pre-upgrade map[work:a]"}},
		"WorkDiffers":      {job("post-install,pre-upgrade", operation), []string{"migrate post-install map[work:install]", "migrate-upgrade pre-upgrade map[work:upgrade]"}},
		"UpgradeEventOnly": {job("pre-upgrade", operation), []string{"migrate pre-upgrade map[work:upgrade]"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			plain := configMap("plain", "operation: "+operation)
			rendering := f.render(f.release(files{"templates/a.yaml": plain, "templates/job.yaml": c.template, "templates/z.yaml": plain}, "{}"), "prod")
			must(t, rendering.Err)
			var got []string
			for _, o := range rendering.Objects {
				if isHook(o.Fields) {
					got = append(got, fmt.Sprint(referenceTo(o.Fields).Name, " ", annotationsOf(o.Fields)[release.HookAnnotation], " ", o.Fields["spec"]))
				}
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("the hooks (-want +got):\n%s", diff)
			}
			if data := dataOf(rendering); len(rendering.Objects) != len(c.want)+1 || data["plain.operation"] != "install" {
				t.Errorf("want the other templates rendered as an install, got %v", rendering.Objects)
			}
		})
	}
}
