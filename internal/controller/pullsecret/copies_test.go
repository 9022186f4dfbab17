package pullsecret

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestSecretsFromASource(t *testing.T) {
	const password = "s3cret:with-a-colon"
	plain := fmt.Sprintf(`{"username": "robot", "password": %q}`, password)
	encoded := fmt.Sprintf(`{"auth": %q}`, base64.StdEncoding.EncodeToString([]byte("robot:"+password)))
	for name, c := range map[string]struct {
		host, server, entry string
		secretType          corev1.SecretType
		wantCopy, wantLogin bool
		wantError           string
	}{
		"UsernameAndPassword": {host: "example.com", server: "example.com", entry: plain, wantCopy: true, wantLogin: true},
		"AsDockerLoginWrites": {host: "example.com:5000", server: "https://example.com:5000/v2/", entry: encoded, wantCopy: true, wantLogin: true},
		"DockerHub":           {host: "registry-1.docker.io", server: "https://index.docker.io/v1/", entry: encoded, wantCopy: true, wantLogin: true},
		"AnotherHost":         {host: "example.com", server: "example.com.test", entry: plain, wantCopy: true, wantError: "no username and password for example.com;"},
		"AnotherPort":         {host: "example.com", server: "example.com:5000", entry: plain, wantCopy: true, wantError: "chartLoginHosts"},
		"CredentialHelper":    {host: "example.com", server: "example.com", entry: "{}", wantCopy: true, wantError: "no username and password"},
		"Malformed":           {host: "example.com", server: "example.com", entry: fmt.Sprintf(`{"auth": %q}`, password), wantError: "valid Docker configuration"},
		"Opaque": {
			host: "example.com", server: "example.com", entry: plain, secretType: corev1.SecretTypeOpaque,
			wantError: "has the type Opaque; make it with kubectl create secret docker-registry registry --namespace vela-system",
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := Options{
				Source: types.NamespacedName{Namespace: "vela-system", Name: "registry"},
				Copies: []types.NamespacedName{{Namespace: "pods", Name: "copy"}},
				Logins: []Login{{types.NamespacedName{Namespace: "charts", Name: "login"}, c.host}},
			}
			config := fmt.Sprintf(`{"auths": {%q: %s}}`, c.server, c.entry)
			source := &corev1.Secret{Type: corev1.SecretTypeDockerConfigJson, Data: map[string][]byte{corev1.DockerConfigJsonKey: []byte(config), "other": {1}}}
			if c.secretType != "" {
				source.Type = c.secretType
			}
			secrets, err := o.secretsFrom(source)
			if (err == nil) != (c.wantError == "") || err != nil && (!strings.Contains(err.Error(), c.wantError) || strings.Contains(err.Error(), password)) {
				t.Errorf("got the error %v, want %q and no password", err, c.wantError)
			}

			got, want := map[string]string{}, map[string]string{}
			for _, secret := range secrets {
				for key, value := range secret.Data {
					got[*secret.Namespace+"/"+*secret.Name+" "+key] = string(value)
				}
			}
			if c.wantCopy {
				want["pods/copy .dockerconfigjson"] = config
			}
			if c.wantLogin {
				want["charts/login username"], want["charts/login password"] = "robot", password
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}
