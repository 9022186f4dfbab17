package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/component"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// AddReferredObjects adds the objects that a revision's ref-objects components copy, as KubeVela does, except that it
// fetches no URL. The client must send each request to the cluster that its context names.
//
// The revision gets all of the objects or none. problems lists those that KubeVela would have too. forbidden says
// which object the caller is not allowed to read.
func AddReferredObjects(ctx context.Context, hub client.Client, revision *v1beta1.ApplicationRevision) (problems input.Problems, forbidden error) {
	app := &revision.Spec.Application
	var all []*unstructured.Unstructured
	for i, c := range app.Spec.Components {
		if c.Type != velav1alpha1.RefObjectsComponentType {
			continue
		}
		var spec velav1alpha1.RefObjectsComponentSpec
		at := field.NewPath("spec", "components").Index(i).Child("properties")
		if found := input.Decode(kubevela.RawProperties(c.Properties), &spec, at); len(found) > 0 {
			problems = append(problems, found...)
			continue
		}
		for j, selector := range spec.Objects {
			objects, err := component.SelectRefObjectsForDispatch(ctx, hub, app.Namespace, c.Name, selector)
			if apierrors.IsForbidden(err) {
				forbidden = fmt.Errorf("component %q: %w", c.Name, err)
			} else if err != nil {
				problems = append(problems, input.ProblemAt(at.Child("objects").Index(j), "component %q: %v", c.Name, err))
			}
			all = component.AppendUnstructuredObjects(all, objects...)
		}
	}
	if len(problems) > 0 || forbidden != nil {
		return problems, forbidden
	}
	// KubeVela sorts them, and so decides the order of a component's objects.
	slices.SortFunc(all, func(a, b *unstructured.Unstructured) int {
		return cmp.Compare(client.ObjectKeyFromObject(a).String(), client.ObjectKeyFromObject(b).String())
	})
	referred, _ := component.ConvertUnstructuredsToReferredObjects(all) // Decoded JSON can always be encoded.
	revision.Spec.ReferredObjects = append([]common.ReferredObject{}, referred...)
	return nil, nil
}
