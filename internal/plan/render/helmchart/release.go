package helmchart

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

// Clusters gives charts access to live clusters. A method may return a Pending error.
type Clusters interface {
	// APIs returns what a cluster serves, as in .Capabilities.APIVersions, or nil if that cannot be known.
	APIs(ctx context.Context, cluster string) ([]string, error)
	Lookup(ctx context.Context, cluster string, ref Reference) (Found, error)
}

// Found is the result of a lookup.
type Found struct {
	// Object is nil if there is none. It must not be changed.
	Object map[string]any
	// Component is the name of the Application's component that the object belongs to, or "".
	Component string
}

// A Memory stores the values that have been generated for each of an Application's clusters.
type Memory interface {
	// Recall returns a cluster's values. The caller must not change them.
	Recall(ctx context.Context, cluster string) (Generated, error)
	// Remember stores all of a cluster's values durably before it returns.
	Remember(ctx context.Context, cluster string, values Generated) error
}

// Pending is the error for a chart that cannot be rendered yet. Its text is what the rendering waits for.
type Pending string

func (p Pending) Error() string { return string(p) }

// A Release renders one chart with one set of values, for any cluster. It caches its renderings, and is not safe for
// concurrent use.
type Release struct {
	Chart
	// Others has the names of the Application's components, except the one that installs this release.
	Others []string
	// Run executes a job.
	Run func(Job) (Output, error)
	// Clusters is nil offline, where the chart sees what it would in helm template.
	Clusters Clusters
	// Memory is nil in a preview, where generated values get placeholders.
	Memory Memory

	// reads is nil until a job has run.
	reads *Reads
	// outputs caches the results of jobs that have nothing specific to one cluster.
	outputs map[string]*Output
	// shared caches renderings by the digest of a cluster's capabilities, and byCluster by everything that is known
	// about the cluster.
	shared, byCluster map[string]*Rendering
}

// A Target is a cluster to render for.
type Target struct {
	fleet.Cluster
	// Earlier returns the objects that the cluster gets from the components before this one.
	Earlier func() []map[string]any
}

// A Rendering is the result of a release for a cluster. Clusters that look the same to the chart share one, so it must
// not be changed.
type Rendering struct {
	Objects []Object
	// Secrets masks the generated values, and the values of looked-up Secrets that are not the release's own.
	Secrets masking.Masker
	// Generating lists the objects that would get different values if the chart were installed again. It is empty
	// offline.
	Generating []string
	// Err is a problem with the chart or its values. Trying again does not help.
	Err error
}

// An Object is one of a chart's objects.
type Object struct {
	Fields map[string]any
	// Generated has the paths of the fields that depend on a placeholder.
	Generated []string
}

// Render renders the release for a cluster. It returns an error if the cluster or the Memory could not be read yet. A
// problem with the chart itself is in the Rendering's Err.
func (r *Release) Render(ctx context.Context, target Target) (*Rendering, error) {
	if r.outputs == nil {
		r.outputs, r.shared, r.byCluster = map[string]*Output{}, map[string]*Rendering{}, map[string]*Rendering{}
	}
	cluster := fmt.Sprint(target.Cluster)
	if r.byCluster[cluster] != nil {
		return r.byCluster[cluster], nil
	}
	job, err := r.jobFor(ctx, target)
	if err != nil {
		return nil, err
	}
	first, err := r.run(job)
	if err != nil {
		return nil, err
	}
	perCluster := r.Clusters != nil && len(first.Lookups)+len(first.Calls) > 0
	rendering := r.shared[r.keyOf(job)]
	if rendering == nil {
		if rendering, err = (&install{Release: r, target: target, job: job}).render(ctx); err != nil {
			return nil, err
		}
	}
	if r.byCluster[cluster] = rendering; !perCluster {
		r.shared[r.keyOf(job)] = rendering
	}
	return rendering, nil
}

// owns reports whether an object belongs to the release. That includes objects of a component that the Application no
// longer has, because it may be this component under an earlier name.
func (r *Release) owns(found Found) bool {
	return found.Component != "" && !slices.Contains(r.Others, found.Component)
}

// jobFor returns the first job for a cluster. It discovers the cluster's APIs only if the chart reads them.
func (r *Release) jobFor(ctx context.Context, target Target) (Job, error) {
	job := Job{Chart: r.Chart, Version: target.Version}
	if r.reads == nil {
		if _, err := r.run(job); err != nil {
			return job, err
		}
	}
	if !r.reads.APIs || r.Clusters == nil {
		return job, nil
	}
	apis, err := r.Clusters.APIs(ctx, target.Name)
	if len(apis) > 0 {
		job.APIs = withAPIsOf(target.Earlier(), apis)
	}
	return job, err
}

// keyOf returns the cache key of a job that has neither lookup results nor known values.
func (r *Release) keyOf(job Job) string {
	if !r.reads.Version {
		return digest(strings.Join(job.APIs, " "), job.Generation.Vary)
	}
	return digest(strings.Join(job.APIs, " "), job.Generation.Vary, job.Version.GitVersion, job.Version.Major, job.Version.Minor)
}

// run executes a job, or returns the cached output of a job that looks the same to the chart.
func (r *Release) run(job Job) (*Output, error) {
	general := len(job.LookupResults)+len(job.Generation.Known) == 0 && !job.Generation.Real
	if general && r.reads != nil {
		if out := r.outputs[r.keyOf(job)]; out != nil {
			return out, nil
		}
	}
	out, err := r.Run(job)
	if err != nil {
		return nil, err
	}
	if r.reads == nil {
		r.reads = &out.Reads
	}
	if general {
		r.outputs[r.keyOf(job)] = &out
	}
	return &out, nil
}

// IsPending reports whether an error from Render is a Pending, which goes away without any change.
func IsPending(err error) bool { return errors.As(err, new(Pending)) }

func indexOf(objects []Object, ref Reference) int {
	return slices.IndexFunc(objects, func(o Object) bool { return referenceTo(o.Fields) == ref })
}
