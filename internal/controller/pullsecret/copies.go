package pullsecret

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
)

// Options describe what to copy, and where.
type Options struct {
	// Source is a Secret of the type kubernetes.io/dockerconfigjson.
	Source types.NamespacedName
	// Copies are the Secrets that get all of the source's logins.
	Copies []types.NamespacedName
	// Logins are the Secrets that get one login each, in the keys username and password.
	Logins []Login

	HealthAddress string
}

// A Login is a Secret for one host, in the form that provider-helm reads.
type Login struct {
	Secret types.NamespacedName
	Host   string
}

// secretsFrom returns the Secrets that can be made from the source. If a login
// is missing, it returns the others along with the error.
func (o Options) secretsFrom(source *corev1.Secret) ([]*corev1apply.SecretApplyConfiguration, error) {
	if source.Type != corev1.SecretTypeDockerConfigJson {
		return nil, fmt.Errorf("the Secret %s has the type %s; %s", o.Source, source.Type, o.howToCreate())
	}
	text := source.Data[corev1.DockerConfigJsonKey]
	var config struct {
		Auths map[string]authn.AuthConfig `json:"auths"`
	}
	if json.Unmarshal(text, &config) != nil { // The decoder's error could quote a password.
		return nil, fmt.Errorf("the Secret %s does not hold a valid Docker configuration; %s", o.Source, o.howToCreate())
	}

	var secrets []*corev1apply.SecretApplyConfiguration
	for _, to := range o.Copies {
		secrets = append(secrets, corev1apply.Secret(to.Name, to.Namespace).WithType(source.Type).WithData(map[string][]byte{corev1.DockerConfigJsonKey: text}))
	}
	var missing []string
	for _, login := range o.Logins {
		auth, found := loginFor(config.Auths, login.Host)
		if !found {
			missing = append(missing, login.Host)
			continue
		}
		secrets = append(secrets, corev1apply.Secret(login.Secret.Name, login.Secret.Namespace).WithType(corev1.SecretTypeBasicAuth).
			WithData(map[string][]byte{corev1.BasicAuthUsernameKey: []byte(auth.Username), corev1.BasicAuthPasswordKey: []byte(auth.Password)}))
	}
	if len(missing) > 0 {
		return secrets, fmt.Errorf("the Secret %s has no username and password for %s; add them, or leave the host out of the addon's chartLoginHosts",
			o.Source, strings.Join(missing, ", "))
	}
	return secrets, nil
}

func (o Options) howToCreate() string {
	return fmt.Sprintf("make it with kubectl create secret docker-registry %s --namespace %s", o.Source.Name, o.Source.Namespace)
}

// loginFor prefers the entry with the shortest key, which is the one for the whole host.
func loginFor(auths map[string]authn.AuthConfig, host string) (authn.AuthConfig, bool) {
	for _, server := range slices.Sorted(maps.Keys(auths)) {
		if auth := auths[server]; hostOf(server) == hostOf(host) && auth.Username != "" && auth.Password != "" {
			return auth, true
		}
	}
	return authn.AuthConfig{}, false
}

// hostOf reduces a key of a Docker configuration, which may be a URL, to its host.
func hostOf(server string) string {
	host, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(server, "https://"), "http://"), "/")
	if host = strings.ToLower(host); strings.HasSuffix(host, ".docker.io") {
		return "docker.io"
	}
	return host
}
