package netprobe

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// addon/resources/doctor.cue has the same names and ports.
const (
	// Name is the name of the probe's Deployment and NetworkPolicy.
	Name = "flotilla-probe"
	// Command is the argument that makes the controller's binary call Serve.
	Command = "network-probe"
	// LabelName is the label that has the value Name on the probe's pods.
	LabelName = "app.kubernetes.io/name"
	// ConfigMap is the name of the ConfigMap with the Report, in the controller's namespace.
	ConfigMap = "flotilla-doctor"

	// DNSPort is where a vCluster's CoreDNS listens.
	DNSPort = v1alpha1.VClusterDNSPort
	// The NetworkPolicy allows AllowedPort and denies DeniedPort. A firewall that is open
	// only for DNS blocks both, so it is not mistaken for an enforced policy.
	AllowedPort = 1054
	DeniedPort  = 1055

	reportKey = "network"
)

// A Report has a result for each probe pod that was ready. It has no timestamp, so it
// changes only when the network does.
type Report []Result

// A Result records which ports of one pod the controller could reach.
type Result struct {
	Pod string `json:"pod"`
	// From and To are the nodes of the controller and of the pod.
	From string `json:"from"`
	To   string `json:"to"`

	DNSOverUDP bool `json:"dnsOverUDP"`
	DNSOverTCP bool `json:"dnsOverTCP"`
	Allowed    bool `json:"allowed"`
	Denied     bool `json:"denied"`
}

// ReportIn returns the report in a ConfigMap. An unreadable report is returned as
// empty, and the next round replaces it.
func ReportIn(c *corev1.ConfigMap) (r Report) {
	if json.Unmarshal([]byte(c.Data[reportKey]), &r) != nil {
		return nil
	}
	return r
}

// CrossesNodes reports whether the pod is on another node than the controller.
func (r Result) CrossesNodes() bool { return r.From != r.To }

// EgressBlocked reports whether a pod on the controller's own node was unreachable on every
// port. A firewall between nodes cannot cause that. It means that a policy blocks the
// controller's egress, so the report shows nothing about vClusters.
func (r Report) EgressBlocked() bool {
	return slices.ContainsFunc(r, func(r Result) bool {
		return !r.CrossesNodes() && !r.DNSOverUDP && !r.DNSOverTCP && !r.Allowed && !r.Denied
	})
}

// BlockedDNS returns a result in which the DNS port was unreachable. It prefers one
// within a single node, which shows a wider problem.
func (r Report) BlockedDNS() (worst Result, blocked bool) {
	if r.EgressBlocked() {
		return Result{}, false
	}
	for _, result := range r {
		if (!result.DNSOverUDP || !result.DNSOverTCP) && (!blocked || !result.CrossesNodes()) {
			worst, blocked = result, true
		}
	}
	return worst, blocked
}

// DescribeDNS describes a result that BlockedDNS returned.
func (r Result) DescribeDNS() string {
	var protocols []string
	if !r.DNSOverUDP {
		protocols = append(protocols, "UDP")
	}
	if !r.DNSOverTCP {
		protocols = append(protocols, "TCP")
	}
	where := "between pods on the node " + r.To
	if r.CrossesNodes() {
		where = fmt.Sprintf("between the nodes %s and %s", r.From, r.To)
	}
	return fmt.Sprintf("port %d (%s), which a vCluster's DNS uses, is blocked %s", DNSPort, strings.Join(protocols, " and "), where)
}

// FixDNS is the fix for the problem that DescribeDNS describes.
var FixDNS = fmt.Sprintf("allow UDP and TCP on port %d between all nodes, in their firewall or security group", DNSPort)
