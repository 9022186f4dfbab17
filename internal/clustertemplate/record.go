// Package templated creates, promotes, syncs and deletes clusters that are made
// from templates. Git is written before the hub, and each step can be repeated,
// so running a command again finishes what an interruption left.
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
	// labelCluster names the cluster on the objects that Flotilla writes for it.
	labelCluster     = "flotilla.oam.dev/templated-cluster"
	annotationRecord = "flotilla.oam.dev/template"
	recordFormat     = 1
)

// Patches is a place in a repository that has a folder for each cluster.
type Patches struct {
	Repository git.Remote `json:"repository"`
	Branch     string     `json:"branch"`
	Path       string     `json:"path"`
}

// Folder returns the path of a cluster's.
func (p Patches) Folder(cluster string) string { return path.Join(p.Path, cluster) }

// Same reports whether two are one place, whatever credentials lead there. Either may be nil.
func (p *Patches) Same(other *Patches) bool {
	if p == nil || other == nil {
		return p == other
	}
	return p.Repository.String() == other.Repository.String() && p.Branch == other.Branch && p.Path == other.Path
}

// A Record says where a cluster comes from. It is an annotation on the hub.
type Record struct {
	Format int `json:"format"`
	// Pin is what has been applied. With patches, git has the last word.
	Pin     Pin      `json:"template"`
	Patches *Patches `json:"patches,omitempty"`
	// ClusterSet is the one that the cluster was created with.
	ClusterSet string `json:"clusterSet,omitempty"`
	// Sources are the files that a commit must change for the cluster to be behind it.
	Sources []string `json:"sources,omitempty"`
}

// A Cluster is one that is made from a template.
type Cluster struct {
	Name string
	Record
	// holder is the Application, KubeVela's or Argo CD's, that has the record.
	// It is nil for a cluster that is only in git.
	holder client.Object
}

// InGit returns a cluster that is known by its folder alone.
func InGit(name string, at Patches) Cluster { return Cluster{Name: name, Record: Record{Patches: &at}} }

// OnHub reports whether the hub has the cluster.
func (c Cluster) OnHub() bool { return c.holder != nil }

func clusterOf(holder client.Object) (Cluster, error) {
	c := Cluster{Name: holder.GetLabels()[labelCluster], holder: holder}
	err := json.Unmarshal([]byte(holder.GetAnnotations()[annotationRecord]), &c.Record)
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
		return c, fmt.Errorf("cannot read the annotation %s of Application %s: %w; restore it, or use a newer flotilla", annotationRecord, client.ObjectKeyFromObject(holder), err)
	}
	return c, nil
}

// mark adds the record to an object, and keeps what others have put there.
func (c Cluster) mark(holder client.Object) error {
	c.Format = recordFormat
	record, err := json.Marshal(c.Record)
	holder.SetLabels(with(holder.GetLabels(), labelCluster, c.Name))
	holder.SetAnnotations(with(holder.GetAnnotations(), annotationRecord, string(record)))
	return err
}

func with(entries map[string]string, key, value string) map[string]string {
	if entries == nil {
		entries = map[string]string{}
	}
	entries[key] = value
	return entries
}

func holderName(cluster string) string { return "cluster-" + cluster }
