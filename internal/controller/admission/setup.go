package admission

import (
	"crypto/tls"
	"errors"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/flotilla-oam/flotilla/internal/controller/isolation"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
)

// Setup adds the webhook server to a manager that runs in the given namespace. Every replica serves it, and is
// ready only once its certificate is in the CA bundles. Setup returns the server, so that other packages can
// register their handlers.
func Setup(mgr ctrl.Manager, namespace string, port int, vclusters bool, knativeWebserviceNamespaces []string) (webhook.Server, error) {
	live, err := client.New(mgr.GetConfig(), client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return nil, err
	}
	certificates := newCertificatePublisher(live, namespace, vclusters)
	server := webhook.NewServer(webhook.Options{Port: port, TLSOpts: []func(*tls.Config){
		func(config *tls.Config) { config.GetCertificate = certificates.keeper.GetCertificate },
		// The API server presents a client certificate when it proxies a request for an aggregated API.
		func(config *tls.Config) { config.ClientAuth = tls.RequestClientCert },
	}})
	server.Register("/applications", &admission.Webhook{Handler: applicationCheck{knativeWebserviceNamespaces}})
	server.Register("/own-steps", &admission.Webhook{Handler: providerPackageCheck{hub: live, namespace: namespace}})
	server.Register("/deploymentwindows", &admission.Webhook{Handler: windowCheck{hub: live}})
	server.Register("/expiry", &admission.Webhook{Handler: expiryCheck{now: time.Now}})
	server.Register("/environment-sleep", &admission.Webhook{Handler: admission.HandlerFunc(checkEnvironmentSleep)})
	g := guard{hub: mgr.GetAPIReader(), vclusters: vclusters}
	server.Register("/guard/application-update", onUpdate(g.applicationUpdate))
	server.Register("/guard/chart-handover", onUpdate(chartGuard{ledger.Store{Reader: mgr.GetAPIReader(), Namespace: namespace}}.applicationUpdate))
	server.Register("/guard/application-deletion", onDelete(g.applicationDeletion))
	server.Register("/guard/namespace-deletion", onDelete(g.namespaceDeletion))
	server.Register("/guard/environment-update", onUpdate(g.environmentUpdate))
	server.Register("/guard/environment-deletion", onDelete(g.environmentDeletion))
	server.Register("/guard/part-deletion", onDelete(g.partDeletion))
	server.Register("/guard/service-deletion", onDelete(g.serviceDeletion))
	server.Register("/isolation/synced-policy", &admission.Webhook{Handler: admission.HandlerFunc(isolation.Deactivate)})
	return server, errors.Join(mgr.Add(certificates), mgr.Add(server), mgr.AddReadyzCheck("webhook", certificates.checkReady))
}
