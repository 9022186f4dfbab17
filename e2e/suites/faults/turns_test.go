package faults

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// An instant is a resourceVersion. The API servers of a hub-only lab share one etcd, so resourceVersions order the
// writes to the hub and to the members, regardless of when watches report them.
type instant int64

func instantOf(object metav1.Object) instant {
	version, _ := strconv.ParseInt(object.GetResourceVersion(), 10, 64) // It is etcd's revision.
	return instant(version)
}

// A turnLog has the turns of an update. A turn begins when the cluster's inventory gets new content, and lasts until
// the last write to the cluster's objects. So the log does not rely on the controller's own reports of what a cluster
// has.
type turnLog struct {
	// since is the last write of the old revision.
	since instant
	// The rest are by cluster.
	changedAt      map[string]time.Time
	begun, written map[string][]instant
}

func newTurnLog(inventories map[string]v1alpha1.ClusterInventory) *turnLog {
	l := &turnLog{changedAt: map[string]time.Time{}, begun: map[string][]instant{}, written: map[string][]instant{}}
	for cluster, inventory := range inventories {
		l.since, l.changedAt[cluster] = max(l.since, instantOf(&inventory)), lastChange(&inventory)
	}
	return l
}

func lastChange(inventory *v1alpha1.ClusterInventory) (at time.Time) {
	for _, c := range inventory.Spec.Components {
		if c.ChangedAt != nil && c.ChangedAt.After(at) {
			at = c.ChangedAt.Time
		}
	}
	return at
}

func (l *turnLog) isNew(object metav1.Object) bool { return instantOf(object) > l.since }

func (l *turnLog) addInventory(inventory *v1alpha1.ClusterInventory) {
	if cluster, at := inventory.Spec.Cluster, lastChange(inventory); at.After(l.changedAt[cluster]) {
		l.changedAt[cluster], l.begun[cluster] = at, append(l.begun[cluster], instantOf(inventory))
	}
}

func (l *turnLog) addObject(object *corev1.ConfigMap) {
	if _, cluster, _ := strings.Cut(object.Name, "-"); l.isNew(object) {
		l.written[cluster] = append(l.written[cluster], instantOf(object))
	}
}

type turn struct{ begun, ended instant }

// turns returns an error unless each turn has written to its cluster, and no write has come before the first turn. A
// watch that lags can cause that error briefly.
func (l *turnLog) turns() ([]turn, error) {
	for cluster, written := range l.written {
		if begun := l.begun[cluster]; len(begun) == 0 || written[0] < begun[0] {
			return nil, fmt.Errorf("%s was changed before its inventory said so", cluster)
		}
	}
	var turns []turn
	for cluster, begun := range l.begun {
		for i, next := range append(slices.Clone(begun[1:]), math.MaxInt64) {
			before, _ := slices.BinarySearch(l.written[cluster], next)
			if before == 0 || l.written[cluster][before-1] < begun[i] {
				return nil, fmt.Errorf("turn %d of %s has written nothing", i+1, cluster)
			}
			turns = append(turns, turn{begun[i], l.written[cluster][before-1]})
		}
	}
	return turns, nil
}

// mostAtOnce returns how many of some turns were under way at the busiest instant.
func mostAtOnce(turns []turn) (most int) {
	for _, t := range turns {
		underWay := 0
		for _, other := range turns {
			if other.begun <= t.begun && t.begun < other.ended {
				underWay++
			}
		}
		most = max(most, underWay)
	}
	return most
}
