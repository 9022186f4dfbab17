package doctor

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/internal/vcluster/netprobe"
)

var probePolicyRef = ref{"networking.k8s.io/v1", "NetworkPolicy", systemNamespace, netprobe.Name}

// networkFacts are the results of the controller's calls to the probe pods, and the facts that show
// whether those results are still valid.
type networkFacts struct {
	report fact[netprobe.Report]
	pods   fact[[]corev1.Pod]
	policy fact[object]
}

func (h hub) readNetwork(ctx context.Context, configMap fact[corev1.ConfigMap]) networkFacts {
	return networkFacts{
		report: fact[netprobe.Report]{netprobe.ReportIn(&configMap.value), configMap.err},
		pods:   list[corev1.Pod](ctx, h, ref{"v1", "Pod", systemNamespace, ""}, netprobe.LabelName+"="+netprobe.Name),
		policy: get[object](ctx, h, probePolicyRef),
	}
}

// current returns the results that are still valid or, if there are none, a finding that explains why.
func (f networkFacts) current(leader Finding, now time.Time) (netprobe.Report, *Finding) {
	ready := slices.DeleteFunc(slices.Clone(f.pods.value), func(pod corev1.Pod) bool { return !netprobe.IsTarget(pod, now) })
	report := slices.DeleteFunc(slices.Clone(f.report.value), func(r netprobe.Result) bool {
		return !slices.ContainsFunc(ready, func(pod corev1.Pod) bool { return pod.Name == r.Pod })
	})
	switch {
	case f.report.err != nil:
		return nil, new(configMapFailure(f.report))
	case f.pods.err != nil:
		return nil, new(readFailure(f.pods.err, "list Pods in "+systemNamespace))
	case f.policy.notFound():
		return nil, new(newFinding(Unchecked, "not checked, because the %s is missing", probePolicyRef).withFix(fixReinstall))
	case f.policy.err != nil:
		return nil, new(readFailure(f.policy.err, "get the "+probePolicyRef.String()))
	case leader.State != OK:
		return nil, new(newFinding(Unchecked, "not checked, because no controller is known to be the leader, and only the leader probes the network").withFix("see the check leader"))
	case len(ready) == 0:
		return nil, new(newFinding(Unchecked, "not checked, because no pod of %s is ready", netprobe.Name).
			withFix("see why with kubectl describe pods -n %s -l %s=%s; if there is none, %s", systemNamespace, netprobe.LabelName, netprobe.Name, fixReinstall))
	case len(report) == 0:
		return nil, new(newFinding(Unchecked, "not checked yet, because the pods of %s are new", netprobe.Name).withFix("run flotilla doctor again in half a minute"))
	case report.EgressBlocked():
		return nil, new(newFinding(Unchecked, "not checked, because the controller reaches no port of %s, even on its own node", netprobe.Name).
			withFix("if a NetworkPolicy limits the controller's egress, allow it UDP and TCP on ports %d to %d within %s", netprobe.DNSPort, netprobe.DeniedPort, systemNamespace))
	}
	return report, nil
}

func checkDNS(report netprobe.Report, nodes fact[[]corev1.Node]) Finding {
	if result, blocked := report.BlockedDNS(); blocked {
		return newFinding(Fault, "%s", result.DescribeDNS()).withFix("%s", netprobe.FixDNS)
	}
	if i := slices.IndexFunc(report, netprobe.Result.CrossesNodes); i >= 0 {
		return newFinding(OK, "port %d passes from the node %s to %s, over UDP and TCP", netprobe.DNSPort, report[i].From, report[i].To)
	}
	if len(nodes.value) == 1 {
		return newFinding(Unchecked, "port %d was not checked between nodes, because the hub has one node", netprobe.DNSPort).withFix("run flotilla doctor again when it has more")
	}
	return newFinding(Unchecked, "port %d was not checked between nodes, because the leader and the pods of %s are all on %s", netprobe.DNSPort, netprobe.Name, report[0].To).
		withFix("spread them with kubectl rollout restart -n %s deployment/%s", systemNamespace, netprobe.Name)
}

// checkPolicies checks that the hub enforces NetworkPolicies. If it does not, that is a fault only if a
// vCluster relies on them.
func checkPolicies(report netprobe.Report, isolated []string) Finding {
	const fix = "turn NetworkPolicy on in the hub's network plugin, or install one that enforces it; docs/reference/platforms.md says how"
	if i := slices.IndexFunc(report, func(r netprobe.Result) bool { return r.Denied }); i >= 0 {
		const seen = "the hub's network enforces no NetworkPolicy: a port that one closes answered on the node %s, so "
		if len(isolated) == 0 {
			return newFinding(Warning, seen+"no vCluster would be isolated", report[i].To).withFix(fix)
		}
		return newFinding(Fault, seen+"these vClusters are not isolated", report[i].To).withFix(fix).listingClusters(isolated)
	}
	if slices.ContainsFunc(report, func(r netprobe.Result) bool { return r.Allowed }) {
		return newFinding(OK, "the hub's network enforces NetworkPolicies")
	}
	return newFinding(Unchecked, "not checked, because a port that the probe's NetworkPolicy allows does not answer either").
		withFix("allow TCP on ports %d and %d between all nodes", netprobe.AllowedPort, netprobe.DeniedPort)
}
