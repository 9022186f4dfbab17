package health

import (
	"context"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

const (
	maxLines      = 5
	maxLinesBytes = 240
	maxLogBytes   = 64 << 10

	// lineMark starts each of several quoted lines. A message is one line, and logs often have the ASCII bar themselves.
	lineMark = "│ "

	// logsGone starts the response that the kubelet sends, with status 200, for a container that it has removed.
	logsGone = "unable to retrieve container logs for "
)

// withLastLines appends the last lines of a container's output to a result, if they can be read.
func (c checker) withLastLines(ctx context.Context, result Result, exit *containerExit) Result {
	output := exit.Message
	if output == "" {
		options := &corev1.PodLogOptions{Container: exit.container, Previous: exit.previous, TailLines: ptr.To[int64](maxLines), LimitBytes: ptr.To[int64](maxLogBytes)}
		log, err := c.cluster().CoreV1().Pods(exit.pod.Namespace).GetLogs(exit.pod.Name, options).DoRaw(ctx)
		if err != nil || strings.HasPrefix(string(log), logsGone) {
			return result
		}
		output = string(log)
	}
	result.Message += c.quote(ctx, exit.pod.Namespace, &exit.pod.Spec, output)
	return result
}

// quote returns the end of a container's output, masked and formatted to be appended to a message.
func (c checker) quote(ctx context.Context, namespace string, pod *corev1.PodSpec, output string) string {
	masked, err := MaskSecrets(ctx, c.cluster(), namespace, pod, output)
	if err != nil {
		return "; see its log, which is not quoted because its Secrets cannot be read to mask them"
	}
	if lines := lastLines(masked); lines != "" {
		return ": " + lines
	}
	return ""
}

// MaskSecrets masks the values of a pod's Secrets in its output, and fails if it cannot read one of them. A program
// that cannot connect often prints its password, and more people can read a status than a log.
func MaskSecrets(ctx context.Context, cluster kubernetes.Interface, namespace string, pod *corev1.PodSpec, output string) (string, error) {
	values := map[string]any{}
	for _, name := range secretsOf(pod) {
		secret, err := cluster.CoreV1().Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return "", err
		}
		for key, value := range secret.Data {
			// Mask each line separately, because the output may have only the end of a value.
			var lines []any
			for line := range strings.Lines(string(value)) {
				lines = append(lines, strings.TrimSpace(line))
			}
			values[name+"/"+key] = lines
		}
	}
	return masking.Secrets(output, map[string]any{"kind": "Secret", "stringData": values}), nil
}

// secretsOf returns the names of the Secrets that a pod uses in environment variables and volumes.
func secretsOf(pod *corev1.PodSpec) []string {
	names := sets.New[string]()
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, variable := range container.Env {
			if variable.ValueFrom != nil && variable.ValueFrom.SecretKeyRef != nil {
				names.Insert(variable.ValueFrom.SecretKeyRef.Name)
			}
		}
		for _, source := range container.EnvFrom {
			if source.SecretRef != nil {
				names.Insert(source.SecretRef.Name)
			}
		}
	}
	for _, volume := range pod.Volumes {
		if volume.Secret != nil {
			names.Insert(volume.Secret.SecretName)
		}
		for _, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
			if source.Secret != nil {
				names.Insert(source.Secret.Name)
			}
		}
	}
	return sets.List(names)
}

// unprintable matches a terminal's colour codes and other control characters.
var unprintable = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]`)

// Printable returns a container's output without colour codes and control characters, except tabs and newlines.
func Printable(output string) string { return unprintable.ReplaceAllString(output, "") }

// lastLines returns the end of a container's output as one short line.
func lastLines(output string) string {
	var lines []string
	for line := range strings.Lines(Printable(output)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	text := strings.Join(lines[max(0, len(lines)-maxLines):], " "+lineMark)
	if len(text) > maxLinesBytes {
		text = ellipsis + text[len(text)-maxLinesBytes+len(ellipsis):]
	}
	if strings.Contains(text, " "+lineMark) {
		text = lineMark + text
	}
	return strings.ToValidUTF8(text, "")
}

// Unfold returns a message with each line that it quotes from a container on a line of its own.
func Unfold(message string) string { return strings.ReplaceAll(message, " "+lineMark, "\n") }
