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

// Clusters answers what charts ask about clusters. A method may return a Pending.
type Clusters interface {
	// APIs returns what a cluster serves, as in .Capabilities.APIVersions, or nil if that cannot be known.
	APIs(ctx context.Context, cluster string) ([]string, error)
	Lookup(ctx context.Context, cluster string, ref Reference) (Found, error)
}

// Found is the result of a lookup.
type Found struct {
	// Object is nil if there is none. It must not be changed.
	Object map[string]any
	// Component names the Application's component that the object belongs to, if it does.
	Component string
}

// A Memory keeps what has been generated for each of an Application's clusters.
type Memory interface {
	// Recall's result must not be changed.
	Recall(ctx context.Context, cluster string) (Generated, error)
	// Remember stores all of a cluster's values, for good, before it returns.
	Remember(ctx context.Context, cluster string, values Generated) error
}

// Pending is the error of a chart that cannot be rendered yet. It says what that waits for.
type Pending string

func (p Pending) Error() string { return string(p) }

// A Release renders one chart with one set of values, for any cluster. It
// remembers what it has rendered, and is not safe for concurrent use.
type Release struct {
	Chart
	// Others names the Application's components but the one that installs it.
	Others []string
	// Run has a job executed.
	Run func(Job) (Output, error)
	// Clusters is nil offline, where the chart sees what it would in helm template.
	Clusters Clusters
	// Memory is nil in a preview, where generated values have stand-ins.
	Memory Memory

	// reads is nil until a job has run.
	reads *Reads
	// outputs are those of the jobs that know nothing of one cluster in particular.
	outputs map[string]*Output
	// shared are by the digest of a cluster's capabilities, and byCluster by all that is known of the cluster.
	shared, byCluster map[string]*Rendering
}

// A Target is a cluster to render for.
type Target struct {
	fleet.Cluster
	// Earlier returns the objects that the cluster gets from the components before this one.
	Earlier func() []map[string]any
}

// A Rendering is the same pointer for all clusters that the chart cannot tell apart. It must not be changed.
type Rendering struct {
	Objects []Object
	// Secrets has the values that were generated, or are in the Secrets of others that were looked up.
	Secrets masking.Masker
	// Generating names the objects to which another install of the chart would give other values. It is empty offline.
	Generating []string
	// Err is a fault of the chart or its values, which it is of no use to try again.
	Err error
}

// An Object is one of a chart's objects.
type Object struct {
	Fields map[string]any
	// Generated has the paths of the fields that depend on a stand-in.
	Generated []string
}

// Render returns an error if the cluster or the Memory has not answered.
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

// owns reports whether an object is the release's. So is one of a component that
// the Application no longer has, which may be this one under an earlier name.
func (r *Release) owns(found Found) bool {
	return found.Component != "" && !slices.Contains(r.Others, found.Component)
}

// jobFor asks the cluster for its APIs only if the chart reads them.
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

// keyOf identifies a job that has neither answers nor known values.
func (r *Release) keyOf(job Job) string {
	if !r.reads.Version {
		return digest(strings.Join(job.APIs, " "), job.Draws.Vary)
	}
	return digest(strings.Join(job.APIs, " "), job.Draws.Vary, job.Version.GitVersion, job.Version.Major, job.Version.Minor)
}

// run executes a job, unless one that the chart cannot tell from it has been.
func (r *Release) run(job Job) (*Output, error) {
	general := len(job.Answers)+len(job.Draws.Known) == 0 && !job.Draws.Real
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

// IsPending reports whether an error of Render will pass by itself.
func IsPending(err error) bool { return errors.As(err, new(Pending)) }

func indexOf(objects []Object, ref Reference) int {
	return slices.IndexFunc(objects, func(o Object) bool { return referenceTo(o.Fields) == ref })
}
