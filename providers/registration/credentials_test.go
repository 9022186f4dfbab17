package registration

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const secretWord = "hunter2"

// kubeconfigOf takes the fields of a cluster and of a user, in YAML's flow style.
func kubeconfigOf(cluster, user string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
clusters: [{name: c, cluster: {%s}}]
users: [{name: u, user: {%s}}]
contexts:
- {name: main, context: {cluster: c, user: u}}
`, cluster, user)
}

const otherContext = "- {name: other, context: {cluster: absent, user: u}}\n"

func embedded(field string, data []byte) string {
	return field + "-data: " + base64.StdEncoding.EncodeToString(data)
}

func TestParseKubeconfig(t *testing.T) {
	ca, user := selfSigned(t, "127.0.0.1", time.Hour), selfSigned(t, "127.0.0.1", time.Hour)
	cluster := `server: "https://127.0.0.1:6443/k8s", ` + embedded("certificate-authority", ca.cert)
	type data = map[string][]byte
	withToken := data{"endpoint": []byte("https://127.0.0.1:6443/k8s"), "ca.crt": ca.cert, "token": []byte("abc")}
	cases := map[string]struct {
		reason, kubeconfig, wantType string
		want                         data
	}{
		"OnlyContext":    {"A sole context needs no naming.", kubeconfigOf(cluster, "token: abc"), "ServiceAccountToken", withToken},
		"CurrentContext": {"Other contexts are ignored.", kubeconfigOf(cluster, "token: abc") + otherContext + "current-context: main", "ServiceAccountToken", withToken},
		"SameServerName": {"A server name that changes nothing is harmless.", kubeconfigOf(cluster+", tls-server-name: 127.0.0.1", "token: abc"), "ServiceAccountToken", withToken},
		"Certificate": {
			"KubeVela stores one credential, and the API server would go by the certificate.",
			kubeconfigOf(cluster, "token: abc, "+embedded("client-certificate", user.cert)+", "+embedded("client-key", user.key)),
			"X509Certificate", data{"endpoint": withToken["endpoint"], "ca.crt": ca.cert, "tls.crt": user.cert, "tls.key": user.key},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			c, err := parseKubeconfig([]byte(tc.kubeconfig))
			if err != nil {
				t.Fatalf("%s\n%v", tc.reason, err)
			}
			gotType, got := secretData(c)
			if diff := cmp.Diff(tc.wantType, gotType) + cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestParseKubeconfigRefuses(t *testing.T) {
	one, another := selfSigned(t, "127.0.0.1", time.Hour), selfSigned(t, "127.0.0.1", time.Hour)
	const server, token = `server: "https://127.0.0.1"`, "token: " + secretWord
	ca := embedded("certificate-authority", one.cert)
	at := func(address string) string { return kubeconfigOf(fmt.Sprintf("server: %q, %s", address, ca), token) }
	cluster := func(field string) string { return kubeconfigOf(server+", "+ca+", "+field, token) }
	user := func(fields string) string { return kubeconfigOf(server+", "+ca, fields) }
	cases := map[string]struct{ reason, kubeconfig, want string }{
		"NotYAML":          {"The parser's error would quote the text.", "{" + token, "not a kubeconfig"},
		"BareToken":        {"A token alone names no cluster.", secretWord, "not a kubeconfig"},
		"BadBase64":        {"The decoder's error may quote the key.", user("client-key-data: " + secretWord + "!"), "not a kubeconfig"},
		"Empty":            {"There is nothing to join.", "", "no current context"},
		"TwoContexts":      {"Guessing could join the wrong cluster.", user(token) + otherContext, "no current context"},
		"UnknownContext":   {"The named context is not replaced by another.", user(token) + "current-context: " + secretWord, "no current context"},
		"UnknownCluster":   {"The context leads nowhere.", user(token) + otherContext + "current-context: other", "no current context"},
		"PlainHTTP":        {"Credentials would go in the clear.", at("http://127.0.0.1"), "not an https://"},
		"NoHost":           {"An empty host would mean this machine.", at("https://:6443"), "not an https://"},
		"BadAddress":       {"The parser's error would quote the address.", at("https://127.0.0.1:" + secretWord), "not an https://"},
		"PasswordInServer": {"The endpoint is shown in status.", at("https://me:" + secretWord + "@127.0.0.1"), "not an https://"},
		"QueryInServer":    {"The query would be shown in status.", at("https://127.0.0.1?token=" + secretWord), "a query"},
		"Insecure":         {"Verification is never off.", cluster("insecure-skip-tls-verify: true"), "verification off"},
		"CAFile":           {"No file is read.", cluster("certificate-authority: " + secretWord), "names a CA file"},
		"NoCA":             {"KubeVela would skip verification.", kubeconfigOf(server, token), "no CA certificate"},
		"GarbageCA":        {"A CA must be a certificate.", kubeconfigOf(server+", "+embedded("certificate-authority", []byte(secretWord)), token), "no CA certificate"},
		"Proxy":            {"The gateway knows no such proxy.", cluster(`proxy-url: "ftp://me:` + secretWord + `@127.0.0.1"`), "proxy-url"},
		"ServerName":       {"KubeVela cannot store a server name.", cluster("tls-server-name: " + secretWord), "tls-server-name"},
		"Exec":             {"No program is run.", user(token + ", exec: {command: " + secretWord + "}"), "plugin"},
		"AuthProvider":     {"No plugin is run.", user(token + ", auth-provider: {name: " + secretWord + "}"), "plugin"},
		"TokenFile":        {"It could name the controller's own token.", user("tokenFile: " + secretWord), "credentials file"},
		"CertificateFile":  {"No file is read.", user(token + ", client-certificate: " + secretWord), "credentials file"},
		"KeyFile":          {"No file is read.", user(token + ", client-key: " + secretWord), "credentials file"},
		"AsUser":           {"Dropping it would give more rights than were meant.", user(token + ", as: " + secretWord), "impersonates"},
		"AsGroup":          {"The same goes for groups.", user(token + ", as-groups: [" + secretWord + "]"), "impersonates"},
		"AsUID":            {"And for a UID.", user(token + ", as-uid: " + secretWord), "impersonates"},
		"AsExtra":          {"And for extras.", user(token + ", as-user-extra: {scope: [" + secretWord + "]}"), "impersonates"},
		"WrongKey":         {"The key is another certificate's.", user(embedded("client-certificate", one.cert) + ", " + embedded("client-key", another.key)), "not a pair"},
		"Password":         {"KubeVela stores no password.", user("username: me, password: " + secretWord), "no credentials"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, err := parseKubeconfig([]byte(tc.kubeconfig))
			if err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Fatalf("%s\nwant an error with %q, got %v", tc.reason, tc.want, err)
			}
			if strings.Contains(err.Error(), secretWord) || strings.Contains(err.Error(), "BEGIN") {
				t.Errorf("the error quotes the kubeconfig: %v", err)
			}
		})
	}
}
