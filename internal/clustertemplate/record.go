package clustertemplate

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git"
)

const (
	// labelCluster holds the cluster's name on the objects that Flotilla writes for it.
	labelCluster     = "flotilla.oam.dev/templated-cluster"
	annotationRecord = "flotilla.oam.dev/template"
	recordFormat     = 1
)

// PatchLocation is the location in git of the directory that has a folder for each cluster.
type PatchLocation struct {
	Repository git.Remote `json:"repository"`
	Branch     string     `json:"branch"`
	Path       string     `json:"path"`
}

// Folder returns the path of a cluster's folder.
func (p PatchLocation) Folder(cluster string) string { return path.Join(p.Path, cluster) }

// Same reports whether two locations are the same, ignoring credentials. Either may be nil.
func (p *PatchLocation) Same(other *PatchLocation) bool {
	if p == nil || other == nil {
		return p == other
	}
	return p.Repository.String() == other.Repository.String() && p.Branch == other.Branch && p.Path == other.Path
}

// A Record says where a cluster comes from. It is stored in an annotation on the hub.
type Record struct {
	Format int `json:"format"`
	// Pin is the template that has been applied. If the cluster has patches, the pin in its folder takes precedence.
	Pin     Pin            `json:"template"`
	Patches *PatchLocation `json:"patches,omitempty"`
	// ClusterSet is the set that the cluster was created with.
	ClusterSet string `json:"clusterSet,omitempty"`
	// Sources are the template's files that the cluster is built from. It is behind only the commits that
	// change one of them.
	Sources []string `json:"sources,omitempty"`
}

// A Cluster is a cluster that is built from a template.
type Cluster struct {
	Name string
	Record
	// app is the Application, KubeVela's or Argo CD's, that has the record. It is nil for a cluster that
	// is only in git.
	app client.Object
}

// InGit returns a cluster that is known only from its folder in git.
func InGit(name string, at PatchLocation) Cluster {
	return Cluster{Name: name, Record: Record{Patches: &at}}
}

// OnHub reports whether the hub has the cluster.
func (c Cluster) OnHub() bool { return c.app != nil }

func clusterOf(app client.Object) (Cluster, error) {
	c := Cluster{Name: app.GetLabels()[labelCluster], app: app}
	err := json.Unmarshal([]byte(app.GetAnnotations()[annotationRecord]), &c.Record)
	if err == nil && c.Format != recordFormat {
		err = fmt.Errorf("its format is %d", c.Format)
	}
	if err == nil {
		err = errors.Join(CheckName(c.Name), c.Pin.Check())
	}
	if err == nil && c.Patches != nil {
		c.Patches.Path, err = git.CleanPath(c.Patches.Path)
	}
	if err != nil {
		return c, fmt.Errorf("cannot read the annotation %s of Application %s: %w; restore it, or use a newer flotilla", annotationRecord, client.ObjectKeyFromObject(app), err)
	}
	return c, nil
}

// writeRecord sets the record and the cluster's label on an object, and keeps its other labels and annotations.
func (c Cluster) writeRecord(app client.Object) error {
	c.Format = recordFormat
	record, err := json.Marshal(c.Record)
	app.SetLabels(with(app.GetLabels(), labelCluster, c.Name))
	app.SetAnnotations(with(app.GetAnnotations(), annotationRecord, string(record)))
	return err
}

func with(entries map[string]string, key, value string) map[string]string {
	if entries == nil {
		entries = map[string]string{}
	}
	entries[key] = value
	return entries
}

func applicationName(cluster string) string { return "cluster-" + cluster }
