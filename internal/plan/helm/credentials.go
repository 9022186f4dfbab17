package helm

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/google/go-containerregistry/pkg/authn"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// credentials are what a Secret provides for one server. The zero value is anonymous.
type credentials struct {
	// secret names the Secret, for messages.
	secret string
	// fingerprint differs between any two Secrets with different contents.
	fingerprint string

	username, password, token string
	authorities               *x509.CertPool
	certificates              []tls.Certificate
	skipVerify, plainHTTP     bool
}

// readCredentials reads the Secret of a use, if it names one.
func readCredentials(ctx context.Context, hub client.Reader, u Use, server *url.URL) (credentials, error) {
	reference := u.Properties.Chart.Auth.SecretRef
	if reference == nil {
		return credentials{}, nil
	}
	namespace, err := u.hubNamespace(reference.Namespace)
	if err != nil {
		return credentials{}, err
	}
	key, secret := client.ObjectKey{Namespace: namespace, Name: reference.Name}, &corev1.Secret{}
	if err := readObject(ctx, hub, kindSecret, key, secret); apierrors.IsNotFound(err) {
		return credentials{}, fmt.Errorf("there is no Secret %s on the hub; create it%s", key, u.namespaceHint(namespace))
	} else if err != nil {
		return credentials{}, err
	}
	found, err := credentialsIn(secret, server)
	if err != nil {
		return credentials{}, fmt.Errorf("cannot use Secret %s: %w", key, err)
	}
	contents, _ := json.Marshal([]any{secret.Type, secret.Data}) // Strings and bytes always encode.
	found.secret, found.fingerprint = key.String(), digestOf(contents)
	return found, nil
}

// credentialsIn reads credentials from the same Secret types and keys as KubeVela does. Its errors quote no value.
func credentialsIn(secret *corev1.Secret, server *url.URL) (credentials, error) {
	// A value that came from echo or a file ends in a line break.
	text := func(key string) string { return strings.TrimRight(string(secret.Data[key]), "\r\n") }
	switch secret.Type {
	case corev1.SecretTypeDockerConfigJson:
		return dockerCredentials(secret.Data[corev1.DockerConfigJsonKey], server.Host)
	case corev1.SecretTypeBasicAuth, corev1.SecretTypeTLS, corev1.SecretTypeOpaque, "":
	default:
		return credentials{}, fmt.Errorf("its type is %s; use kubernetes.io/basic-auth, kubernetes.io/dockerconfigjson, kubernetes.io/tls or Opaque", secret.Type)
	}
	c := credentials{
		username: text("username"), password: text("password"), token: text("token"),
		skipVerify: text("insecureSkipTLS") == "true", plainHTTP: text("insecurePlainHTTP") == "true",
	}
	err := c.addTLS(cmp.Or(text("caFile"), text("ca.crt")), cmp.Or(text("certFile"), text("tls.crt")), cmp.Or(text("keyFile"), text("tls.key")))
	return c, cmp.Or(err, c.check(server))
}

func (c *credentials) addTLS(authorities, certificate, key string) (err error) {
	if authorities != "" {
		if c.authorities, err = x509.SystemCertPool(); err != nil {
			return err
		}
		if !c.authorities.AppendCertsFromPEM([]byte(authorities)) {
			return errors.New("its ca.crt or caFile has no certificate; give one in PEM")
		}
	}
	if certificate != "" || key != "" {
		pair, err := tls.X509KeyPair([]byte(certificate), []byte(key))
		if err != nil {
			return errors.New("its client certificate and key are not a pair; give both in PEM, as tls.crt and tls.key")
		}
		c.certificates = []tls.Certificate{pair}
	}
	return nil
}

func (c *credentials) check(server *url.URL) error {
	hasLogin := c.username != "" || c.password != ""
	switch {
	case c.token != "" && hasLogin:
		return errors.New("it has both a token and a username or password; keep one of the two")
	case c.token != "" && server.Scheme == schemeOCI:
		return errors.New("an OCI registry takes no token; give the token as password, with a username")
	case c.token != "" && (server.Scheme != "https" || c.skipVerify):
		return errors.New("a token is sent only to a verified server; use an https:// URL, and ca.crt in place of insecureSkipTLS")
	case strings.ContainsFunc(c.username+c.password+c.token, unicode.IsControl):
		return errors.New("its username, password or token has a control character; remove it")
	case hasLogin && server.Scheme == schemeOCI && (c.username == "" || c.password == ""):
		return errors.New("an OCI registry needs both username and password; add the missing key")
	case !hasLogin && c.token == "" && c.authorities == nil && c.certificates == nil && !c.skipVerify && !c.plainHTTP:
		return errors.New("it has no credentials; give it the keys username and password, or token, or tls.crt and tls.key, or ca.crt")
	}
	return nil
}

func dockerCredentials(config []byte, host string) (credentials, error) {
	var parsed struct {
		Auths map[string]authn.AuthConfig `json:"auths"`
	}
	if json.Unmarshal(config, &parsed) != nil {
		return credentials{}, errors.New("its .dockerconfigjson is not a Docker configuration; make it with kubectl create secret docker-registry")
	}
	for _, server := range slices.Sorted(maps.Keys(parsed.Auths)) {
		if login := parsed.Auths[server]; registryHost(server) == registryHost(host) && login.Password != "" {
			return credentials{username: login.Username, password: login.Password}, nil
		}
	}
	return credentials{}, fmt.Errorf("its .dockerconfigjson has no password for %s; add an entry for that host", host)
}

// registryHost returns one canonical name for all the ways in which a Docker configuration can write a registry.
func registryHost(server string) string {
	host, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(server), "https://"), "http://"), "/")
	if host == "docker.io" || host == "registry-1.docker.io" {
		return "index.docker.io"
	}
	return strings.TrimSuffix(host, ":443")
}

// forOtherHosts keeps only the certificate authorities, which reveal nothing to a server.
func (c credentials) forOtherHosts() credentials {
	return credentials{authorities: c.authorities, fingerprint: c.fingerprint}
}
