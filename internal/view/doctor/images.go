package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/internal/delivery/health"
	"github.com/flotilla-oam/flotilla/internal/input"
)

const (
	// pullSecretCopy is the name of the addon's copies of its pull Secret.
	pullSecretCopy = "flotilla-pull"
	// pullSecretCopier is the Deployment in KubeVela's namespace that keeps those copies up to date.
	pullSecretCopier = "flotilla-pull-secret"
)

type imageFacts struct {
	// pods are those in the addon's namespaces. failures are the Events that explain why images cannot be pulled.
	pods     fact[[]corev1.Pod]
	failures []corev1.Event

	pullSecret fact[pullSecret]
	copies     []secretCopy
}

// A pullSecret has the parts of the Secret that are safe to show.
type pullSecret struct {
	secretType corev1.SecretType
	hosts      []string
}

type secretCopy struct {
	ref
	// The value is true if the copy has the same content as the original.
	fact[bool]
}

func (h hub) readImages(ctx context.Context, p parameters) (f imageFacts) {
	namespaces := []string{systemNamespace}
	if p.CrossplaneNamespace != "" {
		namespaces = append(namespaces, p.CrossplaneNamespace)
	}
	for _, namespace := range namespaces {
		f.readPods(ctx, h, namespace, "")
	}
	if p.PullSecret == "" {
		return f
	}
	f.readPods(ctx, h, velaNamespace, "app.kubernetes.io/name="+pullSecretCopier)
	original := get[corev1.Secret](ctx, h, ref{"v1", "Secret", velaNamespace, p.PullSecret})
	content := original.value.Data[corev1.DockerConfigJsonKey]
	f.pullSecret = fact[pullSecret]{pullSecret{original.value.Type, loginHosts(content)}, original.err}
	for _, namespace := range namespaces {
		r := ref{"v1", "Secret", namespace, pullSecretCopy}
		copied := get[corev1.Secret](ctx, h, r)
		f.copies = append(f.copies, secretCopy{r, fact[bool]{slices.Equal(copied.value.Data[corev1.DockerConfigJsonKey], content), copied.err}})
	}
	return f
}

func (f *imageFacts) readPods(ctx context.Context, h hub, namespace, selector string) {
	pods := list[corev1.Pod](ctx, h, ref{"v1", "Pod", namespace, ""}, selector)
	f.pods = fact[[]corev1.Pod]{append(f.pods.value, pods.value...), cmp.Or(f.pods.err, pods.err)}
	if slices.ContainsFunc(pods.value, func(pod corev1.Pod) bool { return health.PullProblem(&pod, nil) != "" }) {
		// An error is ignored, because the finding names the image even without the Events.
		f.failures = append(f.failures, listWhere[corev1.Event](ctx, h, ref{"v1", "Event", namespace, ""}, "reason=Failed").value...)
	}
}

// loginHosts returns the registries that a Docker configuration has logins for.
func loginHosts(config []byte) []string {
	var parsed struct{ Auths map[string]json.RawMessage }
	if json.Unmarshal(config, &parsed) != nil {
		return nil
	}
	var hosts []string
	for _, key := range slices.Sorted(maps.Keys(parsed.Auths)) {
		hosts = append(hosts, hostOf(key))
	}
	return hosts
}

// hostOf returns the host of a registry, as written in a login or in an image's name.
func hostOf(registry string) string {
	host, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(registry, "https://"), "http://"), "/")
	if host == "index.docker.io" || host == "registry-1.docker.io" {
		return "docker.io"
	}
	return host
}

func (f imageFacts) checkPods() Finding {
	if f.pods.err != nil {
		return readFailure(f.pods.err, "list Pods in the addon's namespaces")
	}
	var names []string
	var first string
	for _, pod := range f.pods.value {
		if why := health.PullProblem(&pod, f.failures); why != "" && pod.DeletionTimestamp == nil {
			if names = append(names, pod.Namespace+"/"+pod.Name); first == "" {
				first = why
			}
		}
	}
	if len(names) == 0 {
		return newFinding(OK, "no pod of the addon is missing its image")
	}
	return newFinding(Fault, "images cannot be pulled for %s; in the first, %s", input.AbbreviateList(names), first).
		withFix("push the images with flotilla push-images, and check the addon's parameters registry, imageMirror and pullSecret")
}

func (f imageFacts) checkPullSecret(p fact[parameters]) Finding {
	name, host := p.value.PullSecret, hostOf(p.value.Registry)
	create := "kubectl create secret docker-registry " + name + " -n " + velaNamespace + " --docker-server=" + host + " --docker-username=USER --docker-password=PASSWORD"
	switch secret := f.pullSecret.value; {
	case p.err != nil:
		return configMapFailure(p)
	case name == "":
		return newFinding(OK, "the addon has none")
	case f.pullSecret.notFound():
		return newFinding(Fault, "the Secret %s/%s is missing", velaNamespace, name).withFix("%s", create)
	case f.pullSecret.err != nil:
		return readFailure(f.pullSecret.err, "get the Secret "+velaNamespace+"/"+name)
	case secret.secretType != corev1.SecretTypeDockerConfigJson || len(secret.hosts) == 0:
		return newFinding(Fault, "the Secret %s/%s is not a %s Secret with a login", velaNamespace, name, corev1.SecretTypeDockerConfigJson).withFix("delete it, and run %s", create)
	}
	for _, c := range f.copies {
		switch {
		case c.err != nil && !c.notFound():
			return readFailure(c.err, "get the "+c.String())
		case !c.value:
			return newFinding(Fault, "the %s is missing, or differs from %s/%s", c, velaNamespace, name).
				withFix("it is copied within seconds; if it is not, see kubectl logs -n %s deployment/%s", velaNamespace, pullSecretCopier)
		}
	}
	// It is not a fault if the registry has no login, because only a mirror may need one. A rejected login
	// shows up in the check of the pods.
	return newFinding(OK, "the Secret %s/%s has logins for %s", velaNamespace, name, input.AbbreviateList(f.pullSecret.value.hosts))
}
