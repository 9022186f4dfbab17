package access

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/request/headerrequest"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/client-go/kubernetes"
)

// authenticationConfigMap is where the hub publishes the CA and the headers by which aggregated APIs authenticate
// its requests.
const authenticationConfigMap = "extension-apiserver-authentication"

// A frontProxyAuthenticator trusts the user name in a request's headers only if the hub's API server sent the
// request.
type frontProxyAuthenticator struct {
	authenticator.Request
	ca      *dynamiccertificates.ConfigMapCAController
	headers *headerrequest.RequestHeaderAuthRequestController
}

func newFrontProxyAuthenticator(hub kubernetes.Interface) (*frontProxyAuthenticator, error) {
	ca, err := dynamiccertificates.NewDynamicCAFromConfigMapController("front-proxy", metav1.NamespaceSystem, authenticationConfigMap, "requestheader-client-ca-file", hub)
	if err != nil {
		return nil, err
	}
	headers := headerrequest.NewRequestHeaderAuthRequestController(authenticationConfigMap, metav1.NamespaceSystem, hub,
		"requestheader-username-headers", "requestheader-group-headers", "requestheader-extra-headers-prefix", "requestheader-allowed-names")
	return &frontProxyAuthenticator{ca: ca, headers: headers, Request: headerrequest.NewDynamicVerifyOptionsSecure(ca.VerifyOptions,
		headerrequest.StringSliceProviderFunc(headers.AllowedClientNames), headerrequest.StringSliceProviderFunc(headers.UsernameHeaders),
		headerrequest.StringSliceProviderFunc(headers.GroupHeaders), headerrequest.StringSliceProviderFunc(headers.ExtraHeaderPrefixes),
	)}, nil
}

// NeedLeaderElection returns false, because every replica serves the API.
func (*frontProxyAuthenticator) NeedLeaderElection() bool { return false }

// Start watches the ConfigMap until the context ends. No request is authenticated until it has been read.
func (a *frontProxyAuthenticator) Start(ctx context.Context) error {
	go a.ca.Run(ctx, 1)
	a.headers.Run(ctx, 1)
	return nil
}
