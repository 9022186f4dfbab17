package clustertemplate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// checkNoNewSecret keeps a template's Secrets out of an Application, which far more people may read than a
// Secret. A Secret that the Application already has may stay, so that its cluster can still be promoted.
func checkNoNewSecret(app *v1beta1.Application, m *Manifest) error {
	had, err := manifestOf(app)
	errs, before := []error{err}, Manifest{Objects: had}
	for _, object := range m.Objects {
		if hasSecretValues(object) && !before.has(object) {
			errs = append(errs, fmt.Errorf("the template has the Secret %s, which everyone who reads Application %s could read; "+
				"take it out of the template and create it on the hub, or leave applying to Argo CD with --argocd", object.GetName(), app.Name))
		}
	}
	return errors.Join(errs...)
}

func hasSecretValues(object *unstructured.Unstructured) bool {
	return object.GetAPIVersion() == "v1" && object.GetKind() == "Secret" && slices.ContainsFunc([]string{"data", "stringData"}, func(field string) bool {
		values, _ := object.Object[field].(map[string]any)
		return len(values) > 0
	})
}
