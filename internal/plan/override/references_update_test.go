package override

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// changing marks the text of a manifest that is to change, as in <before|after>.
var changing = regexp.MustCompile(`<([^|<>]*)\|([^|<>]*)>`)

func manifestOf(apiVersion, kind, metadata, rest string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {%s}, %s}", apiVersion, kind, metadata, rest)
}

func coreObject(kind, metadata string) string { return manifestOf("v1", kind, metadata, "") }

func podWith(metadata, spec string) string {
	return manifestOf("v1", "Pod", metadata, "spec: {"+spec+"}")
}

func changeOf(identifier, change string) string {
	return "{resourceIdentifier: {" + identifier + "}, override: {" + change + "}},"
}

func renameOf(identifier, to string) string {
	return changeOf(identifier, "metadataOverride: {name: "+to+"}")
}

func moveOf(identifier, to string) string {
	return changeOf(identifier, "metadataOverride: {namespace: "+to+"}")
}

// overrideAll applies overrides to objects, each of a component of its own.
func overrideAll(t *testing.T, overrides string, manifests ...string) ([]*Object, input.Problems) {
	t.Helper()
	policy, problems := Parse("pol", toJSON(t, "clusterSetOverrides: ["+inProd(overrides)+"]"), field.NewPath("p"), nil)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	var objects []*Object
	crds := widgetCatalog(t)
	for i, manifest := range manifests {
		rendered := &unstructured.Unstructured{Object: toMap(t, changing.ReplaceAllString(manifest, "$1"))}
		objects = append(objects, &Object{Component: fmt.Sprint(i), Rendered: rendered, Final: rendered, CRDs: crds})
	}
	problems = For(cluster, []Policy{policy}).Apply(objects, nil)
	for i, object := range objects {
		if diff := cmp.Diff(toMap(t, changing.ReplaceAllString(manifests[i], "$1")), object.Rendered.Object); diff != "" {
			t.Errorf("a rendered object, which clusters share, was changed:\n%s", diff)
		}
	}
	return objects, problems
}

func TestReferencesAreUpdatedAfterRenamesAndMoves(t *testing.T) {
	const (
		here, renamed, moved = "name: x, namespace: a", "name: <x|z>, namespace: a", "name: x, namespace: <a|b>"
		rbac, admission      = "rbac.authorization.k8s.io/v1", "admissionregistration.k8s.io/v1"
		usesAll              = `serviceAccountName: <x|z>, imagePullSecrets: [{name: <x|z>}, {name: other}], initContainers: [{envFrom: [{secretRef: {name: <x|z>}}]}],
			containers: [{name: x, env: [{name: x, valueFrom: {configMapKeyRef: {name: <x|z>, key: x}}}]}],
			volumes: [{name: x, persistentVolumeClaim: {claimName: <x|z>}}, {projected: {sources: [{secret: {name: <x|z>}}]}}]`
		template = "template: {spec: {" + usesAll + "}}"
		user     = "name: user, namespace: a"
	)
	mounts := func(name string) string { return "volumes: [{name: v, configMap: {name: " + name + "}}]" }
	hpa := func(target string) string {
		return manifestOf("autoscaling/v2", "HorizontalPodAutoscaler", user, "spec: {scaleTargetRef: {"+target+"}}")
	}
	bindsDefault := func(namespace string) string {
		return manifestOf(rbac, "ClusterRoleBinding", "name: binding", "subjects: [{kind: ServiceAccount, name: default, namespace: "+namespace+"}]")
	}
	settings := coreObject("ConfigMap", renamed)
	cases := map[string]struct {
		overrides string
		objects   []string
	}{
		"EveryWorkload": {renameOf("name: x", "z"), []string{
			settings, coreObject("Secret", renamed), coreObject("ServiceAccount", renamed), coreObject("PersistentVolumeClaim", renamed),
			podWith(user, usesAll), manifestOf("apps/v1", "DaemonSet", user, "spec: {"+template+"}"),
			manifestOf("batch/v1", "CronJob", user, "spec: {jobTemplate: {spec: {"+template+"}}}"),
			manifestOf("serving.knative.dev/v1", "Service", user, "spec: {"+template+"}"),
			manifestOf("example.com/v1", "Gadget", user, "spec: {workers: [{"+template+"}]}"),
		}},
		"ByMergePatch":      {changeOf("name: x", "mergePatch: {metadata: {name: z}}"), []string{settings, podWith(user, mounts("<x|z>"))}},
		"ByJSONPatch":       {changeOf("name: x", "specOverride: [{op: replace, path: /metadata/name, value: z}]"), []string{settings, podWith(user, mounts("<x|z>"))}},
		"ByReplaceManifest": {changeOf("name: x", "replaceManifest: {metadata: {name: z}}"), []string{settings, podWith(user, mounts("<x|z>"))}},
		"OnlyItsOwnKindAndNamespace": {renameOf("kind: ConfigMap", "z"), []string{
			settings, podWith(user, "imagePullSecrets: [{name: x}]"), podWith("name: user, namespace: b", mounts("x")),
			manifestOf("example.com/v1", "Gadget", user, "spec: {manifest: "+podWith(user, "containers: [], "+mounts("x"))+"}"),
		}},
		"Autoscaler": {renameOf("kind: Deployment", "z"), []string{
			manifestOf("apps/v1", "Deployment", renamed, ""), hpa("apiVersion: apps/v1, kind: Deployment, name: <x|z>"), hpa("apiVersion: apps/v1, kind: StatefulSet, name: x"),
			manifestOf("keda.sh/v1alpha1", "ScaledObject", user, "spec: {scaleTargetRef: {name: <x|z>}}"),
		}},
		"AnotherKind": {changeOf("kind: Deployment", "mergePatch: {apiVersion: example.com/v1, kind: Gadget}"), []string{
			manifestOf("<apps|example.com>/v1", "<Deployment|Gadget>", here, ""), hpa("apiVersion: <apps|example.com>/v1, kind: <Deployment|Gadget>, name: x"),
		}},
		"Backends": {renameOf("apiVersion: v1, name: x", "z"), []string{
			coreObject("Service", renamed), coreObject("Secret", renamed), manifestOf("serving.knative.dev/v1", "Service", here, ""),
			manifestOf("networking.k8s.io/v1", "Ingress", user+", annotations: {nginx.ingress.kubernetes.io/auth-tls-secret: a/<x|z>}",
				"spec: {tls: [{secretName: <x|z>}], rules: [{http: {paths: [{backend: {service: {name: <x|z>}}}]}}]}"),
			manifestOf("apps/v1", "StatefulSet", user, "spec: {serviceName: <x|z>}"),
			manifestOf("gateway.networking.k8s.io/v1", "HTTPRoute", user, "spec: {rules: [{backendRefs: [{name: <x|z>}]}]}"),
			manifestOf("serving.knative.dev/v1beta1", "DomainMapping", user, "spec: {ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: x}}"),
		}},
		"Roles": {renameOf("name: x", "z"), []string{
			settings, coreObject("ServiceAccount", renamed),
			manifestOf(rbac, "ClusterRole", "name: <x|z>", "rules: [{apiGroups: [''], resources: [configmaps, secrets], resourceNames: [w, <x|z>]}, {apiGroups: [''], resources: [secrets], resourceNames: [x]}]"),
			manifestOf(rbac, "RoleBinding", user, "roleRef: {kind: ClusterRole, name: <x|z>}, subjects: [{kind: ServiceAccount, name: <x|z>}, {kind: User, name: x}]"),
		}},
		"SwapAndChain": {renameOf("name: p", "q") + renameOf("name: q", "p") + renameOf("name: r", "s") + renameOf("name: s", "t"), []string{
			coreObject("Secret", "name: <p|q>"), coreObject("Secret", "name: <q|p>"), coreObject("Secret", "name: <r|s>"), coreObject("Secret", "name: <s|t>"),
			podWith("name: user", "imagePullSecrets: [{name: <p|q>}, {name: <q|p>}, {name: <r|s>}, {name: <s|t>}]"),
		}},
		"SetByPointerStays": {
			renameOf("name: x", "z") + changeOf("kind: Pod", "specOverride: [{op: replace, path: /spec/volumes/0/configMap/name, value: x}]") +
				changeOf("kind: Pod", "mergePatch: {spec: {volumes: [{name: w, configMap: {optional: true}}]}}"),
			[]string{settings, podWith(user, "volumes: [{name: v, configMap: {name: x}}, {name: w, configMap: {name: <x|z><|, optional: true>}}]")},
		},
		"ShiftedByJSONPatch": {
			renameOf("name: x", "z") + changeOf("kind: Pod", "specOverride: [{op: test, path: /spec/volumes/0/configMap/name, value: x}, "+
				"{op: replace, path: /spec/volumes/0/configMap/name, value: x}, {op: add, path: /spec/volumes/0, value: {configMap: {name: x}}}]"),
			[]string{settings, podWith(user, "volumes: [<|{configMap: {name: z}}, >{configMap: {name: x}}]")},
		},
		"InAReplacedList": {
			renameOf("name: x", "z") + changeOf("kind: Ingress", "mergePatch: {spec: {rules: [{host: live, http: {paths: [{backend: {service: {name: x}}}]}}]}}"),
			[]string{
				coreObject("Service", renamed),
				manifestOf("networking.k8s.io/v1", "Ingress", user, "spec: {rules: [{host: <test|live>, http: {paths: [{backend: {service: {name: <x|z>}}}]}}]}"),
			},
		},
		"InAReplacedManifest": {renameOf("name: x", "z") + changeOf("kind: Pod", "replaceManifest: {spec: {hostname: h, "+mounts("x")+"}}"), []string{
			settings, podWith(user, "<|hostname: h, >"+mounts("<x|z>")),
		}},
		"AddedByAPatch": {renameOf("name: x", "z") + changeOf("kind: Pod", "mergePatch: {spec: {"+mounts("x")+"}}"), []string{
			settings, podWith(user, "<|"+mounts("z")+">"),
		}},
		"AddedByANewName": {renameOf("name: x", "z") + renameOf("name: w", "x") + changeOf("kind: Pod", "mergePatch: {spec: {"+mounts("x")+"}}"), []string{
			settings, coreObject("ConfigMap", "name: <w|x>, namespace: a"), podWith(user, "<|"+mounts("x")+">"),
		}},
		"AddedAfterAMove": {moveOf("kind: Pod", "b") + changeOf("kind: Pod", "mergePatch: {spec: {"+mounts("x")+"}}"), []string{
			coreObject("ConfigMap", here), podWith(moved, "<|"+mounts("x")+">"),
		}},
		"DefaultAccountMovesWithItsPods": {moveOf("", "b"), []string{podWith(moved, ""), bindsDefault("<a|b>"), bindsDefault("elsewhere")}},
		"DefaultAccountStaysWithAPod":    {moveOf("name: x", "b"), []string{podWith(moved, ""), podWith(user, ""), bindsDefault("a")}},
		"DefaultAccountOfOtherPods":      {moveOf("", "b"), []string{podWith(moved, "serviceAccountName: own"), bindsDefault("a")}},
		"DeletedByItsOldName": {renameOf("name: x", "z") + changeOf("kind: Pod", "mergePatch: {spec: {imagePullSecrets: [{name: x, $patch: delete}]}}"), []string{
			coreObject("Secret", renamed), podWith(user, "imagePullSecrets: [<{name: x}, |>{name: w}], volumes: [{secret: {secretName: <x|z>}}]"),
		}},
		"EverythingMoves": {moveOf("", "b"), []string{
			coreObject("ServiceAccount", moved), coreObject("Service", moved), podWith(moved, "serviceAccountName: x"), coreObject("Namespace", "name: unused"),
			manifestOf(rbac, "ClusterRoleBinding", "name: x", "subjects: [{kind: ServiceAccount, name: x, namespace: <a|b>}, {kind: ServiceAccount, name: other, namespace: a}]"),
			manifestOf(admission, "MutatingWebhookConfiguration", "name: x", "webhooks: [{clientConfig: {service: {"+moved+"}}}]"),
			manifestOf("apiregistration.k8s.io/v1", "APIService", "name: x", "spec: {service: {"+moved+"}}"),
			manifestOf("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: x", "spec: {conversion: {webhook: {clientConfig: {service: {"+moved+"}}}}}"),
			manifestOf(admission, "ValidatingAdmissionPolicy", "name: x<, namespace: a|>", ""), manifestOf("example.com/v1", "Widget", "name: x<, namespace: a|>", ""),
			manifestOf("example.com/v1", "Gadget", moved, ""),
		}},
		"NoNamespaceByPatch": {changeOf("", "mergePatch: {metadata: {namespace: b}}, specOverride: [{op: add, path: /metadata/namespace, value: c}]"), []string{coreObject("PersistentVolume", "name: x")}},
		"SubjectGainsANamespace": {moveOf("kind: ServiceAccount", "b"), []string{
			coreObject("ServiceAccount", moved), manifestOf(rbac, "RoleBinding", user, "subjects: [{kind: ServiceAccount, name: x<|, namespace: b>}]"),
		}},
		"NamespaceMovesWithItsObjects":    {moveOf("", "b"), []string{coreObject("Namespace", "name: <a|b>"), coreObject("Secret", moved)}},
		"NamespaceStaysWithAnObjectInIt":  {moveOf("name: a", "b") + moveOf("name: x", "b"), []string{coreObject("Namespace", "name: a"), coreObject("Secret", moved), coreObject("Secret", user)}},
		"NamespaceStaysIfTheOtherIsThere": {moveOf("", "b"), []string{coreObject("Namespace", "name: a"), coreObject("Namespace", "name: b"), coreObject("Secret", moved)}},
		"NamespaceIsRenamed": {renameOf("kind: Namespace", "b") + moveOf("name: user", "a"), []string{
			coreObject("Namespace", "name: <a|b>"), coreObject("ConfigMap", moved), podWith(moved, mounts("x")), coreObject("Secret", user),
			manifestOf(rbac, "ClusterRoleBinding", "name: x", "subjects: [{kind: ServiceAccount, name: default, namespace: <a|b>}]"),
		}},
		"AnotherTakesItsPlace": {moveOf("kind: Pod", "b"), []string{coreObject("ConfigMap", here), coreObject("ConfigMap", "name: x, namespace: b"), podWith(moved, mounts("x"))}},
		"RestatedAfterAMove":   {moveOf("kind: Pod", "b") + changeOf("kind: Pod", "mergePatch: {spec: {"+mounts("x")+"}}"), []string{coreObject("ConfigMap", here), podWith(moved, mounts("x"))}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			objects, problems := overrideAll(t, tc.overrides, tc.objects...)
			if len(problems) > 0 {
				t.Fatal(problems)
			}
			for i, object := range objects {
				if diff := cmp.Diff(toMap(t, changing.ReplaceAllString(tc.objects[i], "$2")), object.Final.Object); diff != "" {
					t.Errorf("%s, -want +got:\n%s", Describe(object.Rendered), diff)
				}
			}
		})
	}
}

var (
	settingsInA = coreObject("ConfigMap", "name: x, namespace: a")
	podInA      = podWith("name: p, namespace: a", "volumes: [{name: v, configMap: {name: x}}]")
)

func TestBrokenReferencesAreRefused(t *testing.T) {
	const refers = "Pod a/p: /spec/volumes/0/configMap/name refers to ConfigMap a/x, "
	role := manifestOf("rbac.authorization.k8s.io/v1", "Role", "name: r, namespace: a", "rules: [{apiGroups: ['*'], resources: [secrets, services], resourceNames: [s]}]")
	cases := map[string]struct{ overrides, want string }{
		"TargetMoves":   {moveOf("kind: ConfigMap", "b"), refers + "and works only within one namespace, but the Pod ends in a and the ConfigMap in b; move both"},
		"ReferrerMoves": {moveOf("kind: Pod", "b"), refers + "and works only within one namespace, but the Pod ends in b and the ConfigMap in a; move both"},
		"AnotherKind":   {changeOf("kind: ConfigMap", "mergePatch: {kind: Secret}"), refers + "which is now a Secret; set the reference in an override"},
		"SharedName":    {renameOf("kind: Secret", "t"), "Role a/r: /rules/0/resourceNames/0 refers to Secret a/s, and also to Service a/s, and their names now differ"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, problems := overrideAll(t, tc.overrides, settingsInA, podInA, role, coreObject("Secret", "name: s, namespace: a"), coreObject("Service", "name: s, namespace: a"))
			if len(problems) != 1 || !strings.Contains(problems.Error(), tc.want) || !strings.Contains(problems[0].Path, "manifestOverrides[0].override.") {
				t.Errorf("got %q, want %q at the override", problems.Error(), tc.want)
			}
		})
	}
}

func TestAnUpdatedReferenceIsAttributedToTheRename(t *testing.T) {
	overrides := renameOf("kind: ConfigMap", "z") + changeOf("kind: ConfigMap", "mergePatch: {data: {a: b}}")
	objects, _ := overrideAll(t, overrides, settingsInA, podInA, coreObject("Secret", "name: x, namespace: a"))
	pod, bystander := objects[1], objects[2]
	if len(pod.Writes) != 1 || !pod.Writes[0].Follows || pod.Writes[0].Path != objects[0].Writes[0].Path || pod.Writes[0].Set != "prod" {
		t.Errorf("got the writes %+v, want one that follows the rename", pod.Writes)
	}
	if bystander.Final != bystander.Rendered {
		t.Error("an object that did not change is no longer shared")
	}
}

func TestReferencesAcrossSteps(t *testing.T) {
	const refused = "which another step deploys"
	restated := changeOf("kind: Pod", "mergePatch: {spec: {volumes: [{name: v, configMap: {name: z}}]}}")
	cases := map[string]struct {
		target, onTarget, onPod string
		refused                 bool
	}{
		"Renamed":          {settingsInA, renameOf("", "z"), "", true},
		"Moved":            {settingsInA, "", moveOf("", "b"), true},
		"NamespaceRenamed": {coreObject("Namespace", "name: a"), renameOf("", "b"), "", true},
		"BothMoved":        {settingsInA, moveOf("", "b"), moveOf("", "b"), false},
		"SetByAnOverride":  {settingsInA, renameOf("", "z"), restated, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			targets, _ := overrideAll(t, tc.onTarget, tc.target)
			pods, _ := overrideAll(t, tc.onPod, podInA)
			for _, problems := range []input.Problems{CheckAcrossSteps(targets, pods), CheckAcrossSteps(pods, targets)} {
				if tc.refused != (len(problems) > 0) || tc.refused && !strings.Contains(problems.Error(), refused) {
					t.Errorf("got %q, want a refusal: %t", problems.Error(), tc.refused)
				}
			}
		})
	}
}
