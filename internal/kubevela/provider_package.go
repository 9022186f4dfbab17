package kubevela

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ProviderPackage is the import path of the provider's CueX package.
const ProviderPackage = "ext/flotilla"

// HowToLoadPackages is the fix for a package that vela-core has not loaded.
const HowToLoadPackages = "restart vela-core, which loads packages only when it starts: " +
	"kubectl rollout restart deployment -n vela-system -l controller.oam.dev/name=vela-core"

// ImportsProviderPackage reports whether a step definition imports ProviderPackage.
func ImportsProviderPackage(step *v1beta1.WorkflowStepDefinition) bool {
	s := step.Spec.Schematic
	return s != nil && s.CUE != nil && strings.Contains(s.CUE.Template, strconv.Quote(ProviderPackage))
}

// PackageProbe returns a TraitDefinition that imports a package. Creating it as a dry run shows whether
// vela-core has loaded the package. vela-core loads packages only when it starts and does not record
// which, but its webhook compiles TraitDefinitions with them.
func PackageProbe(namespace, path string) *v1beta1.TraitDefinition {
	template := fmt.Sprintf("import imported %q\n#Probe: imported.#Verdict\npatch: {}\nparameter: {}\n", path)
	return &v1beta1.TraitDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1beta1.SchemeGroupVersion.String(), Kind: v1beta1.TraitDefinitionKind},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "flotilla-probe"},
		Spec:       v1beta1.TraitDefinitionSpec{Schematic: &common.Schematic{CUE: &common.CUE{Template: template}}},
	}
}

// IsPackageNotLoaded reports whether vela-core's webhook rejected the import of a PackageProbe. It has to
// match the text, because the API status is the same as for a caller without permission.
func IsPackageNotLoaded(err error) bool {
	return err != nil && strings.Contains(err.Error(), "denied the request") && strings.Contains(err.Error(), ProviderPackage)
}
