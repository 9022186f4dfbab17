package admission

import (
	"crypto/tls"
	"errors"
	"net/http"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/flotilla-oam/flotilla/internal/controller/isolation"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
)

// Setup adds the webhook to a manager that runs in a namespace. Every replica
// serves it, and is ready only once the API server trusts it. It returns the server,
// for whatever else the API server calls.
func Setup(mgr ctrl.Manager, namespace string, port int, vclusters bool, knativeWebserviceNamespaces []string) (webhook.Server, error) {
	live, err := client.New(mgr.GetConfig(), client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return nil, err
	}
	k := &keeper{hub: mgr.GetClient(), live: mgr.GetAPIReader(), namespace: namespace, configurations: []string{configurationName}}
	if vclusters {
		k.configurations = append(k.configurations, guardConfigurationName)
	}
	server := webhook.NewServer(webhook.Options{Port: port, TLSOpts: []func(*tls.Config){
		func(config *tls.Config) { config.GetCertificate = k.certificate },
		// The API server shows a certificate when it passes on a request for an aggregated API.
		func(config *tls.Config) { config.ClientAuth = tls.RequestClientCert },
	}})
	server.Register("/applications", &admission.Webhook{Handler: handler{knativeWebserviceNamespaces}})
	server.Register("/own-steps", &admission.Webhook{Handler: ownSteps{hub: live, namespace: namespace}})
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
	return server, errors.Join(mgr.Add(k), mgr.Add(server), mgr.AddReadyzCheck("webhook", func(*http.Request) error {
		_, err := k.certificate(nil)
		return err
	}))
}
