package checkpolicy

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Spec holds the properties of a clusterset-checks policy.
type Spec struct {
	Checks []CheckSpec `json:"checks"`
}

// A CheckSpec is one check as it is written. It has exactly one of HTTP, Knative, Prometheus and Job.
type CheckSpec struct {
	Name         string           `json:"name"`
	ClusterSets  []string         `json:"clusterSets,omitempty"`
	Interval     *metav1.Duration `json:"interval,omitempty"`
	Count        *int             `json:"count,omitempty"`
	FailureLimit *int             `json:"failureLimit,omitempty"`

	HTTP       *HTTP       `json:"http,omitempty"`
	Knative    *Knative    `json:"knative,omitempty"`
	Prometheus *Prometheus `json:"prometheus,omitempty"`
	Job        *Job        `json:"job,omitempty"`
}

// HTTP is a check that sends a GET request to a component.
type HTTP struct {
	Component string `json:"component"`
	Port      *int   `json:"port,omitempty"`
	Path      string `json:"path,omitempty"`
	Status    *int   `json:"status,omitempty"`
	Contains  string `json:"contains,omitempty"`
}

// Knative is a check of the requests that a Knative Service's new revision has served.
type Knative struct {
	Component         string           `json:"component"`
	MinSuccessPercent *float64         `json:"minSuccessPercent,omitempty"`
	MaxLatencyP95     *metav1.Duration `json:"maxLatencyP95,omitempty"`
	MinRequests       *int             `json:"minRequests,omitempty"`
}

// Prometheus is a check that compares the result of a query with limits.
type Prometheus struct {
	Source string   `json:"source,omitempty"`
	Query  string   `json:"query"`
	Min    *float64 `json:"min,omitempty"`
	Max    *float64 `json:"max,omitempty"`
}

// Job is a check that runs a container on the cluster.
type Job struct {
	Image            string            `json:"image"`
	Command          []string          `json:"command,omitempty"`
	Args             []string          `json:"args,omitempty"`
	Env              map[string]string `json:"env,omitempty"`
	ImagePullSecrets []string          `json:"imagePullSecrets,omitempty"`
	Component        string            `json:"component,omitempty"`
	Port             *int              `json:"port,omitempty"`
}

// kinds returns the names of the kinds that are set.
func (c CheckSpec) kinds() []string {
	var kinds []string
	if c.HTTP != nil {
		kinds = append(kinds, "http")
	}
	if c.Knative != nil {
		kinds = append(kinds, "knative")
	}
	if c.Prometheus != nil {
		kinds = append(kinds, "prometheus")
	}
	if c.Job != nil {
		kinds = append(kinds, "job")
	}
	return kinds
}

// Component returns the name of the component that the check names, or "" if it names none.
func (c CheckSpec) Component() string {
	switch {
	case c.HTTP != nil:
		return c.HTTP.Component
	case c.Knative != nil:
		return c.Knative.Component
	case c.Job != nil:
		return c.Job.Component
	}
	return ""
}
