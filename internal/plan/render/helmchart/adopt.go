package helmchart

import (
	"context"
	"encoding/json"
	"slices"
)

// Objects that Helm or KubeVela created have generated values that no Memory knows. The first rendering of each object
// adopts them. If a value can be read back, it becomes the value of its call. For any other value, such as a hash, the
// live text is kept: see replacement.

// An adoption holds what a cluster has in the places where a chart's generated values go.
type adoption struct {
	// places are in objects that exist and have not been rendered before. live has the live fields of those places, by
	// id.
	places []place
	live   map[string]field
}

// renderedKey returns the key of the marker which records that an object has been rendered for the cluster.
func renderedKey(ref Reference) string {
	return digest("rendered", ref.groupKind(), ref.Namespace, ref.Name)
}

func (in *install) markRendered(objects []map[string]any) {
	for _, object := range objects {
		in.known[renderedKey(referenceTo(object))] = json.RawMessage("true")
	}
}

// adoptionOf reads the live objects of some places. A preview adopts nothing, because it does not compare generated
// fields.
func (in *install) adoptionOf(ctx context.Context, places []place) (adoption, error) {
	a := adoption{live: map[string]field{}}
	var errs []error
	for _, p := range places {
		if in.Memory == nil || in.remembered[renderedKey(p.object)] != nil {
			continue
		}
		found, err := in.Clusters.Lookup(ctx, in.target.Name, p.object)
		errs = append(errs, err)
		fields := fieldsOf(found.Object)
		if i := slices.IndexFunc(fields, func(f field) bool { return f.name == p.name }); i >= 0 {
			a.places, a.live[p.id()] = append(a.places, p), fields[i]
		}
	}
	return a, firstOf(errs)
}

// candidates returns, by call, the live texts that may contain the call's value.
func (a adoption) candidates(calls []Call, all []place) map[string]Candidates {
	candidates := map[string]Candidates{}
	for _, call := range calls {
		if recognizers[call.Function] == nil {
			continue
		}
		candidate := Candidates{Hidden: !slices.ContainsFunc(all, func(p place) bool { return p.call == call.ID && p.verbatim })}
		for _, p := range a.places {
			if p.call == call.ID {
				candidate.Texts = append(candidate.Texts, a.live[p.id()].layers()...)
			}
		}
		if len(candidate.Texts) > 0 {
			candidates[call.ID] = candidate
		}
	}
	return candidates
}

// unrecoverable returns the calls whose values the cluster has only in a form that they cannot be read back from.
func (a adoption) unrecoverable(calls []Call, candidates map[string]Candidates) (ids []string) {
	for _, call := range calls {
		// If a live certificate or hash is readable and was not adopted, it was made for other arguments.
		rejected := slices.ContainsFunc(candidates[call.ID].Texts, isReadable) || len(candidates[call.ID].Texts) > 0 && !candidates[call.ID].Hidden
		if call.Fresh && !rejected && slices.ContainsFunc(a.places, func(p place) bool { return p.call == call.ID }) {
			ids = append(ids, call.ID)
		}
	}
	return ids
}
