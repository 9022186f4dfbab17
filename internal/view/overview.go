package view

import (
	"slices"
	"sync"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// Records are the hub's objects that an Overview is made from. They include no Secret. Those that the caller may
// not read are empty.
type Records struct {
	Applications  []v1beta1.Application
	Rollouts      []v1alpha1.ClusterSetRollout
	Inventories   []v1alpha1.ClusterInventory
	Registrations []v1alpha1.ClusterRegistration
	Environments  []v1alpha1.VClusterEnvironment
	Sets          []v1alpha1.ClusterSet
	// Published is the controller's copy of the joined clusters.
	Published []fleet.Cluster
	// Unread are the sources of clusters that could not be listed.
	Unread []ClusterSource
}

// An Overview has the pages of the web view at one moment. It computes what they share once, when that is first
// needed. It is safe for concurrent use, as long as nobody changes its records or results.
type Overview struct {
	records  Records
	now      time.Time
	apps     func() []*applicationObjects
	clusters func() []ClusterRow
	fleet    func() Fleet
}

// NewOverview returns the overview of some records. now decides which drift is recent, and which credentials expire soon.
func NewOverview(records Records, now time.Time) *Overview {
	o := &Overview{records: records, now: now}
	o.apps = sync.OnceValue(func() []*applicationObjects {
		return groupByApplication(records.Applications, records.Rollouts, records.Inventories)
	})
	o.clusters, o.fleet = sync.OnceValue(o.listClusters), sync.OnceValue(o.buildFleet)
	return o
}

// Application returns an Application and its rollouts, or nil if there is none.
func (o *Overview) Application(namespace, name string) (*v1beta1.Application, []v1alpha1.ClusterSetRollout) {
	if app := o.find(namespace, name); app != nil {
		return app.Application, app.rollouts
	}
	return nil, nil
}

func (o *Overview) find(namespace, name string) *applicationObjects {
	apps := o.apps()
	if i, found := slices.BinarySearchFunc(apps, name, func(a *applicationObjects, name string) int { return a.compare(namespace, name) }); found {
		return apps[i]
	}
	return nil
}
