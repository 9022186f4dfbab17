package doctor

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/internal/vcluster/netprobe"
)

var probePolicyRef = ref{"networking.k8s.io/v1", "NetworkPolicy", systemNamespace, netprobe.Name}

// networkFacts are what the controller has found by calling the probe's pods, and what is needed to trust that.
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

// current returns the results that still hold, or else the finding that says why none does.
func (f networkFacts) current(leader Finding, now time.Time) (netprobe.Report, *Finding) {
	ready := slices.DeleteFunc(slices.Clone(f.pods.value), func(pod corev1.Pod) bool { return !netprobe.IsTarget(pod, now) })
	report := slices.DeleteFunc(slices.Clone(f.report.value), func(r netprobe.Result) bool {
		return !slices.ContainsFunc(ready, func(pod corev1.Pod) bool { return pod.Name == r.Pod })
	})
	switch {
	case f.report.err != nil:
		return nil, new(unreadConfigMap(f.report))
	case f.pods.err != nil:
		return nil, new(unread(f.pods.err, "list Pods in "+systemNamespace))
	case f.policy.absent():
		return nil, new(found(Unchecked, "not checked, because the %s is missing", probePolicyRef).curedBy(cureReinstall))
	case f.policy.err != nil:
		return nil, new(unread(f.policy.err, "get the "+probePolicyRef.String()))
	case leader.State != OK:
		return nil, new(found(Unchecked, "not checked, because no controller is seen to lead, and the leader tries the network").curedBy("see the check leader"))
	case len(ready) == 0:
		return nil, new(found(Unchecked, "not checked, because no pod of %s is ready", netprobe.Name).
			curedBy("see why with kubectl describe pods -n %s -l %s=%s; if there is none, %s", systemNamespace, netprobe.LabelName, netprobe.Name, cureReinstall))
	case len(report) == 0:
		return nil, new(found(Unchecked, "not checked yet, because the pods of %s are new", netprobe.Name).curedBy("run flotilla doctor again in half a minute"))
	case report.Silenced():
		return nil, new(found(Unchecked, "not checked, because the controller reaches no port of %s, even on its own node", netprobe.Name).
			curedBy("if a NetworkPolicy limits the controller's egress, allow it UDP and TCP on ports %d to %d within %s", netprobe.DNSPort, netprobe.DeniedPort, systemNamespace))
	}
	return report, nil
}

func judgeDNS(report netprobe.Report, nodes fact[[]corev1.Node]) Finding {
	if result, blocked := report.BlockedDNS(); blocked {
		return found(Fault, "%s", result.DescribeDNS()).curedBy(netprobe.CureDNS)
	}
	if i := slices.IndexFunc(report, netprobe.Result.CrossesNodes); i >= 0 {
		return found(OK, "port %d passes from the node %s to %s, over UDP and TCP", netprobe.DNSPort, report[i].From, report[i].To)
	}
	if len(nodes.value) == 1 {
		return found(Unchecked, "port %d was not checked between nodes, because the hub has one node", netprobe.DNSPort).curedBy("run flotilla doctor again when it has more")
	}
	return found(Unchecked, "port %d was not checked between nodes, because the leader and the pods of %s are all on %s", netprobe.DNSPort, netprobe.Name, report[0].To).
		curedBy("spread them with kubectl rollout restart -n %s deployment/%s", systemNamespace, netprobe.Name)
}

// judgePolicies finds a fault only if some vCluster relies on them.
func judgePolicies(report netprobe.Report, isolated []string) Finding {
	const cure = "turn NetworkPolicy on in the hub's network plugin, or install one that enforces it; docs/platforms.md says how"
	if i := slices.IndexFunc(report, func(r netprobe.Result) bool { return r.Denied }); i >= 0 {
		const seen = "the hub's network enforces no NetworkPolicy: a port that one closes answered on the node %s, so "
		if len(isolated) == 0 {
			return found(Warning, seen+"no vCluster would be isolated", report[i].To).curedBy(cure)
		}
		return found(Fault, seen+"these vClusters are not isolated", report[i].To).curedBy(cure).naming(isolated)
	}
	if slices.ContainsFunc(report, func(r netprobe.Result) bool { return r.Allowed }) {
		return found(OK, "the hub's network enforces NetworkPolicies")
	}
	return found(Unchecked, "not checked, because a port that the probe's NetworkPolicy allows does not answer either").
		curedBy("allow TCP on ports %d and %d between all nodes", netprobe.AllowedPort, netprobe.DeniedPort)
}
