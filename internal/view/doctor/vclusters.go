package doctor

import (
	"context"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/vcluster/diagnosis"
	"github.com/flotilla-oam/flotilla/internal/vcluster/netprobe"
)

// vclusterFacts describe what vClusters need from the hub, and the vClusters that it has.
type vclusterFacts struct {
	storage   storageFacts
	nodes     nodeFacts
	network   networkFacts
	isolation isolationFacts

	environments fact[[]v1alpha1.VClusterEnvironment]
	lookups      map[string]error
}

func (h hub) readVClusters(ctx context.Context, configMap fact[corev1.ConfigMap], p parameters) *vclusterFacts {
	f := &vclusterFacts{}
	var all sync.WaitGroup
	all.Go(func() { f.storage = h.readStorage(ctx) })
	all.Go(func() { f.nodes = h.readNodes(ctx, p) })
	all.Go(func() { f.network = h.readNetwork(ctx, configMap) })
	all.Go(func() { f.isolation = h.readIsolation(ctx) })
	f.environments = list[v1alpha1.VClusterEnvironment](ctx, h, ref{v1alpha1.GroupVersion.String(), v1alpha1.KindVClusterEnvironment, "", ""}, "")
	f.lookups = lookUpDomains(ctx, f.environments.value)
	all.Wait()
	return f
}

func environmentsFailure(f fact[[]v1alpha1.VClusterEnvironment]) Finding {
	if f.notFound() {
		return newFinding(Unchecked, "the hub does not serve VClusterEnvironments").withFix("fix the XRD first")
	}
	return readFailure(f.err, "list VClusterEnvironments")
}

// checkNetwork returns the findings about DNS and about NetworkPolicies, which both come from the probe's report.
func (f Facts) checkNetwork() (dns, policies Finding) {
	v := f.vclusters
	report, unchecked := v.network.current(checkLeader(f.lease, f.now), f.now)
	if unchecked != nil {
		return *unchecked, *unchecked
	}
	isolated, unapplied, _ := v.isolation.classify(v.environments.value)
	return checkDNS(report, v.nodes.nodes), checkPolicies(report, append(isolated, unapplied...))
}

var blockedFixes = map[diagnosis.Reason]string{
	diagnosis.Refused:       "raise the quota or change the rule that refuses the pod, or change the pod through the vCluster's values",
	diagnosis.ClaimUnbound:  "give the hub a StorageClass that provides the volume; see the check storage",
	diagnosis.Unschedulable: "give the hub a node that fits the pod; see the check nodes",
	diagnosis.ImageMissing:  "put the image where nodes can pull it, and check the addon's parameters imageMirror and pullSecret",
	diagnosis.DNSBlocked:    netprobe.FixDNS,
}

// checkBlocked reports the vClusters whose pods the controller has found unable to run, with one finding
// for each reason.
func checkBlocked(registrations fact[[]v1alpha1.ClusterRegistration]) (findings []Finding) {
	if registrations.err != nil {
		return []Finding{checkJoins(registrations)}
	}
	clusters, first := map[diagnosis.Reason][]string{}, map[diagnosis.Reason]string{}
	for _, r := range registrations.value {
		if c := r.GetCondition(v1alpha1.ConditionPodsBlocked); c.Status == corev1.ConditionTrue {
			reason := diagnosis.Reason(c.Reason)
			if clusters[reason] = append(clusters[reason], r.Name); first[reason] == "" {
				first[reason] = c.Message
			}
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(clusters)) {
		names := clusters[reason]
		f := newFinding(Fault, "%s: %s", names[0], first[reason]).forClusters(names)
		if len(names) > 1 {
			f.Message += "; the same for " + input.AbbreviateList(names[1:])
		}
		if f.Fix = blockedFixes[reason]; f.Fix == "" {
			f = f.withFix("see kubectl describe pods -n %s", v1alpha1.HostNamespace(names[0]))
		}
		findings = append(findings, f)
	}
	if len(findings) == 0 {
		return []Finding{newFinding(OK, "no vCluster is waiting for a pod that cannot run")}
	}
	return findings
}
