package main

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const hasAddress = `{"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}}`

var today = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// publishedObservation returns an environment that is ready except for its publication, which the hub does
// not serve yet.
func publishedObservation(t *testing.T, publish string) observation {
	t.Helper()
	o := newObservation()
	o.now, o.input.Gateway, o.input.DefaultAddOns = today, &reference{"edge", "public"}, []string{addOnKnative}
	o.input.AddOns = []addOn{
		{Name: addOnKnative, Namespace: addOnKnative},
		{Name: addOnTraefik, Namespace: addOnTraefik, OnWith: []string{addOnKnative}, Unless: []string{addOnIstioGateway}, Chart: chart{Version: "0.4.0"}},
		{Name: addOnIstioGateway, Namespace: "istio-system"},
	}
	o.env.Spec.Domain, o.env.Spec.Publish = "shop.example", new(decode[publishSpec](t, publish))
	o.becomeReadyWith(t, addOnKnative, addOnTraefik)
	return o
}

func certificateFor(t *testing.T, host string, notAfter time.Time) map[string]secret {
	t.Helper()
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{DNSNames: []string{host}, NotAfter: notAfter}
	certificate, err := x509.CreateCertificate(strings.NewReader(strings.Repeat("1", 64)), template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		t.Fatal(err)
	}
	return map[string]secret{nameTLSSecret: {secretTypeTLS, map[string][]byte{
		"tls.crt": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		"tls.key": pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
	}}}
}

func TestAPublicationIsReadyOnlyWhenItsURLsAreReachable(t *testing.T) {
	const (
		withTLS = `{"via": "Ingress", "tlsSecret": {"namespace": "team", "name": "wild"}}`
		edge    = `{"metadata": {"name": "public"}, "spec": {"listeners": [{"protocol": "HTTP"}]}, "status": {"addresses": [{"value": "192.0.2.9"}]}}`
	)
	routeWith := func(host, accepted string) route {
		return decode[route](t, `{"metadata": {"generation": 2}, "spec": {"hostnames": ["`+host+`"]},
			"status": {"parents": [{"conditions": [{"type": "Accepted", `+accepted+`}]}]}}`)
	}
	for name, c := range map[string]struct {
		publish string
		given   func(*observation)
		message string
		want    *published
	}{
		"NoIngressController": {`{"via": "Ingress"}`, func(*observation) {}, "the default IngressClass to give the Ingress vcluster-shop/shop-published an address", nil},
		"Ingress": {
			`{"via": "Ingress"}`, func(o *observation) { o.publishedIngress = decode[loadBalancer](t, hasAddress) },
			"*.shop.example is served at 192.0.2.1", &published{"shop.example", "http", "192.0.2.1"},
		},
		"NoLoadBalancer": {`{"via": "LoadBalancer"}`, func(*observation) {}, "give the load balancer vcluster-shop/shop-published an address", nil},
		"LoadBalancer": {
			`{"via": "LoadBalancer"}`, func(o *observation) { o.publishedService = decode[loadBalancer](t, hasAddress) },
			"is served at", &published{"shop.example", "http", "192.0.2.1"},
		},
		"NoSecret": {withTLS, func(*observation) {}, "waiting for the Secret team/wild", nil},
		"NotTLS":   {withTLS, func(o *observation) { o.sourceSecrets = map[string]secret{nameTLSSecret: {Type: "Opaque"}} }, "is not a kubernetes.io/tls Secret", nil},
		"OtherName": {
			withTLS, func(o *observation) { o.sourceSecrets = certificateFor(t, "shop.example", today.AddDate(1, 0, 0)) }, "does not cover *.shop.example", nil,
		},
		"Expired": {
			withTLS, func(o *observation) { o.sourceSecrets = certificateFor(t, "*.shop.example", today.AddDate(0, 0, -1)) }, "expired at 2029-12-31", nil,
		},
		"TLS": {
			withTLS, func(o *observation) {
				o.sourceSecrets, o.publishedIngress = certificateFor(t, "*.shop.example", today.AddDate(1, 0, 0)), decode[loadBalancer](t, hasAddress)
			},
			"is served at", &published{"shop.example", "https", "192.0.2.1"},
		},
		"NoGateway": {`{"via": "Gateway"}`, func(*observation) {}, "waiting for the Gateway edge/public, which the addon parameter gateway names", nil},
		"RouteRefused": {
			`{"via": "Gateway"}`, func(o *observation) {
				o.gateway, o.publishedRoute = decode[gateway](t, edge), routeWith("*.shop.example", `"observedGeneration": 2, "status": "False", "reason": "NotAllowedByListeners"`)
			},
			"refuses the HTTPRoute vcluster-shop/shop-published: NotAllowedByListeners", nil,
		},
		"RouteOfTheOldDomain": {
			`{"via": "Gateway"}`, func(o *observation) {
				o.gateway, o.publishedRoute = decode[gateway](t, edge), routeWith("*.old.example", `"observedGeneration": 2, "status": "True"`)
			},
			"to accept the HTTPRoute", nil,
		},
		"Gateway": {
			`{"via": "Gateway"}`, func(o *observation) {
				o.gateway, o.publishedRoute = decode[gateway](t, edge), routeWith("*.shop.example", `"observedGeneration": 2, "status": "True"`)
			},
			"is served at", &published{"shop.example", "http", "192.0.2.9"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := publishedObservation(t, c.publish)
			c.given(&o)
			_, s := o.mustCompose(t)
			if (s.Stage == stageReady) != (c.want != nil) || !strings.Contains(s.Message, c.message) || !cmp.Equal(s.Published, c.want) {
				t.Errorf("the status is %+v with %+v, want %+v and a message with %q", s, s.Published, c.want, c.message)
			}
		})
	}
}

func TestAGatewayServesHTTPSOnlyForItsListenersHosts(t *testing.T) {
	for l, want := range map[listener]bool{
		{"HTTP", ""}: false, {"HTTPS", ""}: true, {"HTTPS", "*.shop.example"}: true, {"HTTPS", "*.example"}: true,
		{"HTTPS", "*.op.example"}: false, {"HTTPS", "shop.example"}: false,
	} {
		var g gateway
		g.Spec.Listeners = []listener{l}
		if got := g.servesHTTPS("*.shop.example"); got != want {
			t.Errorf("with the listener %v, servesHTTPS is %t", l, got)
		}
	}
}

func TestTLSTerminatesAtTheIngressOrInsideTheVCluster(t *testing.T) {
	for via, want := range map[string]struct {
		resources []string
		inside    []copiedSecret
		traefik   any
		ports     []int32
	}{
		viaIngress:      {[]string{namePublishedIngress, namePublishedService, nameTLSSecret}, nil, nil, []int32{8000}},
		viaLoadBalancer: {[]string{namePublishedService}, []copiedSecret{{reference{"team", "wild"}, []string{"traefik"}}}, "wild", []int32{8000, 8443}},
	} {
		o := publishedObservation(t, `{"via": "`+via+`", "tlsSecret": {"namespace": "team", "name": "wild"}}`)
		o.input.Isolated, o.sourceSecrets = true, certificateFor(t, "*.shop.example", today.AddDate(1, 0, 0))
		resources, _ := o.mustCompose(t)
		valuesOf := func(name string) tree { return resources[prefixAddOn+name].Spec.(releaseSpec).ForProvider.Values }
		for what, diff := range map[string]string{
			"resources": cmp.Diff(want.resources, slices.DeleteFunc(slices.Sorted(maps.Keys(resources)), func(name string) bool { return !strings.HasPrefix(name, "published") })),
			"copies":    cmp.Diff(want.inside, resources[nameRegistration].Spec.(registrationSpec).ForProvider.Secrets, cmp.AllowUnexported(copiedSecret{})),
			"Traefik":   cmp.Diff(want.traefik, valuesOf(addOnTraefik)["tlsSecret"]),
			"Knative":   cmp.Diff(tree{"domain-template": hostTemplate, "default-external-scheme": "https"}, lookup(valuesOf(addOnKnative), "config", "network")),
			"openings":  cmp.Diff(want.ports, decode[isolation](t, resources[nameNamespace].Metadata.Annotations[annotationNetwork]).Published.Ports),
		} {
			if diff != "" {
				t.Errorf("via %s, %s: -want +got:\n%s", via, what, diff)
			}
		}
	}
}

func TestWithIstioItsGatewayIsPublished(t *testing.T) {
	o := publishedObservation(t, `{"via": "Ingress"}`)
	o.env.Spec.AddOns = map[string]addOnChoice{addOnIstioGateway: {}}
	resources, _ := o.mustCompose(t)
	got, _ := json.Marshal(resources[namePublishedService].Spec)
	const want = `{"type":"ClusterIP","selector":{"app":"istio-ingressgateway","vcluster.loft.sh/namespace":"istio-system"},"ports":[{"name":"http","port":80,"targetPort":80}]}`
	if string(got) != want {
		t.Errorf("the Service is %s, want %s", got, want)
	}
}

func TestInvalidPublishSettings(t *testing.T) {
	for want, given := range map[string]func(*observation){
		"it needs the add-on knative-serving": func(o *observation) { o.env.Spec.AddOns = map[string]addOnChoice{addOnTraefik: {Enabled: new(false)}} },
		"set the addon parameter gateway":     func(o *observation) { o.env.Spec.Publish.Via, o.input.Gateway = viaGateway, nil },
		"traefik from 0.4.0 on": func(o *observation) {
			o.env.Spec.Publish, o.input.AddOns[1].Chart.Version = &publishSpec{viaLoadBalancer, &reference{"team", "wild"}}, "0.3.0"
		},
	} {
		o := publishedObservation(t, `{"via": "Ingress"}`)
		given(&o)
		if _, _, err := compose(o, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
