package clustertemplate

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ArgoKind is the kind of Argo CD's Applications.
var ArgoKind = schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: "Application"}

type argoSpec struct {
	Project string `json:"project"`
	Source  struct {
		RepoURL        string `json:"repoURL"`
		Path           string `json:"path"`
		TargetRevision string `json:"targetRevision"`
	} `json:"source"`
	Destination struct {
		Server    string `json:"server"`
		Namespace string `json:"namespace"`
	} `json:"destination"`
	SyncPolicy struct {
		// Pruning stays off, because a wrong commit must not delete a cluster.
		Automated struct {
			SelfHeal bool `json:"selfHeal"`
		} `json:"automated"`
	} `json:"syncPolicy"`
}

// argoApplication returns the Argo CD Application that applies a cluster's folder to the hub on which Argo CD runs.
func argoApplication(c Cluster, argoNamespace, namespace string) (*unstructured.Unstructured, error) {
	spec := argoSpec{Project: "default"}
	spec.Source.RepoURL, spec.Source.Path, spec.Source.TargetRevision = c.Patches.Repository.String(), c.Patches.Folder(c.Name), c.Patches.Branch
	spec.Destination.Server, spec.Destination.Namespace = "https://kubernetes.default.svc", namespace
	spec.SyncPolicy.Automated.SelfHeal = true
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&spec)

	app := &unstructured.Unstructured{Object: map[string]any{"spec": fields}}
	app.SetGroupVersionKind(ArgoKind)
	app.SetNamespace(argoNamespace)
	app.SetName(applicationName(c.Name))
	// With this finalizer, deleting the Application also deletes the objects that it has applied.
	app.SetFinalizers([]string{"resources-finalizer.argocd.argoproj.io"})
	return app, errors.Join(err, c.writeRecord(app))
}

// argo returns the cluster's Argo CD Application, or nil if it has none.
func (c Cluster) argo() *unstructured.Unstructured {
	app, _ := c.app.(*unstructured.Unstructured)
	return app
}
