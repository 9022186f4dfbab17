package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/internal/problem"
)

const packagePath = "ext/flotilla"

var packageRef = ref{"cue.oam.dev/v1alpha1", "Package", velaNamespace, "flotilla"}

// cuexFacts tell whether vela-core has loaded the Package, which it records nowhere.
// Its webhook compiles definitions with the packages that it has, so a dry run shows it.
type cuexFacts struct {
	object fact[object]
	// ours and nonesuch are the answers to definitions that import our package, and one that nobody has.
	ours, nonesuch error
	// users are the step definitions that import it.
	users fact[[]string]
}

func (h hub) readPackage(ctx context.Context) cuexFacts {
	f := cuexFacts{object: get[object](ctx, h, packageRef), ours: h.tryImport(ctx, packagePath), nonesuch: h.tryImport(ctx, packagePath+"_nonesuch")}
	steps := list[v1beta1.WorkflowStepDefinition](ctx, h, ref{velaAPI, v1beta1.WorkflowStepDefinitionKind, "", ""}, "")
	f.users.err = steps.err
	for _, step := range steps.value {
		if s := step.Spec.Schematic; s != nil && s.CUE != nil && strings.Contains(s.CUE.Template, strconv.Quote(packagePath)) {
			f.users.value = append(f.users.value, step.Namespace+"/"+step.Name)
		}
	}
	return f
}

func (h hub) tryImport(ctx context.Context, path string) error {
	kind := ref{velaAPI, v1beta1.TraitDefinitionKind, velaNamespace, ""}
	template := fmt.Sprintf("import imported %q\n#Probe: imported.#Verdict\npatch: {}\nparameter: {}\n", path)
	body, err := json.Marshal(v1beta1.TraitDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: kind.apiVersion, Kind: kind.kind},
		ObjectMeta: metav1.ObjectMeta{Name: "flotilla-doctor"},
		Spec:       v1beta1.TraitDefinitionSpec{Schematic: &common.Schematic{CUE: &common.CUE{Template: template}}},
	})
	if err != nil {
		return err
	}
	return h.api.Post().AbsPath(kind.path()).Param("dryRun", metav1.DryRunAll).SetHeader("Content-Type", "application/json").Body(body).Do(ctx).Error()
}

// deniedImport reports whether vela-core's webhook refused an import. Its status is that of a caller with no right.
func deniedImport(err error) bool {
	return err != nil && strings.Contains(err.Error(), "denied the request") && strings.Contains(err.Error(), packagePath)
}

func judgePackage(f cuexFacts) Finding {
	const restart = "restart vela-core, which loads packages only when it starts: kubectl rollout restart deployment -n " +
		velaNamespace + " -l controller.oam.dev/name=vela-core"
	switch {
	case f.object.absent():
		return found(Fault, "the %s is missing", packageRef).curedBy(cureReinstall)
	case f.object.err != nil:
		return unread(f.object.err, "get the "+packageRef.String())
	case f.ours == nil && deniedImport(f.nonesuch):
		return found(OK, "vela-core has loaded %s", packagePath)
	case f.ours == nil:
		return found(Unchecked, "vela-core's webhook did not judge a definition, and only it can tell whether %s is loaded", packagePath).
			curedBy("if vela-core has run since before the addon was enabled, %s", restart)
	case !deniedImport(f.ours):
		return unread(f.ours, "create a TraitDefinition in "+velaNamespace+", even as a dry run")
	case f.users.err != nil:
		return found(Unchecked, "vela-core has not loaded %s, and the steps that may need it cannot be listed", packagePath).curedBy(restart)
	case len(f.users.value) > 0:
		return found(Fault, "vela-core has not loaded %s, so these steps succeed without waiting: %s", packagePath, problem.Some(f.users.value)).curedBy(restart)
	}
	return found(Warning, "vela-core has not loaded %s, which only steps of your own would need", packagePath).curedBy(restart)
}
