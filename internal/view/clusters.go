// Package roster describes the hub's clusters, however each was joined.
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

// An Origin is the way that a cluster came to the hub.
type Origin string

// The origins.
const (
	FromVCluster   Origin = "vcluster"
	FromKubeconfig Origin = "kubeconfig"
	FromVela       Origin = "vela"
	// FromTemplate stands until a template's objects have made one of the others.
	FromTemplate Origin = "template"
)

const (
	stageComposing = "Composing"
	stageJoined    = string(v1alpha1.StageJoined)
	stageDeleting  = "Deleting"
)

// A ClusterList lists clusters by name.
type ClusterList struct {
	Clusters []Cluster       `json:"clusters"`
	Unread   []ClusterSource `json:"unread,omitempty"`
}

// A Cluster is joined, or on its way in or out.
type Cluster struct {
	Name                string       `json:"name"`
	Origin              Origin       `json:"origin"`
	Sets                []string     `json:"sets"`
	Stage               string       `json:"stage"`
	Failed              bool         `json:"failed,omitempty"`
	Message             string       `json:"message,omitempty"`
	Endpoint            string       `json:"endpoint,omitempty"`
	AddOns              []AddOn      `json:"addons"`
	CredentialsExpireAt *metav1.Time `json:"credentialsExpireAt,omitempty"`
	UsedBy              []string     `json:"usedBy"`
	Template            *Template    `json:"template,omitempty"`
}

// A Template is what a cluster is made from.
type Template struct {
	URL    string `json:"url"`
	Commit string `json:"commit"`
	// Behind counts the later commits that change it, if they could be read.
	Behind *int `json:"behind,omitempty"`
}

// SetTemplate also lists a cluster that has nothing on the hub yet but its Application.
func (r *ClusterList) SetTemplate(name string, t Template) {
	i, listed := slices.BinarySearchFunc(r.Clusters, name, func(c Cluster, name string) int { return cmp.Compare(c.Name, name) })
	if !listed {
		r.Clusters = slices.Insert(r.Clusters, i, Cluster{Name: name, Origin: FromTemplate, Stage: "NotJoined", Sets: []string{}, AddOns: []AddOn{}, UsedBy: []string{}})
	}
	r.Clusters[i].Template = &t
}

// An AddOn serves while its check passes.
type AddOn struct {
	Name    string `json:"name"`
	Serving bool   `json:"serving"`
}

// A chain is the objects that stand for one cluster, each made by the one before. Any may be nil.
type chain struct {
	name         string
	environment  *v1alpha1.VClusterEnvironment
	registration *v1alpha1.ClusterRegistration
	secret       *corev1.Secret
	// refused is true if another cluster has the name.
	refused bool
}

// Roster puts the records together. A name appears twice if a cluster was refused it because another has it.
func (r *ClusterRecords) Roster() ClusterList {
	users := r.Usage.ByCluster(true)
	roster := ClusterList{Clusters: []Cluster{}, Unread: r.Unread}
	for _, links := range r.chains() {
		c := links.describe()
		member := fleet.Cluster{Name: c.Name, Labels: links.labels()}
		member, _ = fleet.New([]fleet.Cluster{member}, r.Sets.Items).Get(c.Name)
		c.Sets, c.UsedBy = append([]string{}, member.Sets...), []string{}
		if !links.refused {
			c.UsedBy = append(c.UsedBy, users[c.Name]...)
		}
		roster.Clusters = append(roster.Clusters, c)
	}
	slices.SortStableFunc(roster.Clusters, func(a, b Cluster) int { return cmp.Compare(a.Name, b.Name) })
	return roster
}

func (r *ClusterRecords) chains() []*chain {
	var chains []*chain
	latest := map[string]*chain{}
	// link returns the chain that an object continues, or else starts one.
	link := func(name string, continues func(*chain) bool) *chain {
		earlier := latest[name]
		if earlier != nil && continues(earlier) {
			return earlier
		} else if earlier != nil {
			earlier.refused = true
		}
		latest[name] = &chain{name: name}
		chains = append(chains, latest[name])
		return latest[name]
	}
	for i := range r.Environments.Items {
		env := &r.Environments.Items[i]
		link(env.Name, func(*chain) bool { return false }).environment = env
	}
	for i := range r.Registrations.Items {
		registration := &r.Registrations.Items[i]
		link(registration.Name, func(c *chain) bool { return metav1.IsControlledBy(registration, c.environment) }).registration = registration
	}
	for i := range r.Secrets.Items {
		secret := &r.Secrets.Items[i]
		link(secret.Name, func(*chain) bool { return isRegistered(secret) }).secret = secret
	}
	return chains
}

func isRegistered(secret *corev1.Secret) bool {
	return metav1.HasAnnotation(secret.ObjectMeta, v1alpha1.AnnotationRegisteredLabels)
}

// labels are those that the cluster has or, until it is joined, will have.
func (links chain) labels() map[string]string {
	if links.secret != nil {
		return links.secret.Labels
	}
	labels := map[string]string{}
	if links.registration != nil {
		wanted := links.registration.Spec.ForProvider
		maps.Copy(labels, wanted.Labels)
		if wanted.ClusterSet != "" {
			labels[v1alpha1.LabelClusterSet] = wanted.ClusterSet
		}
	}
	return labels
}

// describe lets each object correct what the one that it made has said.
func (links chain) describe() Cluster {
	c := Cluster{Name: links.name, AddOns: []AddOn{}}
	if links.secret != nil {
		c.takeSecret(links.secret)
	}
	if links.registration != nil {
		c.takeRegistration(links.registration)
	}
	if env := links.environment; env != nil {
		c.Origin, c.Stage, c.Failed, c.Message = FromVCluster, cmp.Or(env.Status.Stage, stageComposing), env.Status.Failed, env.Status.Message
		if env.DeletionTimestamp != nil {
			c.Stage = stageDeleting
		}
	}
	return c
}

func (c *Cluster) takeSecret(secret *corev1.Secret) {
	c.Origin, c.Stage, c.Endpoint = FromVela, stageJoined, string(secret.Data["endpoint"])
	if isRegistered(secret) {
		c.Origin = FromKubeconfig
	}
	c.CredentialsExpireAt = kubeconfig.Expiry(secret.Data[corev1.TLSCertKey], string(secret.Data[corev1.ServiceAccountTokenKey]))
}

func (c *Cluster) takeRegistration(r *v1alpha1.ClusterRegistration) {
	at := r.Status.AtProvider
	c.Origin, c.Stage, c.Failed, c.Message = FromKubeconfig, string(cmp.Or(at.Stage, v1alpha1.StageCredentials)), at.Failed, at.Message
	if r.OfVCluster() {
		c.Origin = FromVCluster
	}
	if r.DeletionTimestamp != nil {
		c.Stage = stageDeleting
	}
	c.Endpoint, c.CredentialsExpireAt = cmp.Or(at.Endpoint, c.Endpoint), cmp.Or(at.CredentialsExpireAt, c.CredentialsExpireAt)
	for _, check := range r.Spec.ForProvider.Checks {
		c.AddOns = append(c.AddOns, AddOn{Name: check.Name, Serving: slices.Contains(at.PassedChecks, check.Name)})
	}
}
