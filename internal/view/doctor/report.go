// Package doctor examines a hub. Gather reads facts, with the caller's own
// rights and changing nothing, and Judge turns them into findings.
package doctor

import (
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// A State is the outcome of a check.
type State string

// The states of a finding.
const (
	OK State = "ok"
	// Warning is for what works today, and may not tomorrow.
	Warning State = "warning"
	// Unchecked says nothing of health.
	Unchecked State = "unchecked"
	Fault     State = "fault"
)

// A Finding is what a check found. Unless it is OK, it has a cure.
type Finding struct {
	Check   string `json:"check"`
	State   State  `json:"state"`
	Message string `json:"message"`
	Cure    string `json:"cure,omitempty"`
	// Clusters names all that the finding is about. The message names a few.
	Clusters []string `json:"clusters,omitempty"`
}

// A Report has one or more findings for each check.
type Report struct {
	// Healthy is true only if every check was made, and none found a fault.
	Healthy  bool      `json:"healthy"`
	Findings []Finding `json:"findings"`
}

// Count returns how many findings are in a state.
func (r Report) Count(state State) int {
	n := 0
	for _, f := range r.Findings {
		if f.State == state {
			n++
		}
	}
	return n
}

// Judge says what the facts mean, to a CLI of some release.
func Judge(f Facts, release string) Report {
	var r Report
	add := func(check string, findings ...Finding) {
		for _, finding := range findings {
			finding.Check = check
			r.Findings = append(r.Findings, finding)
		}
	}
	add("kubernetes", judgeKubernetes(f.kubernetes))
	add("kubevela", judgeVelaCore(f.velaCore))
	add("gateway", judgeGateway(f.gateway))
	add("addon", judgeAddon(f.addon, release)...)
	// Without the addon, all that follows from that would only bury the cause.
	if !f.addon.absent() {
		add("crds", f.judgeParts("CRDs", "apiextensions.k8s.io"))
		add("definitions", judgeDefinitions(f.definitions))
		add("admission", f.judgeParts("admission policies, bindings and webhooks", "admissionregistration.k8s.io"))
		add("roles", f.judgeParts("roles and bindings", "rbac.authorization.k8s.io"))
		add("controller", judgeController(f.controller))
		add("leader", judgeLeader(f.lease, f.now))
		add("provider", judgeProvider(f.provider))
		add("package", judgePackage(f.cuex))
		add("authentication", judgeAuthentication(f.velaCore, f.controller))
		add("images", f.images.judgePods())
		add("pull-secret", f.images.judgePullSecret(f.parameters))
		if c := f.crossplane; c != nil {
			add("crossplane", c.judgeCore())
			add("function", c.judgePackage("Function", functionName, c.function))
			add("provider-helm", c.judgePackage("Provider", "provider-helm", c.providerHelm))
			add("xrd", c.judgeXRD())
			add("providerconfig", c.judgeProviderConfig())
		}
		if v := f.vclusters; v != nil {
			dns, policies := f.judgeNetwork()
			add("storage", v.storage.judge())
			add("nodes", v.nodes.judge(f.parameters))
			add("dns", dns)
			add("networkpolicy", policies)
			add("isolation", v.isolation.judge(v.environments)...)
			add("publishing", judgePublishing(v.environments, v.lookups)...)
			add("vclusters", judgeBlocked(f.registrations)...)
		}
		add("joins", judgeJoins(f.registrations))
		add("releases", judgeReleases(f.releases)...)
	}
	add("clusters", judgeClusters(f.fleet, f.now)...)
	r.Healthy = r.Count(Fault)+r.Count(Unchecked) == 0
	return r
}

func found(state State, format string, args ...any) Finding {
	return Finding{State: state, Message: fmt.Sprintf(format, args...)}
}

func (f Finding) curedBy(format string, args ...any) Finding {
	f.Cure = fmt.Sprintf(format, args...)
	return f
}

func (f Finding) about(clusters []string) Finding {
	f.Clusters = slices.Sorted(slices.Values(clusters))
	return f
}

// naming is about, and also ends the message with a few of the clusters.
func (f Finding) naming(clusters []string) Finding {
	f = f.about(clusters)
	f.Message += ": " + input.SomeNames(f.Clusters)
	return f
}

const cureRights = "ask for that right, or have an administrator run flotilla doctor"

// unread is the finding about a fact that could not be had. The act is what was tried, such as "get Leases".
func unread(err error, act string) Finding {
	if apierrors.IsForbidden(err) {
		return found(Unchecked, "you may not %s", act).curedBy(cureRights)
	}
	return found(Fault, "cannot %s: %v", act, err).curedBy("run flotilla doctor again; if this stays, see the log of the hub's API server")
}
