package helmchart

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/util/cert"
)

// maxTraced limits how many calls are traced, because each costs one run of the chart. Further calls are identified by
// their line in the chart.
const maxTraced = 16

// generate runs a job again, with real values for the calls that got placeholders in the probe. It leaves those values
// in the job.
func (in *install) generate(ctx context.Context, job *Job, probe *Output, sees func(Found) bool) (*Output, error) {
	if in.Clusters == nil {
		return probe, nil
	}
	if err := in.recall(ctx); err != nil {
		return nil, err
	}
	places, err := in.trace(*job, probe)
	if err != nil {
		return nil, err
	}
	for _, p := range places {
		in.generating = append(in.generating, p.object.String())
	}
	keys := keysOf(places)
	live, err := in.adoptionOf(ctx, places)
	if err := firstOf([]error{err, in.keepExistingValues(ctx, probe.Calls, places, keys)}); err != nil {
		return nil, err
	}
	candidates := live.candidates(probe.Calls, places)
	job.Generation = Generation{Keys: keys, Known: in.known, Candidates: candidates, Real: in.Memory != nil}
	out, err := in.runWithLookups(ctx, job, sees)
	if err == nil && in.needsLostKey(out) {
		maps.DeleteFunc(in.known, func(_ string, value json.RawMessage) bool { return hasLostKey(value) })
		job.Generation.Candidates = maps.Clone(candidates)
		for _, call := range probe.Calls {
			if strings.HasPrefix(call.Function, "gen") {
				delete(job.Generation.Candidates, call.ID)
			}
		}
		out, err = in.runWithLookups(ctx, job, sees)
	}
	if err != nil || out.Error != "" || in.Memory == nil {
		return out, err
	}
	maps.Copy(in.known, out.Generated)
	in.markRendered(out.Objects)
	return out, in.keepTexts(*job, out.Objects, live, live.unrecoverable(out.Calls, candidates))
}

// recall loads the cluster's generated values from the Memory, once.
func (in *install) recall(ctx context.Context) error {
	if in.known != nil {
		return nil
	}
	in.known = Generated{}
	if in.Memory == nil {
		return nil
	}
	recalled, err := in.Memory.Recall(ctx, in.target.Name)
	maps.Copy(in.known, recalled)
	maps.DeleteFunc(in.known, func(_ string, value json.RawMessage) bool { return isExpiredCertificate(value) })
	in.remembered = maps.Clone(in.known)
	return err
}

// keepExistingValues adopts the plain values that the cluster has and that are not known yet.
func (in *install) keepExistingValues(ctx context.Context, calls []Call, places []place, keys map[string][]string) error {
	var errs []error
	for _, call := range calls {
		isKnown := slices.ContainsFunc(keys[call.ID], func(key string) bool { return in.known[key] != nil })
		if !isKnown && slices.Contains(plainFunctions, call.Function) {
			value, err := in.existingValue(ctx, call, places)
			if errs = append(errs, err); value != "" {
				in.known[keys[call.ID][0]], _ = json.Marshal(value)
			}
		}
	}
	return firstOf(errs)
}

func hasLostKey(value json.RawMessage) bool { return certificateIn(value).Key == lostKey }

// needsLostKey reports whether a run needs the key of a certificate that was adopted without its key. Either the run
// failed, and may have tried to sign with it, or it put the key in an object. The certificate must then be generated
// again, together with everything that it signed.
func (in *install) needsLostKey(out *Output) bool {
	if !slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(in.known)), slices.Collect(maps.Values(out.Generated))), hasLostKey) {
		return false
	}
	return out.Error != "" || len(findPlaceholders(out.Objects, []Call{{Placeholders: []string{lostKey, base64.StdEncoding.EncodeToString([]byte(lostKey))}}})) > 0
}

// isExpiredCertificate reports whether a value is an expired certificate, the only kind of value that is not kept.
func isExpiredCertificate(value json.RawMessage) bool {
	parsed, err := cert.ParseCertsPEM([]byte(certificateIn(value).Cert))
	return err == nil && time.Now().After(parsed[0].NotAfter)
}

// trace returns the places where the values of a job's calls go. If a call's placeholder appears in no object, the
// chart runs again with another placeholder, and the fields that change are the call's places.
func (in *install) trace(job Job, probe *Output) ([]place, error) {
	places, traced := findPlaceholders(probe.Objects, probe.Calls), 0
	for _, call := range probe.Calls {
		if traced == maxTraced || slices.ContainsFunc(places, func(p place) bool { return p.call == call.ID }) {
			continue
		}
		traced++
		job.Generation.Vary = []string{call.ID}
		varied, err := in.run(job)
		if err != nil {
			return nil, err
		}
		for _, c := range changes(probe.Objects, varied.Objects) {
			places = append(places, placeOf(call.ID, c))
		}
	}
	return places, nil
}

// existingValue returns what the cluster has in the place of a value that the Memory does not know, for example because
// Helm or KubeVela installed the chart. It returns "" if the cluster has nothing there.
func (in *install) existingValue(ctx context.Context, call Call, places []place) (string, error) {
	for _, p := range places {
		if p.call != call.ID || !p.verbatim {
			continue
		}
		found, err := in.Clusters.Lookup(ctx, in.target.Name, p.object)
		if err != nil {
			return "", err
		}
		if value := p.valueIn(found.Object); value != "" {
			return value, nil
		}
	}
	return "", nil
}

// markPlaceholders records which fields of a job's objects depend on placeholders.
func (in *install) markPlaceholders(job Job, out *Output, objects []Object) error {
	if job.Generation.Real || len(out.Calls) == 0 {
		return nil
	}
	for _, call := range out.Calls {
		job.Generation.Vary = append(job.Generation.Vary, call.ID)
	}
	varied, err := in.run(job)
	if err != nil {
		return err
	}
	for _, c := range changes(out.Objects, varied.Objects) {
		objects[c.index].Generated = append(objects[c.index].Generated, c.path.String())
	}
	return nil
}
