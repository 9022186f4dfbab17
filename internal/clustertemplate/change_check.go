package clustertemplate

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// checkManifest rejects a manifest that differs from what its files say. A problem that the cluster
// already has in the accepted objects is only a warning, so that it does not block other changes.
func (c *Change) checkManifest(accepted []*unstructured.Unstructured) error {
	var errs []error
	for _, value := range c.Manifest.misreadValues {
		if value.appearsIn(accepted) {
			c.warn("%v", value)
		} else {
			errs = append(errs, value)
		}
	}
	switch file := c.Manifest.restrictedFile; {
	case file != "" && c.usesArgo():
		errs = append(errs, fmt.Errorf("kustomize reads no file outside the folder of the kustomization that lists it, so Argo CD could not read %s; "+
			"give that file's folder a %s, and list the folder", file, kustomizationFile))
	case file != "" && c.Pushes():
		c.warn("flotilla can build its folder, but kustomize build cannot, since %s is outside the folder of the kustomization that lists it", file)
	}
	for _, addOn := range c.Manifest.unscopedAddOns(c.Name) {
		c.warn("%s %s may select other clusters too; flotilla cluster promote limits it to this cluster, once the template has renamed each ClusterResourceSet "+
			"that the cluster already has, since Cluster API lets nobody change their selectors", addOn.GetKind(), addOn.GetName())
	}
	return errors.Join(errs...)
}

func (c *Change) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

func (c *Change) usesArgo() bool { return c.argoNamespace != "" || c.argo() != nil }

// checkLargeIntegers rejects the integers that KubeVela would round when it applies them from the Application.
func (c *Change) checkLargeIntegers() error {
	if c.Manifest == nil || c.usesArgo() {
		return nil
	}
	var errs []error
	for _, object := range c.Manifest.Objects {
		for _, rounding := range roundedIntegers(object, "KubeVela") {
			if !rounding.appearsIn(c.before) {
				errs = append(errs, fmt.Errorf("%s: %w", c.Name, rounding))
			}
		}
	}
	return errors.Join(errs...)
}
