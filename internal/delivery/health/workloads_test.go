package health

import (
	"fmt"
	"strings"
	"testing"
)

const unavailable = "observedGeneration: 2, replicas: 1, updatedReplicas: 1"

func deployment(spec, status string) string {
	return object("apps/v1 Deployment", "spec: {"+spec+selector+", template: {metadata: {labels: {release: new}}}}, status: {"+status+"}")
}

func replicaSet(release, status string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: ReplicaSet,
		metadata: {name: web-%[1]s, namespace: shop, uid: %[1]s, labels: {app: web}, ownerReferences: [{uid: web, controller: true}]},
		spec: {template: {metadata: {labels: {release: %[1]s, pod-template-hash: hash}}}}, status: {%[2]s}}`, release, status)
}

func replicaFailure(since, message string) string {
	return fmt.Sprintf(`conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate, lastTransitionTime: %q, message: %q}]`, since, message)
}

func TestDeployment(t *testing.T) {
	starting, noneAvailable := deployment("", unavailable), waiting("0 of 1 pods are available")
	current, previous := replicaSet("new", ""), replicaSet("old", "")
	late := func(set string) string {
		return deployment("", unavailable+`, conditions: [{type: Progressing, reason: ProgressDeadlineExceeded, message: 'ReplicaSet "`+set+`" has timed out progressing.'}]`)
	}
	cases{
		"Available":   {"A ready object costs no request.", args{live: deployment("", unavailable+", availableReplicas: 1")}, Result{}},
		"NotObserved": {"The status is the previous release's.", args{live: deployment("", "observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1")}, notObserved},
		"OldPodLeft":  {"The available pod may be the old one.", args{live: deployment("", "observedGeneration: 2, replicas: 2, updatedReplicas: 1, availableReplicas: 1"), cluster: []string{current}}, waiting("its old pods have not been replaced yet")},
		"Paused":      {"A pause does not make it ready.", args{live: deployment("paused: true, ", unavailable)}, Result{State: Waiting, Message: "it is paused, and 0 of 1 pods are available; run kubectl rollout resume"}},
		"Zero":        {"It wants no pods.", args{live: deployment("replicas: 0, ", "")}, Result{}},
		"CrashLoop":   {"Its pods show the cause.", args{live: starting, cluster: []string{current, podOf("new", "new", crashing(3))}}, inCrashLoop},
		"Fix":         {"The previous release must not fail its fix.", args{live: starting, cluster: []string{previous, current, podOf("old", "old", crashing(9))}}, noneAvailable},
		"Recreate":    {"The present template has no ReplicaSet yet.", args{live: starting, cluster: []string{previous, podOf("old", "old", crashing(9))}}, noneAvailable},
		"NoRights":    {"Its own status is all there is.", args{live: starting, cluster: []string{current, podOf("new", "new", crashing(3))}, forbidden: []string{"pods", "replicasets"}}, noneAvailable},
		"Deadline": {"The cause is kept.", args{live: late("web-new"), cluster: []string{current, podOf("new", "new", crashing(1))}},
			failed("it made no progress within its progressDeadlineSeconds: %s", beingRestarted.Message)},
		"DeadlineNoRights": {"The object's own status shows it.", args{live: late("web-new"), cluster: []string{}, forbidden: []string{"replicasets"}}, failed("it made no progress within its progressDeadlineSeconds")},
		"OldDeadline":      {"A rollback is not late.", args{live: late("web-old"), cluster: []string{previous, current}}, noneAvailable},
		"Refused":          {"Admission will refuse again.", args{live: starting, cluster: []string{replicaSet("new", replicaFailure(justNow, insecurePod))}}, permanentlyRefused},
		"RefusedNoRights":  {"The object's own status shows it.", args{live: deployment("", unavailable+", "+replicaFailure(justNow, insecurePod)), cluster: []string{}, forbidden: []string{"replicasets"}}, permanentlyRefused},
		"OldRefusal": {"The condition is the previous release's.",
			args{live: deployment("", unavailable+", "+replicaFailure(earlier, insecurePod)), cluster: []string{replicaSet("old", replicaFailure(earlier, insecurePod)), current}}, noneAvailable},
	}.run(t)
}

func TestQuota(t *testing.T) {
	refused := func(since, usedCPU string, others ...string) args {
		quota := `{apiVersion: v1, kind: ResourceQuota, metadata: {name: compute, namespace: shop}, spec: {hard: {cpu: 1}}, status: {used: {cpu: ` + usedCPU + `}}}`
		return args{live: deployment("", unavailable), cluster: append(others, quota, replicaSet("new", replicaFailure(since, quotaFull)))}
	}
	_, text, _ := strings.Cut(quotaFull, "forbidden: ")
	notYet := waiting("its pods cannot be created yet: %s", text)
	cases{
		"Full":        {"Nothing will make room.", refused(earlier, "1", podOf("old", "old", "")), failed("its pods are refused: %s", text)},
		"JustRefused": {"The update may be about to delete a pod.", refused(justNow, "1"), notYet},
		"Terminating": {"The old pod will make room.", refused(earlier, "1", terminating(podOf("old", "old", ""))), notYet},
		"RoomNow":     {"The controller has yet to try again.", refused(earlier, "500m"), notYet},
	}.run(t)
}

func TestReplicaSet(t *testing.T) {
	set := func(status string) string {
		return object("apps/v1 ReplicaSet", "spec: {"+selector+"}, status: {observedGeneration: 2, "+status+"}")
	}
	cases{
		"Ready":     {"It costs no request.", args{live: set("replicas: 1, fullyLabeledReplicas: 1, readyReplicas: 1, availableReplicas: 1")}, Result{}},
		"CrashLoop": {"Its pods show the cause.", args{live: set("replicas: 1"), cluster: []string{podOf("web", "new", crashing(3))}}, inCrashLoop},
		"Refused":   {"Admission will refuse again.", args{live: set(replicaFailure(justNow, insecurePod)), cluster: []string{}}, permanentlyRefused},
	}.run(t)
}

func TestStatefulSet(t *testing.T) {
	set := func(strategy, status string) string {
		return object("apps/v1 StatefulSet", "spec: {"+selector+", updateStrategy: {type: "+strategy+"}}, status: {observedGeneration: 2, updateRevision: new, "+status+"}")
	}
	starting, empty, noneReady := set("RollingUpdate", "replicas: 1"), set("RollingUpdate", "replicas: 0"), waiting("0 of 1 pods are ready")
	const refusal = "create Pod web-0 in StatefulSet web failed error: " + insecurePod
	cases{
		"Ready":     {"It costs no request.", args{live: set("RollingUpdate", "replicas: 1, readyReplicas: 1, currentReplicas: 1, currentRevision: new")}, Result{}},
		"CrashLoop": {"Its pods show the cause.", args{live: starting, cluster: []string{podOf("web", "new", crashing(3))}}, inCrashLoop},
		"Fix": {"The old pod does not fail the fix, but Kubernetes will not replace it.", args{live: starting, cluster: []string{podOf("web", "old", crashing(9))}},
			waiting("pod web-old has the previous template and is not ready, which holds up the update; delete that pod")},
		"OtherOwnersPod":   {"Selectors may overlap.", args{live: starting, cluster: []string{podOf("other", "new", crashing(3))}}, noneReady},
		"OnDeleteOldPods":  {"Nothing will replace them.", args{live: set("OnDelete", "replicas: 1")}, Result{}},
		"OnDeleteCrashing": {"kstatus would call it ready.", args{live: set("OnDelete", "replicas: 1, updatedReplicas: 1"), cluster: []string{podOf("web", "new", crashing(3))}}, inCrashLoop},
		"Refused":          {"Only an Event says so.", args{live: empty, cluster: []string{event(justNow, refusal)}}, permanentlyRefused},
		"OldRefusal":       {"The Event is older than the spec.", args{live: empty, cluster: []string{event(longAgo, refusal)}}, noneReady},
		"PassedRefusal":    {"A pod was made after the Event.", args{live: empty, cluster: []string{event(justNow, refusal), strings.Replace(podOf("web", "new", ""), longAgo, noon, 1)}}, noneReady},
	}.run(t)
}

func TestDaemonSet(t *testing.T) {
	set := func(strategy, status string) string {
		return object("apps/v1 DaemonSet", "spec: {"+selector+", updateStrategy: {type: "+strategy+"}}, status: {"+status+"}")
	}
	const scheduled = "observedGeneration: 2, desiredNumberScheduled: 1, currentNumberScheduled: 1"
	cases{
		"New":       {"It does not know its nodes yet.", args{live: set("RollingUpdate", "desiredNumberScheduled: 0")}, notObserved},
		"NoNodes":   {"It wants no pods.", args{live: set("RollingUpdate", "observedGeneration: 2, desiredNumberScheduled: 0")}, Result{}},
		"OnDelete":  {"kstatus would wait for ever.", args{live: set("OnDelete", scheduled+", numberReady: 1")}, Result{}},
		"CrashLoop": {"Its pods show the cause.", args{live: set("RollingUpdate", scheduled), cluster: []string{podOf("web", "new", crashing(3))}}, inCrashLoop},
		"Fix":       {"The previous release must not fail its fix.", args{live: set("RollingUpdate", scheduled), cluster: []string{podOf("web", "old", crashing(9))}}, waiting("0 of 1 pods are ready")},
	}.run(t)
}

func TestJob(t *testing.T) {
	job := func(spec, status string) string {
		return object("batch/v1 Job", "spec: {"+spec+selector+"}, status: {startTime: "+earlier+", "+status+"}")
	}
	attempt := func(name, at string, code int) string {
		return podOf("web", name, "phase: Failed, "+container(fmt.Sprintf("state: {terminated: {exitCode: %d, finishedAt: %s}}", code, at)))
	}
	running, incomplete := job("", "active: 1"), waiting("it has not completed yet")
	gaveUp := job("", `conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded}]`)
	cases{
		"Complete":  {"It costs no request.", args{live: job("", `conditions: [{type: Complete, status: "True"}]`)}, Result{}},
		"Suspended": {"It will not run.", args{live: job("suspend: true, ", "")}, Result{}},
		"Running":   {"kstatus would call it ready.", args{live: running, cluster: []string{}}, incomplete},
		"PodRunning": {"Its time does not count.", args{live: running, cluster: []string{podOf("web", "a", container("state: {running: {}}"))}},
			Result{State: Waiting, Message: incomplete.Message, Running: true}},
		"PodRunningNoRights": {"Only its own status is available.", args{live: running, cluster: []string{}, forbidden: []string{"pods"}},
			Result{State: Waiting, Message: incomplete.Message, Running: true}},
		"NeverStarts": {"That time counts.", args{live: running, cluster: []string{podOf("web", "a", stuck("ContainerCreating", ""))}}, incomplete},
		"Retrying":    {"It is within its backoffLimit.", args{live: running, cluster: []string{attempt("a", earlier, 1), podOf("web", "b", crashing(4))}}, incomplete},
		"NoImage":     {"It would never reach its backoffLimit.", args{live: running, cluster: []string{podOf("web", "a", stuck("ErrImagePull", noSuchImage))}}, imageMissing},
		"Refused":     {"Only an Event says so.", args{live: job("", ""), cluster: []string{event(justNow, "Error creating: "+insecurePod)}}, permanentlyRefused},
		"Failed": {"The last attempt is reported.", args{live: gaveUp, cluster: []string{attempt("a", longAgo, 1), attempt("b", justNow, 2), attempt("c", earlier, 3)}},
			failed("it failed (BackoffLimitExceeded): container app exited (exit code 2): fake logs")},
		"FailedNoRights": {"The object's own status shows it.", args{live: gaveUp, cluster: []string{}, forbidden: []string{"pods"}}, failed("it failed (BackoffLimitExceeded)")},
	}.run(t)
}

func TestPod(t *testing.T) {
	pod := func(status string, others ...string) args {
		return args{live: podOf("none", "new", status), cluster: append([]string{}, others...)}
	}
	const secret = `{apiVersion: v1, kind: Secret, metadata: {name: database, namespace: shop}, data: {password: b3Blbi1zZXNhbWUK}}`
	cases{
		"Ready":         {"Old restarts do not count.", args{live: podOf("none", "new", `phase: Running, conditions: [{type: Ready, status: "True"}], `+container("restartCount: 9"))}, Result{}},
		"Succeeded":     {"It has done its work.", args{live: podOf("none", "new", "phase: Succeeded")}, Result{}},
		"Failed":        {"kstatus would call it ready.", pod("phase: Failed, " + container("state: {terminated: {exitCode: 2}}")), failed("container app exited (exit code 2): fake logs")},
		"Evicted":       {"No container tells why.", pod("phase: Failed, message: low on memory"), failed("it failed: low on memory")},
		"TwoRestarts":   {"It may be waiting for another.", pod("phase: Running, " + crashing(2)), beingRestarted},
		"ThreeRestarts": {"That is a loop.", pod(crashing(3)), inCrashLoop},
		"JustExited":    {"The message is the same before the back-off.", pod(container("restartCount: 3, state: {terminated: {exitCode: 1}}")), inCrashLoop},
		"RunningNow":    {"It may have recovered.", pod(container("restartCount: 3, state: {running: {}}, lastState: {terminated: {exitCode: 1}}")), beingRestarted},
		"RareCrash":     {"It ran for hours.", pod(container("restartCount: 7, state: {terminated: {exitCode: 1, startedAt: " + longAgo + ", finishedAt: " + justNow + "}}")), beingRestarted},
		"NeverStarted": {"Its start is the epoch, which is no long run.",
			pod(container("restartCount: 3, state: {terminated: {exitCode: 128, message: no such file, startedAt: 1970-01-01T00:00:00Z, finishedAt: " + justNow + "}}")),
			failed("container app is in a crash loop (exit code 128): no such file")},
		"InitLoop":    {"Init containers crash too.", pod(strings.Replace(crashing(3), "container", "initContainer", 1)), inCrashLoop},
		"InitDone":    {"It succeeded in the end.", pod("initContainerStatuses: [{name: init, restartCount: 4, state: {terminated: {exitCode: 0}}}]"), waiting("it is not ready yet")},
		"OutOfMemory": {"Its log will not say so.", pod(container("restartCount: 3, state: {terminated: {exitCode: 137, reason: OOMKilled}}")), failed("container app is in a crash loop (out of memory, exit code 137): fake logs")},
		"PrintsSecret": {"No Secret's value is in a status.", pod(container("restartCount: 3, state: {terminated: {exitCode: 1, message: open-sesame is wrong}}"), secret),
			failed("container app is in a crash loop (exit code 1): (masked) is wrong")},
		"SecretUnread": {"What cannot be masked is not quoted.",
			args{live: podOf("none", "new", container("restartCount: 3, state: {terminated: {exitCode: 1, message: open-sesame is wrong}}")), cluster: []string{secret}, forbidden: []string{"secrets"}},
			failed("container app is in a crash loop (exit code 1); see its log, which is not quoted because its Secrets cannot be read to mask them")},
		"NoImage":        {"It will not appear.", pod(stuck("ErrImagePull", noSuchImage)), imageMissing},
		"BackOff":        {"The message is the same between pulls.", pod(stuck("ImagePullBackOff", `Back-off pulling image "shop/web:2": ErrImagePull: `+noSuchImage)), imageMissing},
		"BackOffInEvent": {"An older kubelet has the error in an Event.", pod(stuck("ImagePullBackOff", `Back-off pulling image "shop/web:2"`), event(justNow, `Failed to pull image "shop/web:2": `+noSuchImage)), imageMissing},
		"BackOffUnknown": {"An unknown cause may be temporary.", pod(stuck("ImagePullBackOff", `Back-off pulling image "shop/web:2"`)), waiting("container app cannot pull image shop/web:2: the pull failed and will be tried again")},
		"InvalidName":    {"It cannot be pulled.", pod(stuck("InvalidImageName", "")), failed("container app cannot pull image shop/web:2: its name is invalid")},
		"NeverPull":      {"It will not be pulled.", pod(stuck("ErrImageNeverPull", "")), failed("container app cannot pull image shop/web:2: it is not on the node, and imagePullPolicy is Never")},
		"NoSecretYet":    {"Another controller may make it.", pod(stuck("CreateContainerConfigError", `secret "database" not found`)), waiting(`container app cannot be created: secret "database" not found`)},
		"Unschedulable": {"A node may be added.", pod(`phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: "1 Insufficient cpu. preemption: no victims"}]`),
			waiting("a pod cannot be scheduled: 1 Insufficient cpu.")},
	}.run(t)
}

func TestKnativeService(t *testing.T) {
	service := func(status string) string { return object("serving.knative.dev/v1 Service", "status: {"+status+"}") }
	const created = "observedGeneration: 2, latestCreatedRevisionName: new, "
	const ready = `conditions: [{type: Ready, status: "True"}, {type: ConfigurationsReady, status: "True"}]`
	starting, notReady := service(created+"conditions: [{type: ConfigurationsReady, status: Unknown}]"), waiting("its latest revision is not ready yet")
	revisionFailed := func(since, message string) string {
		return service(created + fmt.Sprintf(`conditions: [{type: ConfigurationsReady, status: "False", reason: RevisionFailed, lastTransitionTime: %q, message: %q}]`,
			since, `Revision "new" failed with message: `+message+"."))
	}
	const crash, fetch = "Container failed with: starting\nno database\n", `Unable to fetch image "shop/web:2": failed to resolve image to digest: `
	crashed, none := failed("the container of revision new crashed: │ starting │ no database"), []string{}
	cases{
		"New":   {"kstatus would call it ready.", args{live: service("")}, notObserved},
		"Ready": {"It costs no request.", args{live: service(created + "latestReadyRevisionName: new, " + ready)}, Result{}},
		"NewerKnative": {"Fields and conditions that the library does not know are ignored.", args{live: object("serving.knative.dev/v1 Service",
			"spec: {newField: 1, template: {spec: {newField: {a: b}, containers: [{newField: true}]}}}, status: {newField: [a], url: 'http://web.shop', "+
				created+"latestReadyRevisionName: new, "+strings.Replace(ready, "[", "[{type: NewCondition, status: Unknown, severity: Info, newField: 1}, ", 1)+"}")}, Result{}},
		"OldRevision": {"Knative stays ready on it for a moment.", args{live: service(created + "latestReadyRevisionName: old, " + ready)}, notReady},
		"OutOfDate":   {"The revision that it names is the old one.", args{live: service(created + "conditions: [{type: ConfigurationsReady, status: Unknown, reason: OutOfDate}]")}, notObserved},
		"NoIngress": {"One may be installed.", args{live: service(created + `conditions: [{type: ConfigurationsReady, status: "True"}, {type: RoutesReady, status: Unknown, reason: IngressNotConfigured}]`)},
			waiting("RoutesReady is Unknown: IngressNotConfigured")},
		"UnnoticedLoop": {"Knative does not watch pods.", args{live: starting, cluster: []string{podOf("set", "new", crashing(3))}}, inCrashLoop},
		"Fix":           {"The previous revision must not fail its fix.", args{live: starting, cluster: []string{podOf("set", "old", crashing(9))}}, notReady},
		"OneRestart":    {"Knative calls that failed.", args{live: revisionFailed(earlier, crash), cluster: []string{podOf("set", "new", crashing(1))}}, beingRestarted},
		"ScaledToZero":  {"Nothing will restart it.", args{live: revisionFailed(justNow, crash), cluster: []string{terminating(podOf("set", "new", crashing(1)))}}, crashed},
		"NoRightsEarly": {"It may be one restart.", args{live: revisionFailed(justNow, crash), cluster: none, forbidden: []string{"pods"}}, waiting("the container of revision new has exited, and is being restarted")},
		"NoRightsLater": {"It would have recovered by now.", args{live: revisionFailed(earlier, crash), cluster: none, forbidden: []string{"pods"}}, crashed},
		"NoImage": {"It will not appear.", args{live: revisionFailed(justNow, fetch+"HEAD https://example.com/v2/shop/web/manifests/2: unexpected status code 404 Not Found"), cluster: none},
			failed("Knative cannot fetch image shop/web:2: it does not exist; check its name and tag")},
		"NoRegistry": {"It may come back.", args{live: revisionFailed(earlier, fetch+"dial tcp 10.0.0.1:443: i/o timeout"), cluster: none},
			waiting("Knative cannot fetch image shop/web:2: the registry cannot be reached")},
		"Refused":  {"Admission will refuse again.", args{live: revisionFailed(justNow, insecurePod), cluster: none}, permanentlyRefused},
		"Deadline": {"Knative has given up.", args{live: revisionFailed(justNow, "Initial scale was never achieved"), cluster: none}, failed("revision new did not start within Knative's progress deadline")},
		"Unschedulable": {"A node may be added.", args{live: revisionFailed(earlier, "0/1 nodes are available"), cluster: none},
			waiting(`Revision "new" failed with message: 0/1 nodes are available.`)},
	}.run(t)
}
