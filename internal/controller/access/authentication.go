package access

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/request/headerrequest"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/client-go/kubernetes"
)

// authenticationConfigMap is where the hub publishes how aggregated APIs recognise it.
const authenticationConfigMap = "extension-apiserver-authentication"

// callers believes the name in a request's headers only if the hub's API server sent it.
type callers struct {
	authenticator.Request
	ca      *dynamiccertificates.ConfigMapCAController
	headers *headerrequest.RequestHeaderAuthRequestController
}

func newCallers(hub kubernetes.Interface) (*callers, error) {
	ca, err := dynamiccertificates.NewDynamicCAFromConfigMapController("front-proxy", metav1.NamespaceSystem, authenticationConfigMap, "requestheader-client-ca-file", hub)
	if err != nil {
		return nil, err
	}
	headers := headerrequest.NewRequestHeaderAuthRequestController(authenticationConfigMap, metav1.NamespaceSystem, hub,
		"requestheader-username-headers", "requestheader-group-headers", "requestheader-extra-headers-prefix", "requestheader-allowed-names")
	return &callers{ca: ca, headers: headers, Request: headerrequest.NewDynamicVerifyOptionsSecure(ca.VerifyOptions,
		headerrequest.StringSliceProviderFunc(headers.AllowedClientNames), headerrequest.StringSliceProviderFunc(headers.UsernameHeaders),
		headerrequest.StringSliceProviderFunc(headers.GroupHeaders), headerrequest.StringSliceProviderFunc(headers.ExtraHeaderPrefixes),
	)}, nil
}

// NeedLeaderElection is false, because every replica serves.
func (*callers) NeedLeaderElection() bool { return false }

// Start follows the ConfigMap until the context ends. Until that is read, nobody is recognised.
func (c *callers) Start(ctx context.Context) error {
	go c.ca.Run(ctx, 1)
	c.headers.Run(ctx, 1)
	return nil
}
