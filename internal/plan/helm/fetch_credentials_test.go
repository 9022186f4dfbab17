package helm

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

const withLogin = ", auth: {secretRef: {name: login}}"

func dockerConfig(server string) string {
	return fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, server, base64.StdEncoding.EncodeToString([]byte("team:"+testPassword)))
}

func TestEachTypeOfSecretLogsIn(t *testing.T) {
	eachSource(t, newChartServer, func(t *testing.T, s *chartServer, chart string) {
		s.requireLogin()
		for _, secret := range []*corev1.Secret{
			hubSecret("login", corev1.SecretTypeBasicAuth, "username", "team", "password", testPassword),
			hubSecret("login", corev1.SecretTypeOpaque, "username", "team\n", "password", testPassword+"\r\n"),
			hubSecret("login", corev1.SecretTypeDockerConfigJson, ".dockerconfigjson", dockerConfig("https://"+s.host()+"/v1/")),
		} {
			if _, err := fetchChart(t, &Fetcher{}, hubWith(secret), chart+withLogin); err != nil {
				t.Errorf("%s: %v", secret.Type, err)
			}
		}
	})
}

func TestTheCacheIsSeparateForEachCredential(t *testing.T) {
	eachSource(t, newChartServer, func(t *testing.T, s *chartServer, chart string) {
		// Only the archive is private, so that a public index or manifest cannot stand in for the check.
		s.requireLogin()
		check := s.intercept
		s.answer(func(w http.ResponseWriter, r *http.Request) bool {
			return !strings.HasSuffix(r.URL.Path, "index.yaml") && !strings.Contains(r.URL.Path, "/manifests/") && check(w, r)
		})
		var f Fetcher
		mustFetchChart(t, &f, hubWith(hubSecret("login", "", "username", "team", "password", testPassword)), chart+withLogin)

		_, err := fetchChart(t, &f, nil, chart)
		wantFetchError(t, err, false, "answered 401 Unauthorized; check the address, and if the chart is private")
		_, err = fetchChart(t, &f, hubWith(hubSecret("login", "", "username", "team", "password", "not-sesame")), chart+withLogin)
		wantFetchError(t, err, false, "check that the credentials in Secret shop/login")
	})
}

func TestTheMachinesLoginsAreNotUsed(t *testing.T) {
	s, home := newChartServer(t), t.TempDir()
	s.publish(t, "1.0.0", packed(t, "1.0.0"))
	s.requireLogin()
	config := filepath.Join(home, "config.json")
	if err := os.WriteFile(config, []byte(dockerConfig(s.host())), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("DOCKER_CONFIG", home)
	t.Setenv("HELM_REGISTRY_CONFIG", config)
	_, err := fetchChart(t, &Fetcher{}, nil, s.references()["Registry"])
	wantFetchError(t, err, false, "answered 401")
}

func TestCredentialsStayWithTheirServer(t *testing.T) {
	hub := hubWith(hubSecret("login", "", "username", "team", "password", testPassword))
	other := func(t *testing.T) *chartServer {
		s := newChartServer(t)
		s.publish(t, "1.0.0", packed(t, "1.0.0"))
		t.Cleanup(func() {
			s.locked(func() {
				if s.downloads != 1 || len(s.logins) > 0 {
					t.Errorf("the other server sent %d archives, and saw the logins %q", s.downloads, s.logins)
				}
			})
		})
		return s
	}
	t.Run("Redirect", func(t *testing.T) {
		eachSource(t, newChartServer, func(t *testing.T, s *chartServer, chart string) {
			storage := other(t)
			s.requireLogin()
			check := s.intercept
			s.answer(func(w http.ResponseWriter, r *http.Request) bool {
				if check(w, r) {
					return true
				}
				isArchive := strings.Contains(r.URL.Path, "/blobs/") || strings.HasSuffix(r.URL.Path, ".tgz")
				if isArchive {
					http.Redirect(w, r, storage.URL+r.URL.Path, http.StatusTemporaryRedirect)
				}
				return isArchive
			})
			mustFetchChart(t, &Fetcher{}, hub, chart+withLogin)
		})
	})
	for name, address := range map[string]string{"IndexToURL": "http://%s/charts/web-1.0.0.tgz", "IndexToRegistry": "oci://%s/charts/web"} {
		t.Run(name, func(t *testing.T) {
			s := newChartServer(t)
			s.list(indexEntry{Version: "1.0.0", URLs: []string{fmt.Sprintf(address, other(t).host())}})
			s.requireLogin()
			mustFetchChart(t, &Fetcher{}, hub, s.references()["Repository"]+withLogin)
		})
	}
}

func TestARegistryMayHaveATokenService(t *testing.T) {
	s := newChartServer(t)
	s.publish(t, "1.0.0", packed(t, "1.0.0"))
	s.answer(func(w http.ResponseWriter, r *http.Request) bool {
		if _, password, _ := r.BasicAuth(); r.URL.Path == "/token" && password == testPassword {
			_, _ = fmt.Fprint(w, `{"token": "pull"}`)
			return true
		} else if r.Header.Get("Authorization") == "Bearer pull" {
			return false
		}
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="%s/token"`, s.URL))
		w.WriteHeader(http.StatusUnauthorized)
		return true
	})
	mustFetchChart(t, &Fetcher{}, hubWith(hubSecret("login", "", "username", "team", "password", testPassword)), s.references()["Registry"]+withLogin)
}

func TestTLS(t *testing.T) {
	server := func(clients tls.ClientAuthType) func(*testing.T) *chartServer {
		return func(t *testing.T) *chartServer { return newTLSChartServer(t, clients) }
	}
	t.Run("Authority", func(t *testing.T) {
		eachSource(t, server(tls.NoClientCert), func(t *testing.T, s *chartServer, chart string) {
			_, err := fetchChart(t, &Fetcher{}, nil, chart)
			wantFetchError(t, err, false, "certificate is not trusted")
			mustFetchChart(t, &Fetcher{}, hubWith(hubSecret("login", "", "ca.crt", s.authority())), chart+withLogin)
			mustFetchChart(t, &Fetcher{}, hubWith(hubSecret("login", "", "insecureSkipTLS", "true")), chart+withLogin)
		})
	})
	t.Run("ClientCertificate", func(t *testing.T) {
		eachSource(t, server(tls.RequireAnyClientCert), func(t *testing.T, s *chartServer, chart string) {
			if _, err := fetchChart(t, &Fetcher{}, hubWith(hubSecret("login", "", "ca.crt", s.authority())), chart+withLogin); err == nil {
				t.Error("the server asked for no certificate")
			}
			key, err := x509.MarshalPKCS8PrivateKey(s.TLS.Certificates[0].PrivateKey)
			if err != nil {
				t.Fatal(err)
			}
			secret := hubSecret("login", corev1.SecretTypeTLS, "ca.crt", s.authority(), "tls.crt", s.authority(),
				"tls.key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
			mustFetchChart(t, &Fetcher{}, hubWith(secret), chart+withLogin)
		})
	})
	t.Run("Token", func(t *testing.T) {
		s := newTLSChartServer(t, tls.NoClientCert)
		s.publish(t, "1.0.0", packed(t, "1.0.0"))
		s.requireLogin()
		mustFetchChart(t, &Fetcher{}, hubWith(hubSecret("login", "", "caFile", s.authority(), "token", testPassword)), s.references()["Repository"]+withLogin)
	})
}

// The test's server stands in as a proxy for a registry that is not on loopback.
func TestARegistryNeedsConsentForPlainHTTP(t *testing.T) {
	s := newChartServer(t)
	proxy, _ := url.Parse(s.URL)
	for _, consent := range []bool{false, true} {
		c := connect(&url.URL{Scheme: schemeOCI, Host: "registry.example.com"}, credentials{plainHTTP: consent}, &cache{}, metadataRanges)
		c.toServer.Proxy, c.toOthers.Proxy = http.ProxyURL(proxy), http.ProxyURL(proxy)
		response, err := (&http.Client{Transport: c}).Get("http://registry.example.com/v2/")
		if err == nil {
			_ = response.Body.Close()
		}
		if c.close(); consent && err != nil || !consent && !errors.Is(err, errPlainHTTP) {
			t.Errorf("with insecurePlainHTTP %t: %v", consent, err)
		}
	}
}

func TestWrongSecrets(t *testing.T) {
	s := newChartServer(t)
	registry, archive := s.references()["Registry"]+withLogin, s.references()["Archive"]+withLogin
	for want, c := range map[string]struct {
		chart  string
		secret *corev1.Secret
	}{
		"there is no Secret shop/login on the hub":    {registry, hubSecret("other", "")},
		"namespace kube-system is neither":            {strings.Replace(registry, "login", "login, namespace: kube-system", 1), hubSecret("login", "")},
		"it has no credentials":                       {registry, hubSecret("login", "", "pasword", testPassword)},
		"type is kubernetes.io/service-account-token": {archive, hubSecret("login", corev1.SecretTypeServiceAccountToken, "token", testPassword)},
		"both a token and a username":                 {archive, hubSecret("login", "", "username", "team", "token", testPassword)},
		"takes no token":                              {registry, hubSecret("login", "", "token", testPassword)},
		"only to a verified server":                   {archive, hubSecret("login", "", "token", testPassword)},
		"control character":                           {archive, hubSecret("login", "", "username", "team", "password", "open\nsesame")},
		"needs both username and password":            {registry, hubSecret("login", "", "password", testPassword)},
		"has no certificate":                          {archive, hubSecret("login", "", "ca.crt", testPassword)},
		"are not a pair":                              {archive, hubSecret("login", "", "tls.key", testPassword)},
		"not a Docker configuration":                  {registry, hubSecret("login", corev1.SecretTypeDockerConfigJson, ".dockerconfigjson", testPassword)},
		"has no password for " + s.host():             {registry, hubSecret("login", corev1.SecretTypeDockerConfigJson, ".dockerconfigjson", dockerConfig("registry.example.com"))},
	} {
		_, err := fetchChart(t, &Fetcher{}, hubWith(c.secret), c.chart)
		wantFetchError(t, err, false, want)
	}
	if s.requests > 0 {
		t.Errorf("the server got %d requests", s.requests)
	}
}
