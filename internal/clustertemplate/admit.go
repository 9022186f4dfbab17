package clustertemplate

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// admit refuses a manifest that is not what its files say. What the cluster already
// has, among the accepted objects, is only warned of: it must not hold up other changes.
func (c *Change) admit(accepted []*unstructured.Unstructured) error {
	var errs []error
	for _, misreading := range c.Manifest.Misreadings {
		if misreading.In(accepted) {
			c.warn("%v", misreading)
		} else {
			errs = append(errs, misreading)
		}
	}
	switch reach := c.Manifest.OutOfReach; {
	case reach != "" && c.usesArgo():
		errs = append(errs, fmt.Errorf("kustomize reads no file outside the folder of the kustomization that lists it, so Argo CD could not read %s; "+
			"give that file's folder a %s, and list the folder", reach, KustomizationFile))
	case reach != "" && c.Pushes():
		c.warn("flotilla can build its folder, but kustomize build cannot, since %s is outside the folder of the kustomization that lists it", reach)
	}
	for _, addOn := range c.Manifest.StrayAddOns(c.Name) {
		c.warn("%s %s may select other clusters too; flotilla cluster promote narrows that, once the template has renamed each ClusterResourceSet "+
			"that the cluster already has, since Cluster API lets nobody change their selectors", addOn.GetKind(), addOn.GetName())
	}
	return errors.Join(errs...)
}

func (c *Change) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

func (c *Change) usesArgo() bool { return c.argoNamespace != "" || c.argo() != nil }

// checkDigits refuses the integers that KubeVela would round on their way through the Application.
func (c *Change) checkDigits() error {
	if c.Manifest == nil || c.usesArgo() {
		return nil
	}
	var errs []error
	for _, object := range c.Manifest.Objects {
		for _, rounding := range Roundings(object, "KubeVela") {
			if !rounding.In(c.before) {
				errs = append(errs, fmt.Errorf("%s: %w", c.Name, rounding))
			}
		}
	}
	return errors.Join(errs...)
}
