package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/problem"
)

// checkTypes says which definition is missing in better words than KubeVela does.
func checkTypes(revision *v1beta1.ApplicationRevision, spec common.ApplicationComponent) error {
	if _, legacy := revision.Spec.WorkloadDefinitions[spec.Type]; !legacy {
		if err := checkType("component", spec.Type, revision.Spec.ComponentDefinitions); err != nil {
			return err
		}
	}
	for _, trait := range spec.Traits {
		if err := checkType("trait", trait.Type, revision.Spec.TraitDefinitions); err != nil {
			return err
		}
	}
	return nil
}

func checkType[T any](kind, name string, definitions map[string]*T) error {
	unversioned, _, _ := strings.Cut(name, "@")
	if definitions[name] != nil || definitions[unversioned] != nil {
		return nil
	}
	return fmt.Errorf("no definition of %s type %q%s", kind, name, problem.Suggest(name, slices.Collect(maps.Keys(definitions))))
}
