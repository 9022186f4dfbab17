package rollout

import (
	"context"
	"errors"
	"fmt"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
)

// revisionCRDs reads the CRDs that one revision's overrides depend on. It pins them in the ledger, so that
// the revision gives the same objects even if a CRD changes later. Only its tasks run concurrently.
type revisionCRDs struct {
	revisionReader

	// pinned is what the ledger has. It is nil, and nothing is read, until a plan first asks for a CRD.
	pinned *ledger.CRDs
	// parsed caches the parsed CRDs, by digest.
	parsed map[string]*schemas.CRD
	// reads has the reads in progress, with the same keys as pinned.Digests.
	reads map[string]*task[*schemas.Definition]
	// recovered is true if a CRD was read after an earlier attempt had failed the plan.
	recovered bool
}

// Expect implements schemas.Source.
func (*revisionCRDs) Expect([]string) {}

// ForChecks implements schemas.Source. It returns nil, because each cluster checks its custom resources in
// the preflight. That uses the CRDs which the cluster has when the step begins, and an earlier step may
// change them.
func (*revisionCRDs) ForChecks(context.Context, string, schema.GroupKind) *schemas.CRD { return nil }

// ForOverrides implements schemas.Source. It never waits for a cluster.
func (c *revisionCRDs) ForOverrides(ctx context.Context, cluster string, kind schema.GroupVersionKind) (*schemas.CRD, error) {
	if c.pinned == nil {
		pinned, err := c.state.ledger.CRDs(ctx, c.id)
		if err != nil {
			return nil, c.pendingOnError(err)
		}
		c.pinned, c.parsed, c.reads = &pinned, map[string]*schemas.CRD{}, map[string]*task[*schemas.Definition]{}
	}
	key := fmt.Sprintf("%s/%s/%s", cluster, kind.GroupKind(), kind.Version)
	if digest, has := c.pinned.Digests[key]; has {
		if digest != "" && c.parsed[digest] == nil {
			c.parsed[digest] = schemas.New(c.pinned.Definitions[digest])
		}
		return c.parsed[digest], nil
	}
	message := fmt.Sprintf("reading the CRD of %s on cluster %s", kind.GroupKind(), cluster)
	if c.reads[key] == nil {
		c.reads[key] = c.startRead(ctx, cluster, kind, message)
	}
	if _, err := c.reads[key].result(); err != nil {
		return nil, err
	}
	return nil, helmchart.Pending(message) // The next reconcile pins it.
}

func (c *revisionCRDs) startRead(ctx context.Context, cluster string, kind schema.GroupVersionKind, message string) *task[*schemas.Definition] {
	return startTask(ctx, taskSpec[*schemas.Definition]{
		message: message, changed: c.requestPlan,
		ready: c.whenReachable(cluster),
		try: func(ctx context.Context, as access) (*schemas.Definition, error) {
			if as.denied != nil {
				return nil, fmt.Errorf("%w: %w", errNotAllowed, as.denied)
			}
			if err := c.state.clusterReads.Acquire(ctx, 1); err != nil {
				return nil, err
			}
			defer c.state.clusterReads.Release(1)
			server, err := schemas.Connect(c.gateway.ConfigAs(cluster, as.Identity))
			if err != nil {
				return nil, err
			}
			definition, err := server.Read(ctx, kind)
			if err != nil && isTemporary(err) {
				c.prober.Probe(cluster)
			}
			return definition, err
		},
		isTemporary: isTemporary,
	})
}

// isTemporary reports whether an error from reading a CRD may go away by itself.
func isTemporary(err error) bool {
	return !apierrors.IsForbidden(err) && !errors.Is(err, errNotAllowed) && !errors.Is(err, schemas.ErrNotServed)
}

// advance pins the CRDs that have been read. It reports whether the revision must be planned again.
func (c *revisionCRDs) advance(ctx context.Context) (bool, error) {
	if changed := c.needsPlan.Swap(false); !changed || c.pinned == nil {
		return changed, nil
	}
	next, done := ledger.CRDs{Digests: maps.Clone(c.pinned.Digests), Definitions: maps.Clone(c.pinned.Definitions)}, []string{}
	for key, read := range c.reads {
		definition, err := read.result()
		if err != nil {
			continue
		}
		next.Digests[key], done = "", append(done, key)
		if definition != nil {
			digest := definition.Digest()
			next.Digests[key], next.Definitions[digest] = digest, *definition
		}
	}
	if len(done) == 0 {
		return true, nil
	}
	if err := c.state.ledger.SaveCRDs(ctx, c.id, next); err != nil {
		c.needsPlan.Store(true)
		return false, err
	}
	for _, key := range done {
		c.recovered = c.recovered || c.reads[key].failed()
		delete(c.reads, key)
	}
	c.pinned = &next
	return true, nil
}

// forgetFailures discards the failing reads so that they start again. The plan then waits for them, and is no
// longer invalid.
func (c *revisionCRDs) forgetFailures() {
	if stopFailing(c.reads) {
		c.needsPlan.Store(true)
	}
}

func (c *revisionCRDs) stop() {
	for _, read := range c.reads {
		read.stop()
	}
}
