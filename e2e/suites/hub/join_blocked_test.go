package hub

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/vcluster/netprobe"
	"github.com/flotilla-oam/flotilla/internal/view/doctor"
)

// standInPods are the pods that vCluster's chart and its syncer would create. A tenant's pod does not block any step.
const standInPods = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: vcluster-NAME, name: data},
  spec: {storageClassName: NAME, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: vcluster-NAME, name: plane, labels: {app: vcluster}},
  spec: {containers: [{name: main, image: none}], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: vcluster-NAME, name: synced,
  labels: {vcluster.loft.sh/namespace: NAME}, annotations: {vcluster.loft.sh/object-name: web}}, spec: {containers: [{name: main, image: none}]}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: vcluster-NAME, name: a-tenants,
  labels: {app: vcluster, vcluster.loft.sh/namespace: shop}}, spec: {containers: [{name: main, image: none}]}}`

func TestAWaitingVClusterReportsTheCause(t *testing.T) {
	f := parallel(t, "blocked")
	hosted := "--namespace=vcluster-" + f.name
	setStatus := func(pod, status string) {
		f.Helper()
		f.Do("kubectl", "patch", hosted, "pod/"+pod, "--subresource=status", "--type=merge", `--patch={"status": `+status+`}`)
	}
	blocked := func(fragments ...string) *v1alpha1.ClusterRegistration {
		f.Helper()
		return f.registrationIs(v1alpha1.ConditionPodsBlocked, "True", fragments...)
	}
	f.Do("kubectl", "create", "namespace", "vcluster-"+f.name)
	f.onMember("create", "namespace", "NAME")
	f.Do("kubectl", "wait", hosted, "--for=create", "--timeout="+f.Limit.String(), "serviceaccount/default")
	f.onMember("wait", "--namespace=NAME", "--for=create", "--timeout="+f.Limit.String(), "serviceaccount/default")
	f.Apply(f.fill(standInPods))
	f.applyOnMember(`{apiVersion: v1, kind: Pod, metadata: {namespace: NAME, name: agent}, spec: {containers: [{name: main, image: none}]}}`)
	const unschedulable = `{"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "no room"}]}`
	setStatus("a-tenants", unschedulable)
	setStatus("synced", unschedulable)

	f.deleteAtEnd(&v1alpha1.ClusterRegistration{ObjectMeta: metav1.ObjectMeta{Name: f.name}})
	register := func(checks string) {
		f.Apply(f.fill(fmt.Sprintf(`{apiVersion: flotilla.oam.dev/v1alpha1, kind: ClusterRegistration, metadata: {name: NAME},
  spec: {forProvider: {kubeconfigSecretRef: {namespace: vcluster-NAME, name: config}, checks: [%s]}}}`, checks)))
	}
	register("{name: site, namespace: NAME, deployments: [web]}")
	blocked("the claim vcluster-NAME/data is not bound, because the hub has no StorageClass NAME; waiting for the key kubeconfig")

	setStatus("plane", `{"conditions": [{"type": "Ready", "status": "True"}]}`)
	config, err := clientcmd.Write(*f.kubeconfig("member3"))
	f.Must(err)
	f.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {namespace: vcluster-%s, name: config}, stringData: {kubeconfig: %q}}`, f.name, config))
	blocked("the pod NAME/web cannot be scheduled: no room; site is waiting for web")

	uid := f.onMember("get", "--namespace=NAME", "pod/agent", "--output=jsonpath={.metadata.uid}")
	f.applyOnMember(`{apiVersion: v1, kind: Event, metadata: {namespace: NAME, name: refused}, type: Warning, reason: SyncError,
  involvedObject: {kind: Pod, namespace: NAME, name: agent, uid: "` + uid + `"},
  message: 'Error syncing to host cluster: pods "agent-x" is forbidden: exceeded quota: small'}`)
	r := blocked("the hub refuses the pod NAME/agent: exceeded quota: small; site is waiting for web")
	if message := r.Status.AtProvider.Message; strings.Count(message, ";") != 1 {
		t.Errorf("earlier causes have stayed in the message: %s", message)
	}

	register("")
	r = f.registrationIs("Ready", "True")
	if c := r.GetCondition(v1alpha1.ConditionPodsBlocked); c.Message != "" || r.Status.AtProvider.Message != "" {
		t.Errorf("a ready cluster still has a cause: %+v", r.Status)
	}

	// Its control plane goes down, and with it the add-on.
	f.Do("kubectl", "patch", hosted, "pvc/data", "--subresource=status", "--type=merge", `--patch={"status": {"phase": "Bound"}}`)
	setStatus("plane", `{"conditions": [], "containerStatuses": [{"name": "main", "image": "none", "imageID": "", "ready": false, "restartCount": 5,
  "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": {"exitCode": 2}}}]}`)
	register("{name: site, namespace: NAME, deployments: [web]}")
	blocked("in the control plane's pod vcluster-NAME/plane, container main is in a crash loop (exit code 2)")
}

func TestTheAddonHasWhatDoctorReads(t *testing.T) {
	f := parallel(t, "probe")
	enable := []string{"addon", "enable", "./dist/flotilla", "--dry-run", "registry=example.com/team"}
	out := f.Do("vela", append(enable, "vclusterTolerations={dev:NoSchedule}", "vclusterNodeSelector.pool=dev")...)
	f.Must(suite.Contains(out, "name: "+netprobe.ConfigMap, netprobe.LabelName+": "+netprobe.Name, "- "+netprobe.Command,
		fmt.Sprint("port: ", netprobe.DNSPort), fmt.Sprint("port: ", netprobe.AllowedPort), `"nodeSelector":{"pool":"dev"}`, `"key":"dev"`))
	if strings.Contains(out, fmt.Sprint("port: ", netprobe.DeniedPort)) {
		t.Error("the probe's NetworkPolicy allows the port that must be denied")
	}
	if strings.Contains(f.Do("vela", append(enable, "vclusters=false")...), netprobe.Name) {
		t.Error("a hub with no vClusters gets the probe")
	}
	report := f.Doctor()
	f.Must(suite.HasFinding(report, "pull-secret", doctor.OK, "has none"))
	f.Must(suite.HasFinding(report, "images", doctor.OK))
}
