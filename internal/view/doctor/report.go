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
	// Warning means that something works now, but may stop working.
	Warning State = "warning"
	// Unchecked means that the check could not be made. It is neither a pass nor a fault.
	Unchecked State = "unchecked"
	Fault     State = "fault"
)

// A Finding is one result of a check. Unless its state is OK, it includes a fix.
type Finding struct {
	Check   string `json:"check"`
	State   State  `json:"state"`
	Message string `json:"message"`
	Fix     string `json:"cure,omitempty"`
	// Clusters lists every cluster that the finding is about. The message lists only a few.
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

// Evaluate turns facts into a report. The release is the version of the CLI, which is compared with the addon's.
func Evaluate(f Facts, release string) Report {
	var r Report
	add := func(check string, findings ...Finding) {
		for _, finding := range findings {
			finding.Check = check
			r.Findings = append(r.Findings, finding)
		}
	}
	add("kubernetes", checkKubernetes(f.kubernetes))
	add("kubevela", checkVelaCore(f.velaCore))
	add("gateway", checkGateway(f.gateway))
	add("addon", checkAddon(f.addon, release)...)
	// If the addon is not installed, all of these checks would fail and hide that one cause.
	if !f.addon.notFound() {
		add("crds", f.checkInstalled("CRDs", "apiextensions.k8s.io"))
		add("definitions", checkDefinitions(f.definitions))
		add("admission", f.checkInstalled("admission policies, bindings and webhooks", "admissionregistration.k8s.io"))
		add("roles", f.checkInstalled("roles and bindings", "rbac.authorization.k8s.io"))
		add("controller", checkController(f.controller))
		add("leader", checkLeader(f.lease, f.now))
		add("provider", checkProvider(f.provider))
		add("package", checkPackage(f.cuex))
		add("authentication", checkAuthentication(f.velaCore, f.controller))
		add("images", f.images.checkPods())
		add("pull-secret", f.images.checkPullSecret(f.parameters))
		if c := f.crossplane; c != nil {
			add("crossplane", c.checkCore())
			add("function", c.checkPackage("Function", functionName, c.function))
			add("provider-helm", c.checkPackage("Provider", "provider-helm", c.providerHelm))
			add("xrd", c.checkXRD())
			add("providerconfig", c.checkProviderConfig())
		}
		if v := f.vclusters; v != nil {
			dns, policies := f.checkNetwork()
			add("storage", v.storage.check())
			add("nodes", v.nodes.check(f.parameters))
			add("dns", dns)
			add("networkpolicy", policies)
			add("isolation", v.isolation.check(v.environments)...)
			add("publishing", checkPublishing(v.environments, v.lookups)...)
			add("vclusters", checkBlocked(f.registrations)...)
		}
		add("joins", checkJoins(f.registrations))
		add("releases", checkReleases(f.releases)...)
		add("windows", checkWindows(f.windows, f.fleet)...)
		add("notifications", checkTargets(f.targets)...)
	}
	add("clusters", checkClusters(f.fleet, f.now)...)
	r.Healthy = r.Count(Fault)+r.Count(Unchecked) == 0
	return r
}

func newFinding(state State, format string, args ...any) Finding {
	return Finding{State: state, Message: fmt.Sprintf(format, args...)}
}

func (f Finding) withFix(format string, args ...any) Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

func (f Finding) forClusters(clusters []string) Finding {
	f.Clusters = slices.Sorted(slices.Values(clusters))
	return f
}

// listingClusters is like forClusters, and also appends a few of the names to the message.
func (f Finding) listingClusters(clusters []string) Finding {
	f = f.forClusters(clusters)
	f.Message += ": " + input.AbbreviateList(f.Clusters)
	return f
}

const fixRights = "ask for that right, or have an administrator run flotilla doctor"

// readFailure returns the finding for a fact that could not be read. The action is what was tried, such as
// "get Leases".
func readFailure(err error, action string) Finding {
	if apierrors.IsForbidden(err) {
		return newFinding(Unchecked, "you may not %s", action).withFix(fixRights)
	}
	return newFinding(Fault, "cannot %s: %v", action, err).withFix("run flotilla doctor again; if the error persists, see the log of the hub's API server")
}
