// Package netprobe finds out, by trying, whether the hub's network carries a vCluster's
// DNS and enforces NetworkPolicies. The controller calls two idle pods, and records what
// answered. They are pods of their own so that no policy has to select the controller.
package netprobe

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// addon/resources/doctor.cue has the same names and ports.
const (
	// Name is that of the probe's Deployment and NetworkPolicy.
	Name = "flotilla-probe"
	// Command is the argument that makes the controller's program call Serve.
	Command = "network-probe"
	// LabelName has Name as its value on the probe's pods.
	LabelName = "app.kubernetes.io/name"
	// ConfigMap holds the Report, in the controller's namespace.
	ConfigMap = "flotilla-doctor"

	// DNSPort is where a vCluster's CoreDNS listens.
	DNSPort = 1053
	// AllowedPort and DeniedPort differ only in what the NetworkPolicy says of them.
	// A firewall that was opened for DNS alone stops both, and does not pass for a policy.
	AllowedPort = 1054
	DeniedPort  = 1055

	reportKey = "network"
)

// A Report has a result for each probe pod that was ready. It has no time, so it changes only with the network.
type Report []Result

// A Result says which ports of one pod answered the controller.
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

// ReportIn returns the report that a ConfigMap holds. One that cannot be read is empty, and is soon replaced.
func ReportIn(c *corev1.ConfigMap) (r Report) {
	if json.Unmarshal([]byte(c.Data[reportKey]), &r) != nil {
		return nil
	}
	return r
}

// CrossesNodes reports whether the pod is on another node than the controller.
func (r Result) CrossesNodes() bool { return r.From != r.To }

// Silenced reports whether a pod on the controller's own node answered on no port. No firewall
// between nodes does that: a policy keeps the controller in, and the report says nothing of vClusters.
func (r Report) Silenced() bool {
	return slices.ContainsFunc(r, func(r Result) bool {
		return !r.CrossesNodes() && !r.DNSOverUDP && !r.DNSOverTCP && !r.Allowed && !r.Denied
	})
}

// BlockedDNS returns a result in which the DNS port did not answer. It prefers one within a node, which says more.
func (r Report) BlockedDNS() (worst Result, blocked bool) {
	if r.Silenced() {
		return Result{}, false
	}
	for _, result := range r {
		if (!result.DNSOverUDP || !result.DNSOverTCP) && (!blocked || !result.CrossesNodes()) {
			worst, blocked = result, true
		}
	}
	return worst, blocked
}

// DescribeDNS words a result of BlockedDNS.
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

// CureDNS goes with DescribeDNS.
const CureDNS = "allow UDP and TCP on port 1053 between all nodes, in their firewall or security group"
