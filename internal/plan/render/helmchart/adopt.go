package helmchart

import (
	"context"
	"encoding/json"
	"slices"
)

// Objects that Helm or KubeVela made have values that no Memory knows. The first
// rendering of each object keeps them. A value that can be read back becomes that
// of its call. Of any other, such as a hash, the text is kept: see replacement.

// An adoption has what a cluster holds in the places of a chart's calls.
type adoption struct {
	// places are those in objects that exist and have not been rendered before, and live has their fields, by id.
	places []place
	live   map[string]field
}

// renderedKey is that of the mark which says that an object has been rendered for the cluster.
func renderedKey(ref Reference) string {
	return digest("rendered", ref.groupKind(), ref.Namespace, ref.Name)
}

func (in *install) markRendered(objects []map[string]any) {
	for _, object := range objects {
		in.known[renderedKey(referenceTo(object))] = json.RawMessage("true")
	}
}

// adoptionOf reads the objects of some places. A preview adopts nothing, since it compares no generated field.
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

// offers returns, by call, what the cluster has that may be the call's value.
func (a adoption) offers(calls []Call, all []place) map[string]Offer {
	offers := map[string]Offer{}
	for _, call := range calls {
		if recognizers[call.Function] == nil {
			continue
		}
		offer := Offer{Hidden: !slices.ContainsFunc(all, func(p place) bool { return p.call == call.ID && p.verbatim })}
		for _, p := range a.places {
			if p.call == call.ID {
				offer.Texts = append(offer.Texts, a.live[p.id()].layers()...)
			}
		}
		if len(offer.Texts) > 0 {
			offers[call.ID] = offer
		}
	}
	return offers
}

// unread returns the calls whose values the cluster has in some form that they could not be read back from.
func (a adoption) unread(calls []Call, offers map[string]Offer) (ids []string) {
	for _, call := range calls {
		// A certificate or a hash that is there to be read, and was not taken, is for other arguments.
		rejected := slices.ContainsFunc(offers[call.ID].Texts, isReadable) || len(offers[call.ID].Texts) > 0 && !offers[call.ID].Hidden
		if call.Fresh && !rejected && slices.ContainsFunc(a.places, func(p place) bool { return p.call == call.ID }) {
			ids = append(ids, call.ID)
		}
	}
	return ids
}
