package main

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"time"
)

const secretTypeTLS = "kubernetes.io/tls"

// published is the status of a publication that the hub serves.
type published struct {
	Domain string `json:"domain"`
	Scheme string `json:"scheme"`
	// Address is what the domain's names must resolve to.
	Address string `json:"address,omitempty"`
}

// A publishState has either the status of a publication, or the message about what it
// is waiting for. Both are empty for an environment that is not published.
type publishState struct {
	published  *published
	waitingFor string
}

// publishState checks the hub's Ingress, Gateway or load balancer for a publication, and its certificate.
func (o observation) publishState(p *publication) publishState {
	if p == nil {
		return publishState{}
	}
	name := o.env.hostNamespace() + "/" + o.env.name() + "-published"
	var address, wait string
	switch p.Via {
	case viaIngress:
		if address = o.publishedIngress.address(); address == "" {
			wait = fmt.Sprintf("waiting for %s to give the Ingress %s an address; the hub needs an ingress controller for it", o.ingressClassName(), name)
		}
	case viaGateway:
		address, wait = o.gateway.address(), o.routeProblem(name)
	case viaLoadBalancer:
		if address = o.publishedService.address(); address == "" {
			wait = "waiting for the hub to give the load balancer " + name + " an address"
		}
	}
	if wait = cmp.Or(o.certificateProblem(p), wait); wait != "" {
		return publishState{waitingFor: wait}
	}
	return publishState{published: &published{o.env.domain(), p.scheme, address}}
}

func (o observation) ingressClassName() string {
	if o.input.IngressClass == "" {
		return "the default IngressClass"
	}
	return "the IngressClass " + o.input.IngressClass
}

// certificateProblem returns why browsers would reject the publication's certificate. It returns "" if
// they would accept it, or if the publication has none.
func (o observation) certificateProblem(p *publication) string {
	if p.TLSSecret == nil {
		return ""
	}
	source := o.sourceSecrets[nameTLSSecret]
	pair, err := tls.X509KeyPair(source.Data["tls.crt"], source.Data["tls.key"])
	switch {
	case !source.exists():
		return fmt.Sprintf("waiting for the Secret %s; create it, or remove publish.tlsSecret", p.TLSSecret)
	case source.Type != secretTypeTLS || err != nil:
		return fmt.Sprintf("the Secret %s is not a %s Secret with a certificate and its key; make it with kubectl create secret tls", p.TLSSecret, secretTypeTLS)
	case pair.Leaf.VerifyHostname("name-namespace."+o.env.domain()) != nil:
		return fmt.Sprintf("the certificate in the Secret %s does not cover %s; issue one that does", p.TLSSecret, o.env.wildcard())
	case o.now.After(pair.Leaf.NotAfter):
		return fmt.Sprintf("the certificate in the Secret %s expired at %s; renew it", p.TLSSecret, pair.Leaf.NotAfter.Format(time.RFC3339))
	}
	return ""
}
