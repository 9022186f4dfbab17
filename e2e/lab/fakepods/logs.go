package fakepods

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// LogRoute is the pattern under which to serve Logs.
const LogRoute = "GET /api/v1/namespaces/{namespace}/pods/{name}/log"

// Logs answers requests for the logs of a member's pods.
type Logs struct{ Member client.Reader }

func (l Logs) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var pod corev1.Pod
	if err := l.Member.Get(r.Context(), client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}, &pod); err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	query := r.URL.Query()
	named := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == query.Get("container") })
	lines, err := l.output(r.Context(), pod.Namespace, pod.Spec.Containers[max(named, 0)])
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	first := 0
	if tail, err := strconv.Atoi(query.Get("tailLines")); err == nil {
		first = len(lines) - tail
	}
	w.Header().Set("Content-Type", "text/plain")
	for i := max(first, 0); i < len(lines); i++ {
		if query.Get("timestamps") == "true" {
			_, _ = fmt.Fprint(w, pod.CreationTimestamp.Add(time.Duration(i)*time.Millisecond).UTC().Format(time.RFC3339Nano), " ")
		}
		_, _ = fmt.Fprintln(w, lines[i])
	}
}

// output returns what a container prints. Like many programs, one that cannot connect prints its password.
func (l Logs) output(ctx context.Context, namespace string, c corev1.Container) ([]string, error) {
	if !crashes(c) {
		return []string{
			"INFO starting " + c.Image,
			"INFO listening on :8080",
			"INFO GET /healthz 200 1ms",
			"INFO GET /v1/items?page=1 200 38ms",
			"INFO GET /v1/items/1042 200 21ms",
		}, nil
	}
	password := variable(c, passwordVariable)
	if password.ValueFrom != nil && password.ValueFrom.SecretKeyRef != nil {
		var secret corev1.Secret
		ref := password.ValueFrom.SecretKeyRef
		if err := l.Member.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, &secret); err != nil {
			return nil, err
		}
		password.Value = string(secret.Data[ref.Key])
	}
	return []string{
		"INFO starting " + c.Image,
		fmt.Sprintf("INFO connecting as %s with the password %s", c.Name, password.Value),
		fmt.Sprintf("FATAL lookup %s: no such host", variable(c, hostVariable).Value),
	}, nil
}
