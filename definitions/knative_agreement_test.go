package definitions_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/internal/plan/validate"
)

// serviceWith returns a Knative Service whose spec has some fields.
func serviceWith(t *testing.T, spec string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal([]byte("{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {name: web}, spec: {"+spec+"}}"), object))
	return object
}

func withPod(fields string) string { return "template: {spec: {" + fields + "}}" }

func withContainer(fields string) string {
	return withPod("containers: [{image: web, " + fields + "}]")
}

func withVolume(source, mount string) string {
	return withPod("volumes: [{name: v, " + source + "}], containers: [{image: web, volumeMounts: [{name: v, mountPath: /v, " + mount + "}]}]")
}

// allFeatures turns on every feature that makes Knative accept more.
func allFeatures() map[string]string {
	features := map[string]string{"multi-container-probing": "enabled", "kubernetes.containerspec-addcapabilities": "enabled"}
	for _, name := range []string{
		"affinity", "dnsconfig", "dnspolicy", "fieldref", "hostaliases", "hostipc", "hostnetwork", "hostpid", "init-containers", "nodeselector",
		"persistent-volume-claim", "persistent-volume-write", "priorityclassname", "runtimeclassname", "schedulername", "securitycontext",
		"shareprocessnamespace", "tolerations", "topologyspreadconstraints", "volumes-csi", "volumes-hostpath", "volumes-image", "volumes-mount-propagation",
	} {
		features["kubernetes.podspec-"+name] = "enabled"
	}
	return features
}

// Flotilla's checks use an older Knative than clusters run. This test compares them with the one that Flotilla installs.
func TestValidationAgreesWithKnative(t *testing.T) {
	const web = "containers: [{image: web}]"
	for name, tc := range map[string]struct {
		spec  string
		valid bool
	}{
		"HostNamespaces":   {withPod("hostIPC: true, hostNetwork: true, hostPID: true, " + web), true},
		"HostPath":         {withVolume("hostPath: {path: /data}", ""), true},
		"CSI":              {withVolume("csi: {driver: example.com}", ""), true},
		"ImageVolume":      {withVolume("image: {reference: data}", ""), true},
		"MountPropagation": {withVolume("emptyDir: {}", "mountPropagation: HostToContainer"), true},
		"WritableClaim":    {withVolume("persistentVolumeClaim: {claimName: c}", ""), true},
		"NotPrivileged":    {withContainer("securityContext: {privileged: false}"), true},
		"ProbeGracePeriod": {withContainer("livenessProbe: {tcpSocket: {}, terminationGracePeriodSeconds: 5}"), true},
		"Capabilities":     {withContainer("securityContext: {capabilities: {add: [NET_ADMIN]}}"), true},
		"FieldRef":         {withContainer("env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]"), true},
		"NumericQuantity":  {withContainer("resources: {limits: {cpu: 0.5, memory: 1000000}}"), true},
		"NoVolumeDevices":  {withContainer("volumeDevices: [], workingDir: /app"), true},
		"InitContainer":    {withPod("initContainers: [{image: init, securityContext: {privileged: false}}], " + web), true},
		"SidecarProbe":     {withPod("containers: [{image: web, ports: [{containerPort: 80}]}, {image: proxy, readinessProbe: {tcpSocket: {port: 81}}}]"), true},
		"Scheduling":       {withPod("nodeSelector: {a: b}, tolerations: [{operator: Exists}], priorityClassName: a, runtimeClassName: a, schedulerName: a, " + web), true},
		"PodSecurity":      {withPod("securityContext: {fsGroup: 7, seccompProfile: {type: RuntimeDefault}}, shareProcessNamespace: true, " + web), true},

		"Privileged":          {withContainer("securityContext: {privileged: true}"), false},
		"Bidirectional":       {withVolume("emptyDir: {}", "mountPropagation: Bidirectional"), false},
		"NFS":                 {withVolume("nfs: {server: a, path: /a}", ""), false},
		"UnmountedHostPath":   {withPod("volumes: [{name: v, hostPath: {path: /data}}], " + web), false},
		"MountWithoutVolume":  {withContainer("volumeMounts: [{name: v, mountPath: /v}]"), false},
		"TwoPorts":            {withContainer("ports: [{containerPort: 80}, {containerPort: 81}]"), false},
		"PortName":            {withContainer("ports: [{name: web, containerPort: 80}]"), false},
		"ProbeWithoutHandler": {withContainer("livenessProbe: {}"), false},
		"Image":               {withPod("containers: [{image: 'Not An Image'}]"), false},
		"RevisionName":        {"template: {metadata: {name: other-1}, spec: {" + web + "}}", false},
		"RevisionNameFormat":  {"template: {metadata: {name: web-1.0}, spec: {" + web + "}}", false},
		"Traffic":             {withPod(web) + ", traffic: [{percent: 90}]", false},
	} {
		t.Run(name, func(t *testing.T) {
			object := serviceWith(t, tc.spec)
			if problems := validate.Check(object, validate.Options{}); (len(problems) == 0) != tc.valid {
				t.Errorf("want valid: %t, but Flotilla reports %v", tc.valid, problems)
			}
			if err := (&knative{T: t, features: allFeatures()}).apply("first", object); (err == nil) != tc.valid {
				t.Errorf("want valid: %t, but Knative reports %v", tc.valid, err)
			}
		})
	}
}
