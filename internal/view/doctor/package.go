package doctor

import (
	"context"
	"encoding/json"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

const packagePath = kubevela.ProviderPackage

var packageRef = ref{"cue.oam.dev/v1alpha1", "Package", velaNamespace, "flotilla"}

// cuexFacts show whether vela-core has loaded Flotilla's CUE Package.
type cuexFacts struct {
	object fact[object]
	// ours and nonexistent are the results of two dry runs: a definition that imports our package, and one
	// that imports a package that does not exist. The second shows whether vela-core's webhook checks
	// imports at all.
	ours, nonexistent error
	// users are the step definitions that import our package.
	users fact[[]string]
}

func (h hub) readPackage(ctx context.Context) cuexFacts {
	f := cuexFacts{object: get[object](ctx, h, packageRef), ours: h.tryImport(ctx, packagePath), nonexistent: h.tryImport(ctx, packagePath+"_nonesuch")}
	steps := list[v1beta1.WorkflowStepDefinition](ctx, h, ref{velaAPI, v1beta1.WorkflowStepDefinitionKind, "", ""}, "")
	f.users.err = steps.err
	for _, step := range steps.value {
		if kubevela.ImportsProviderPackage(&step) {
			f.users.value = append(f.users.value, step.Namespace+"/"+step.Name)
		}
	}
	return f
}

func (h hub) tryImport(ctx context.Context, path string) error {
	body, err := json.Marshal(kubevela.PackageProbe(velaNamespace, path))
	if err != nil {
		return err
	}
	kind := ref{velaAPI, v1beta1.TraitDefinitionKind, velaNamespace, ""}
	return h.api.Post().AbsPath(kind.path()).Param("dryRun", metav1.DryRunAll).SetHeader("Content-Type", "application/json").Body(body).Do(ctx).Error()
}

func checkPackage(f cuexFacts) Finding {
	const restart = kubevela.HowToLoadPackages
	switch {
	case f.object.notFound():
		return newFinding(Fault, "the %s is missing", packageRef).withFix(fixReinstall)
	case f.object.err != nil:
		return readFailure(f.object.err, "get the "+packageRef.String())
	case f.ours == nil && kubevela.IsPackageNotLoaded(f.nonexistent):
		return newFinding(OK, "vela-core has loaded %s", packagePath)
	case f.ours == nil:
		return newFinding(Unchecked, "vela-core's webhook did not validate a definition, and only it can show whether %s is loaded", packagePath).
			withFix("if vela-core has run since before the addon was enabled, %s", restart)
	case !kubevela.IsPackageNotLoaded(f.ours):
		return readFailure(f.ours, "create a TraitDefinition in "+velaNamespace+", even as a dry run")
	case f.users.err != nil:
		return newFinding(Unchecked, "vela-core has not loaded %s, and the steps that may need it cannot be listed", packagePath).withFix(restart)
	case len(f.users.value) > 0:
		return newFinding(Fault, "vela-core has not loaded %s, so no Application can use these steps: %s", packagePath, input.AbbreviateList(f.users.value)).withFix(restart)
	}
	return newFinding(Warning, "vela-core has not loaded %s, which only steps of your own would need", packagePath).withFix(restart)
}
