package rollout

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// gapPerCluster is several times what a reconcile spends on each cluster.
const gapPerCluster = 3 * time.Millisecond

// stockInterval is how often KubeVela looks at any other Application.
const stockInterval = 5 * time.Minute

// stretched returns the interval between looks at the children for some number
// of clusters. Looking at a thousand every minute would leave KubeVela time for
// nothing else. It moves in steps, since a new one is a write to every child.
func stretched(interval time.Duration, clusters int) time.Duration {
	return max(interval, min(stockInterval, time.Duration(clusters/100)*time.Minute))
}

// A pacer spaces out the reconciles of large rollouts. Each one looks at every
// cluster, so one for each change of each child would take quadratic time.
type pacer struct {
	// notBefore has, by parent, when it may next be reconciled.
	notBefore sync.Map
}

// reconciled notes that a parent with some number of children has just been looked at.
func (p *pacer) reconciled(parent types.NamespacedName, children int, now time.Time) {
	if children == 0 {
		p.notBefore.Delete(parent)
		return
	}
	p.notBefore.Store(parent, now.Add(time.Duration(children)*gapPerCluster))
}

// wait returns how long it is until a parent may be reconciled again.
func (p *pacer) wait(parent types.NamespacedName, now time.Time) time.Duration {
	stored, _ := p.notBefore.Load(parent)
	at, _ := stored.(time.Time)
	return max(0, at.Sub(now))
}
