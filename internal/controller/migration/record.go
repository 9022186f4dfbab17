package migration

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// ledgerKey is the key under which 0.3.0 stored its record in the ledger Secret.
const ledgerKey = "v1.json.gz"

// ReadLedger converts the data of a ledger Secret that 0.3.0 wrote. It also returns, by ID, the
// revisions that a rollback can go to, which 0.3.0 stored inside the record.
func ReadLedger(data map[string][]byte) (rollout.Record, map[string]*v1beta1.ApplicationRevision, error) {
	var record rollout.Record
	if data[ledgerKey] == nil {
		return record, nil, errors.New("it is in a format that this release does not know; enable the release that wrote it, or a later one")
	}
	var inline struct {
		Kept []struct {
			ID     string
			Packed []byte
		}
	}
	if err := errors.Join(unpack(data[ledgerKey], &record), unpack(data[ledgerKey], &inline)); err != nil {
		return record, nil, err
	}
	revisions := map[string]*v1beta1.ApplicationRevision{}
	for _, kept := range inline.Kept {
		revisions[kept.ID] = &v1beta1.ApplicationRevision{}
		if err := unpack(kept.Packed, revisions[kept.ID]); err != nil {
			return record, nil, fmt.Errorf("cannot read the stored revision %s: %w", kept.ID, err)
		}
	}
	for _, step := range record.Run.Steps {
		forgetContent(step.Turns)
	}
	forgetContent(record.Run.LastGood)
	return record, revisions, nil
}

// forgetContent clears the content digest of each turn, so that the turn counts for whatever is planned now. The
// old digests describe a child's components and match no plan, so every turn would be discarded.
func forgetContent(turns map[string]rollout.Turn) {
	for cluster, turn := range turns {
		turn.Content = ""
		turns[cluster] = turn
	}
}

// keepDeliveredTurns leaves a cluster unchanged if this release plans it differently from 0.3.0, or
// may do so once its plan is ready. The rollout does not repeat a turn whose content has changed while
// its inputs have not, so the new plan takes effect with the next revision.
func keepDeliveredTurns(in rollout.Input, cluster string, inventory v1alpha1.ClusterInventorySpec) {
	if in.Latest == nil {
		return
	}
	differs := func(planned v1alpha1.InventoryComponent) bool {
		return slices.ContainsFunc(inventory.Components, func(recorded v1alpha1.InventoryComponent) bool {
			return recorded.ID() == planned.ID() && recorded.Digest != planned.Digest
		})
	}
	isMissing := func(planned v1alpha1.InventoryComponent) bool {
		return !slices.ContainsFunc(inventory.Components, func(recorded v1alpha1.InventoryComponent) bool {
			return recorded.ID() == planned.ID() && recorded.Revision == in.Latest.Name
		})
	}
	// A chart's plan depends on what it reads from the cluster.
	hasChart := slices.ContainsFunc(inventory.Components, func(recorded v1alpha1.InventoryComponent) bool { return recorded.Type == helm.ComponentType })
	for _, step := range in.Latest.Steps {
		turns, p := in.Record.Run.Steps[step.Name].Turns, step.Placements[cluster]
		unknown := p.Waiting != "" || len(p.Problems) > 0 || hasChart
		turn, changed := turns[cluster], slices.ContainsFunc(p.Components, differs)
		// A running or failed turn may already have deployed the revision.
		arrived := turn.Phase != "" && !slices.ContainsFunc(p.Components, isMissing)
		if turn.Content == "" && (turn.Phase == rollout.TurnPassed && (unknown || changed) || arrived && changed) {
			turn.Content, turn.Inputs = "as 0.3.0 planned it", p.Inputs
			turns[cluster] = turn
		}
	}
}

func unpack(packed []byte, into any) error {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	return json.NewDecoder(r).Decode(into)
}
