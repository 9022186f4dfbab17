// Package providerpackage tells whether vela-core has loaded the provider's CueX package.
//
// vela-core loads packages only when it starts, and records that nowhere. But its webhook
// compiles a TraitDefinition with the packages that it has, so a dry run shows it.
package kubevela

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ProviderPackage is what a definition imports.
const ProviderPackage = "ext/flotilla"

// HowToLoadPackages is the cure for a package that is not loaded.
const HowToLoadPackages = "restart vela-core, which loads packages only when it starts: " +
	"kubectl rollout restart deployment -n vela-system -l controller.oam.dev/name=vela-core"

// ImportsProviderPackage reports whether a step imports the package.
func ImportsProviderPackage(step *v1beta1.WorkflowStepDefinition) bool {
	s := step.Spec.Schematic
	return s != nil && s.CUE != nil && strings.Contains(s.CUE.Template, strconv.Quote(ProviderPackage))
}

// PackageProbe returns a definition that imports a path, to be created as a dry run.
func PackageProbe(namespace, path string) *v1beta1.TraitDefinition {
	template := fmt.Sprintf("import imported %q\n#Probe: imported.#Verdict\npatch: {}\nparameter: {}\n", path)
	return &v1beta1.TraitDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1beta1.SchemeGroupVersion.String(), Kind: v1beta1.TraitDefinitionKind},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "flotilla-probe"},
		Spec:       v1beta1.TraitDefinitionSpec{Schematic: &common.Schematic{CUE: &common.CUE{Template: template}}},
	}
}

// IsPackageNotLoaded reports whether vela-core's webhook refused a probe's import.
// Only the text tells: the status is that of a caller with no right.
func IsPackageNotLoaded(err error) bool {
	return err != nil && strings.Contains(err.Error(), "denied the request") && strings.Contains(err.Error(), ProviderPackage)
}
