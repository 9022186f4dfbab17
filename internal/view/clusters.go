package view

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/kubeconfig"
)

// An Origin is the way in which a cluster was added to the hub.
type Origin string

// The origins.
const (
	FromVCluster   Origin = "vcluster"
	FromKubeconfig Origin = "kubeconfig"
	FromVela       Origin = "vela"
	// FromTemplate is used until the template's objects have created a cluster with one of the other origins.
	FromTemplate Origin = "template"
)

const (
	stageComposing = "Composing"
	stageJoined    = string(v1alpha1.StageJoined)
	stageDeleting  = "Deleting"
	stageNotJoined = "NotJoined"
)

// A ClusterList lists the hub's clusters, sorted by name.
type ClusterList struct {
	Clusters []Cluster       `json:"clusters"`
	Unread   []ClusterSource `json:"unread,omitempty"`
}

// A Cluster is a cluster that is joined, is joining or is being removed.
type Cluster struct {
	Name                string            `json:"name"`
	Origin              Origin            `json:"origin"`
	Sets                []string          `json:"sets"`
	Labels              map[string]string `json:"labels,omitempty"`
	Stage               string            `json:"stage"`
	Failed              bool              `json:"failed,omitempty"`
	Message             string            `json:"message,omitempty"`
	Endpoint            string            `json:"endpoint,omitempty"`
	AddOns              []AddOn           `json:"addons"`
	CredentialsExpireAt *metav1.Time      `json:"credentialsExpireAt,omitempty"`
	UsedBy              []string          `json:"usedBy"`
	Template            *Template         `json:"template,omitempty"`
}

// A Template is the folder in git that a cluster is built from.
type Template struct {
	URL    string `json:"url"`
	Commit string `json:"commit"`
	// Behind is the number of later commits that change the template. It is nil if the repository was not read.
	Behind *int `json:"behind,omitempty"`
}

// SetTemplate records a cluster's template. It adds the cluster to the list if only its Application exists so far.
func (r *ClusterList) SetTemplate(name string, t Template) {
	i, listed := slices.BinarySearchFunc(r.Clusters, name, func(c Cluster, name string) int { return cmp.Compare(c.Name, name) })
	if !listed {
		r.Clusters = slices.Insert(r.Clusters, i, Cluster{Name: name, Origin: FromTemplate, Stage: stageNotJoined, Sets: []string{}, AddOns: []AddOn{}, UsedBy: []string{}})
	}
	r.Clusters[i].Template = &t
}

// An AddOn is an add-on of a cluster. It is serving while its check passes.
type AddOn struct {
	Name    string `json:"name"`
	Serving bool   `json:"serving"`
}

// clusterObjects are the hub's objects for one cluster. The environment creates the registration, and that creates
// the Secret. Any of them may be nil.
type clusterObjects struct {
	name         string
	environment  *v1alpha1.VClusterEnvironment
	registration *v1alpha1.ClusterRegistration
	secret       *corev1.Secret
	// published stands in for the Secret, which it was copied from.
	published *fleet.Cluster
	// nameTaken is true if another cluster already has the name.
	nameTaken bool
}

// List combines the records into a list of clusters. A name appears twice if a cluster could not join because
// another cluster already has that name.
func (r *ClusterRecords) List() ClusterList {
	users := r.Usage.ByCluster(true)
	list := ClusterList{Clusters: []Cluster{}, Unread: r.Unread}
	groups := r.groupByCluster()
	members := make([]fleet.Cluster, len(groups))
	for i, objects := range groups {
		members[i] = fleet.Cluster{Name: objects.name, Labels: objects.labels()}
	}
	all := fleet.New(members, r.Sets.Items)
	for i, objects := range groups {
		c := objects.describe()
		member, _ := all.Get(c.Name)
		if c.UsedBy = []string{}; objects.nameTaken {
			member, _ = fleet.New(members[i:i+1], r.Sets.Items).Get(c.Name)
		} else {
			c.UsedBy = append(c.UsedBy, users[c.Name]...)
		}
		c.Sets, c.Labels = append([]string{}, member.Sets...), member.Labels
		if c.Origin == "" && !r.isUnread(SourceRegistrations) && c.Name != fleet.Hub {
			c.Origin = FromVela
		}
		list.Clusters = append(list.Clusters, c)
	}
	slices.SortStableFunc(list.Clusters, func(a, b Cluster) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

// groupByCluster groups the environments, registrations and Secrets by the cluster that they belong to.
func (r *ClusterRecords) groupByCluster() []*clusterObjects {
	var groups []*clusterObjects
	latest := map[string]*clusterObjects{}
	// link returns the group that an object belongs to, or starts a new group.
	link := func(name string, continues func(*clusterObjects) bool) *clusterObjects {
		earlier := latest[name]
		if earlier != nil && continues(earlier) {
			return earlier
		} else if earlier != nil {
			earlier.nameTaken = true
		}
		latest[name] = &clusterObjects{name: name}
		groups = append(groups, latest[name])
		return latest[name]
	}
	for i := range r.Environments.Items {
		env := &r.Environments.Items[i]
		link(env.Name, func(*clusterObjects) bool { return false }).environment = env
	}
	for i := range r.Registrations.Items {
		registration := &r.Registrations.Items[i]
		link(registration.Name, func(c *clusterObjects) bool { return metav1.IsControlledBy(registration, c.environment) }).registration = registration
	}
	for i := range r.Secrets.Items {
		secret := &r.Secrets.Items[i]
		link(secret.Name, func(*clusterObjects) bool { return isRegistered(secret) }).secret = secret
	}
	for i := range r.Published {
		link(r.Published[i].Name, func(*clusterObjects) bool { return true }).published = &r.Published[i]
	}
	return groups
}

func isRegistered(secret *corev1.Secret) bool {
	return metav1.HasAnnotation(secret.ObjectMeta, v1alpha1.AnnotationRegisteredLabels)
}

// labels returns the cluster's labels or, if it is not joined yet, the labels that it will get.
func (objects clusterObjects) labels() map[string]string {
	if objects.secret != nil {
		return objects.secret.Labels
	}
	if objects.published != nil {
		return objects.published.Labels
	}
	labels := map[string]string{}
	if objects.registration != nil {
		wanted := objects.registration.Spec.ForProvider
		maps.Copy(labels, wanted.Labels)
		if wanted.ClusterSet != "" {
			labels[v1alpha1.LabelClusterSet] = wanted.ClusterSet
		}
	}
	return labels
}

// describe summarizes the cluster. The registration overrides the Secret, and the environment overrides both.
func (objects clusterObjects) describe() Cluster {
	c := Cluster{Name: objects.name, AddOns: []AddOn{}}
	if objects.published != nil {
		c.Stage = stageJoined
	}
	if objects.secret != nil {
		c.takeSecret(objects.secret)
	}
	if objects.registration != nil {
		c.takeRegistration(objects.registration)
	}
	if env := objects.environment; env != nil {
		c.Origin, c.Stage, c.Failed, c.Message = FromVCluster, cmp.Or(env.Status.Stage, stageComposing), env.Status.Failed, env.Status.Message
		if env.DeletionTimestamp != nil {
			c.Stage = stageDeleting
		}
	}
	return c
}

func (c *Cluster) takeSecret(secret *corev1.Secret) {
	c.Origin, c.Stage = FromVela, stageJoined
	if isRegistered(secret) {
		c.Origin = FromKubeconfig
	}
	c.Endpoint, c.CredentialsExpireAt = EndpointAndExpiry(secret)
}

// EndpointAndExpiry returns what may be shown of a cluster's Secret. expiry is nil if it is not known.
func EndpointAndExpiry(secret *corev1.Secret) (endpoint string, expiry *metav1.Time) {
	return string(secret.Data["endpoint"]), kubeconfig.Expiry(secret.Data[corev1.TLSCertKey], string(secret.Data[corev1.ServiceAccountTokenKey]))
}

func (c *Cluster) takeRegistration(r *v1alpha1.ClusterRegistration) {
	at := r.Status.AtProvider
	c.Origin, c.Stage, c.Failed, c.Message = FromKubeconfig, string(cmp.Or(at.Stage, v1alpha1.StageCredentials)), at.Failed, at.Message
	if r.IsVCluster() {
		c.Origin = FromVCluster
	}
	if phase := r.SleepState().Phase; phase.Dormant() {
		c.Stage = string(phase)
	}
	if r.DeletionTimestamp != nil {
		c.Stage = stageDeleting
	}
	c.Endpoint, c.CredentialsExpireAt = cmp.Or(at.Endpoint, c.Endpoint), cmp.Or(at.CredentialsExpireAt, c.CredentialsExpireAt)
	for _, check := range r.Spec.ForProvider.Checks {
		c.AddOns = append(c.AddOns, AddOn{Name: check.Name, Serving: slices.Contains(at.PassedChecks, check.Name)})
	}
}
