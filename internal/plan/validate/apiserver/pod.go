package apiserver

import (
	"math"
	"reflect"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flotilla-oam/flotilla/internal/input"
)

func podRules() map[reflect.Type]Rule {
	trimmedImage := At("image", textThat(func(s string) bool { return s == strings.TrimSpace(s) }, "begins or ends with a space; remove that"))
	return map[reflect.Type]Rule{
		reflect.TypeFor[corev1.Pod](): All(mountsFindVolumes("spec"), Each("spec.initContainers", trimmedImage), Each("spec.containers", trimmedImage)),
		reflect.TypeFor[corev1.PodSpec](): All(
			unique("name", "containers", "initContainers"), forbidden("in a manifest", "ephemeralContainers"),
			Each("initContainers", when(not(is("restartPolicy", "Always")),
				forbidden("in an init container without restartPolicy: Always", "lifecycle", "livenessProbe", "readinessProbe", "startupProbe"))),
			At("serviceAccountName", subdomain), At("nodeName", subdomain), At("priorityClassName", subdomain), At("runtimeClassName", subdomain),
			At("hostname", label), At("subdomain", label), At("nodeSelector", labelSet), At("activeDeadlineSeconds", between(1, math.MaxInt32)),
			when(is("dnsPolicy", "None"), neededFor("dnsPolicy: None", "dnsConfig.nameservers")),
			when(is("hostPID", true), when(is("shareProcessNamespace", true), refuse("shareProcessNamespace", "cannot be true with hostPID; remove one of the two"))),
			when(is("hostNetwork", true), Each("containers", Each("ports", listensOnHostPort)),
				Each("securityContext.sysctls", At("name", textThat(func(s string) bool { return !strings.HasPrefix(s, "net.") && !strings.HasPrefix(s, "net/") },
					"would change the node's network, which the pod shares; remove it, or hostNetwork")))),
			takesEachHostPortOnce, sleepsEndInTime,
		),
		reflect.TypeFor[corev1.PodSecurityContext](): All(
			At("runAsUser", userID), At("runAsGroup", userID), At("fsGroup", userID), Each("supplementalGroups", userID), unique("name", "sysctls")),
		reflect.TypeFor[corev1.Sysctl](): At("name", textThat(sysctlName.MatchString, "not the name of a sysctl; write one such as net.core.somaxconn")),
		reflect.TypeFor[corev1.PodDNSConfig](): All(
			Each("nameservers", ipAddress), Each("searches", format(isSearchDomain, "not a valid domain; use "+subdomainFormat)), Each("options", Required("name")),
			when(func(config any) bool { return len(list(config, "nameservers")) > 3 }, refuse("nameservers", "has more than 3; remove some"))),
		reflect.TypeFor[corev1.HostAlias]():         All(At("ip", ipAddress), Each("hostnames", subdomain)),
		reflect.TypeFor[corev1.PodReadinessGate]():  At("conditionType", labelKey),
		reflect.TypeFor[corev1.PodSchedulingGate](): At("name", labelKey),
	}
}

var sysctlName = regexp.MustCompile(`^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$`)

// isSearchDomain allows underscores, and a dot at the end or alone.
func isSearchDomain(domain string) []string {
	if domain == "." {
		return nil
	}
	return validation.IsDNS1123Subdomain(strings.ReplaceAll(strings.TrimSuffix(domain, "."), "_", "x"))
}

func listensOnHostPort(port any) []input.FieldError {
	if onHost := number(port, "hostPort"); onHost != 0 && onHost != number(port, "containerPort") {
		return problemAt("hostPort", "must equal containerPort with hostNetwork; remove it")
	}
	return nil
}

func takesEachHostPortOnce(pod any) (problems []input.FieldError) {
	type socket struct {
		ip, protocol string
		port         int64
	}
	seen := map[socket]bool{}
	for i, container := range list(pod, "containers") {
		for j, port := range list(container, "ports") {
			s := socket{text(port, "hostIP"), strings.TrimPrefix(text(port, "protocol"), string(corev1.ProtocolTCP)), number(port, "hostPort")}
			if seen[s] {
				problems = append(problems, input.NewFieldError(input.FieldPath{"containers", i, "ports", j, "hostPort"}, "an earlier port has the hostPort %d too; give each its own", s.port)...)
			} else if s.port != 0 {
				seen[s] = true
			}
		}
	}
	return problems
}

func sleepsEndInTime(pod any) (problems []input.FieldError) {
	grace, isSet := get(pod, "terminationGracePeriodSeconds").(int64)
	if !isSet {
		grace = corev1.DefaultTerminationGracePeriodSeconds
	}
	for _, containers := range []string{"initContainers", "containers"} {
		for i, container := range list(pod, containers) {
			for _, hook := range []string{"lifecycle.postStart.sleep", "lifecycle.preStop.sleep"} {
				if sleep := get(container, hook); sleep != nil && (number(sleep, "seconds") < 0 || number(sleep, "seconds") > grace) {
					problems = append(problems, under(problemAt(hook+".seconds", "must be from 0 to the pod's terminationGracePeriodSeconds"), containers, i)...)
				}
			}
		}
	}
	return problems
}
