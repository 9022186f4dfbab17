package render

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	velatypes "github.com/oam-dev/kubevela/apis/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/plan/helm"
	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
)

// WrittenChartUse returns the use of a helmchart component as it is written, before any policy changes it. It returns
// false for other components, and for one whose properties are not valid.
func WrittenChartUse(revision *v1beta1.ApplicationRevision, spec common.ApplicationComponent, path *field.Path) (helm.Use, bool) {
	if baseName(spec.Type) != helm.ComponentType {
		return helm.Use{}, false
	}
	component, err := Prepare(revision, common.ApplicationComponent{Name: spec.Name, Type: spec.Type, Properties: spec.Properties})
	if err != nil {
		return helm.Use{}, false
	}
	return component.ChartUse(path, "")
}

// TryChartAsKubeVela renders a chart as KubeVela's webhook does: for the hub's version, with the
// component's own values and no valuesFrom, and with lookups that find nothing.
func TryChartAsKubeVela(use helm.Use, archive *helm.Archive, hub velatypes.ClusterVersion) error {
	properties := *use.Properties
	properties.ValuesFrom, use.Properties = nil, &properties
	values, _ := (&helm.Sources{}).Values(use) // Only valuesFrom can cause a problem.
	given, err := json.Marshal(values)
	if err != nil {
		return err
	}
	out, err := executeWithinLimits(helmchart.Job{
		Chart:   helmchart.Chart{Archive: archive.Data, Values: values, Name: use.ReleaseName(), Namespace: use.ReleaseNamespace(), SkipCRDs: true},
		Version: hub,
	}, fmt.Sprintf("%s %x", archive.Digest, sha256.Sum256(given)))
	if err == nil && out.Error != "" {
		return errors.New(out.Error)
	}
	return err
}

// PassesData reports whether a component has inputs, or has outputs that another component takes as inputs. Such a
// component is delegated to KubeVela.
func PassesData(spec common.ApplicationComponent, all []common.ApplicationComponent) bool {
	return len(spec.Inputs) > 0 || consumerOf(spec, all) != ""
}

// Delegates reports whether every component that has this trait must be delegated to KubeVela.
func Delegates(trait *v1beta1.TraitDefinition) bool {
	var u usage
	if schematic := trait.Spec.Schematic; schematic == nil || schematic.CUE == nil || u.add(schematic.CUE.Template) != nil {
		return false
	}
	return u.provider != "" || u.output && trait.Spec.Stage == v1beta1.PostDispatch
}
