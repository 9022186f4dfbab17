package fleetinfo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/pkg/oam"
	rbacv1 "k8s.io/api/rbac/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// readersBinding is the name of two RoleBindings that the addon creates: one for the ConfigMap, and one
// for the definitions that every namespace shares.
const readersBinding = "flotilla-fleet-readers"

// previewRoles are the ClusterRoles that allow a preview.
var previewRoles = []string{"flotilla-viewer", "flotilla-deployer", "flotilla-fleet-administrator"}

// readersReconciler lets everyone who has one of the previewRoles in any namespace read the fleet. RBAC
// alone cannot express that: a RoleBinding grants nothing outside its namespace, and the only group that
// contains all of these users contains everyone.
type readersReconciler struct{ hub client.Client }

func (r readersReconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	var bindings rbacv1.RoleBindingList
	if err := r.hub.List(ctx, &bindings); err != nil {
		return ctrl.Result{}, fmt.Errorf("cannot list RoleBindings: %w", err)
	}
	subjects := previewers(bindings.Items)
	var errs []error
	for _, binding := range bindings.Items {
		if isReadersBinding(&binding) && !slices.Equal(binding.Subjects, subjects) {
			before := binding.DeepCopy()
			binding.Subjects = slices.Clone(subjects)
			errs = append(errs, r.hub.Patch(ctx, &binding, client.MergeFrom(before)))
		}
	}
	return ctrl.Result{}, errors.Join(errs...)
}

func isReadersBinding(binding *rbacv1.RoleBinding) bool {
	return binding.Name == readersBinding && (binding.Namespace == systemNamespace || binding.Namespace == oam.SystemDefinitionNamespace)
}

func allowsPreview(binding *rbacv1.RoleBinding) bool {
	return binding.RoleRef.Kind == "ClusterRole" && slices.Contains(previewRoles, binding.RoleRef.Name)
}

// previewers returns the subjects of the bindings that allow a preview, sorted.
func previewers(bindings []rbacv1.RoleBinding) []rbacv1.Subject {
	var subjects []rbacv1.Subject
	for _, binding := range bindings {
		if !allowsPreview(&binding) {
			continue
		}
		for _, subject := range binding.Subjects {
			// An empty namespace would refer to the namespace of the readers' binding instead.
			if subject.Kind == rbacv1.ServiceAccountKind {
				subject.Namespace = cmp.Or(subject.Namespace, binding.Namespace)
			}
			subjects = append(subjects, subject)
		}
	}
	slices.SortFunc(subjects, func(a, b rbacv1.Subject) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(subjects)
}
