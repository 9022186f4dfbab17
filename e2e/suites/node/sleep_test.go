package node

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/demo"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/view/doctor"
)

const (
	office          = "office"
	officeNamespace = "vcluster-" + office
	officeRollout   = office + "-ship"
	officeHours     = `sleep: {schedule: "0 20 * * 1-5", wake: "0 7 * * 1-5", timeZone: Europe/Berlin}`

	// The pod adds a line to a file on its claim each time that it starts, and prints the file.
	diary = `    - name: diary
      type: k8s-objects
      properties:
        objects:
          - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: diary}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}
          - apiVersion: apps/v1
            kind: Deployment
            metadata: {name: diary}
            spec:
              selector: {matchLabels: {app: diary}}
              template:
                metadata: {labels: {app: diary}}
                spec:
                  terminationGracePeriodSeconds: 1
                  volumes: [{name: diary, persistentVolumeClaim: {claimName: diary}}]
                  containers:
                    - name: diary
                      image: ` + lab.Mirror + `/library/alpine:3.20
                      command: [/bin/sh, -c, "echo $HOSTNAME >> /diary/starts; cat /diary/starts; exec sleep inf"]
                      volumeMounts: [{name: diary, mountPath: /diary}]
`
)

func TestSleep(t *testing.T) {
	var application, firstStart string
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "a bad schedule is refused", refuseBadSchedules)
	step(t, "create it, and write data", func(f fixture) {
		// Until the last steps it has no schedule, so that the test does not depend on the time of day.
		application = f.Edit(f.read("examples/sleep.yaml"), officeHours, "labels: {floor: first}")
		application = f.Edit(application, "\n  policies:", diary+"\n  policies:")
		f.Up(application)
		f.Running(office)
		f.writeMarkerData(office)
		firstStart = f.awaitDiary(1)[0]
	})
	step(t, "asleep, it has no pods and nothing is wrong", func(f fixture) {
		recording := f.Record(officeRollout)
		f.Must(suite.Contains(f.Do("flotilla", "cluster", "sleep", office), "office is asleep."))
		f.expectAsleep()
		f.Must(suite.Contains(f.Do("flotilla", "cluster", "list"), "Asleep", "flotilla cluster wake office"))
		f.Must(suite.Contains(f.Do("flotilla", "status", office), "Asleep", "(1 asleep)"))
		f.AwaitDoctorFinding("clusters", doctor.OK, "asleep", office)
		f.Must(suite.Contains(f.Do("kubectl", "get", "release", "vcluster.office.knative-serving", "--output=jsonpath={.status.conditions}"), "ReconcilePaused"))
		f.expectNoFailure(recording, "office-v1")
	})
	step(t, "neither a Helm upgrade nor a new controller wakes it", func(f fixture) {
		started, revision := f.countPodStarts(officeNamespace), f.helmRevision()
		f.Do("kubectl", "delete", "pods", "--namespace=flotilla-system", "--selector=app.oam.dev/component=flotilla")
		f.Do("kubectl", "rollout", "status", "deployment/flotilla", "--namespace=flotilla-system")
		application = f.Edit(application, "labels: {floor: first}", "labels: {floor: second}\n        values: {logging: {encoding: json}}")
		f.Eventually(func() error {
			_, err := f.User.RunOn(f.Context(), application, "vela", "up")
			return err
		})
		f.Running(office)
		f.expectAsleep()
		if now := f.helmRevision(); now == revision {
			f.Errorf("Helm is still at revision %s, so the edit upgraded nothing", now)
		}
		if label := f.secret("vela-system", office).Labels["floor"]; label != "second" {
			f.Errorf("the cluster's label is %q after the edit", label)
		}
		if n := started.Load(); n > 0 {
			f.Errorf("%d pods were created", n)
		}
	})
	step(t, "a rollout wakes it, with its data, and it sleeps again", func(f fixture) {
		recording := f.Record(officeRollout)
		application = f.Edit(application, "GREETING: hello", "GREETING: good morning")
		f.Up(application)
		f.ClusterStatus(officeRollout, office, v1alpha1.ClusterInProgress, v1alpha1.ReasonWaking)
		f.Succeeds(office)
		f.expectMarkerData(office)
		if starts := f.awaitDiary(2); starts[0] != firstStart {
			f.Errorf("the claim has %q, which does not begin with %q", starts, firstStart)
		}
		f.expectAnswerSoon(office, demo.Service, "good morning")
		f.expectAsleep()
		f.expectNoFailure(recording, "office-v3")
	})
	step(t, "woken by hand, it serves until the schedule next says to sleep", func(f fixture) {
		recording := f.Record(officeRollout)
		f.Must(suite.Contains(f.Do("flotilla", "cluster", "wake", office), "office is awake."))
		f.expectAnswerSoon(office, demo.Service, "good morning")
		f.ClusterStatus(officeRollout, office, v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy)
		f.expectNoFailure(recording, "office-v3")
		f.Up(f.Edit(application, "labels: {floor: second}", "labels: {floor: second}\n        "+`sleep: {schedule: "* * * * *", wake: "0 7 29 2 *", timeZone: Europe/Berlin}`))
		f.awaitEnvironmentMessage(office, "Asleep: asleep until", "-02-29T06:00:00Z")
		f.expectAsleep()
	})
	step(t, "deleted while asleep, it leaves nothing", func(f fixture) {
		started := f.countPodStarts(officeNamespace)
		f.Do("kubectl", "delete", "application", office, "--timeout="+f.Limit.String())
		f.expectGone(office)
		if left := f.Do("kubectl", "get", "clusterinventories,clustersetrollouts", "--output=name"); strings.Contains(left, office) || started.Load() > 0 {
			f.Errorf("%d pods were created, and the hub has:\n%s", started.Load(), left)
		}
	})
}

func refuseBadSchedules(f fixture) {
	f.Refused(f.Edit(f.read("examples/sleep.yaml"), "0 20 * * 1-5", "0 25 * * 1-5"), "sleep.schedule", `"0 25 * * 1-5"`)
	environment := f.Edit(f.read(sandboxFile), "spec:\n", "spec:\n  "+f.Edit(officeHours, "Berlin", "Bonn")+"\n")
	out, _ := f.User.RunOn(f.Context(), environment, "kubectl", "apply", "--dry-run=server")
	f.Must(suite.Contains(out, "spec.sleep.timeZone", `"Europe/Bonn"`))
}

// expectAsleep waits until the vCluster is asleep, and expects it to have no pods, and its Application to be healthy.
func (f fixture) expectAsleep() {
	f.Helper()
	f.awaitEnvironmentMessage(office, "Asleep: asleep until")
	var pods corev1.PodList
	f.Must(f.User.Hub.List(f.Context(), &pods, client.InNamespace(officeNamespace)))
	if len(pods.Items) > 0 {
		f.Errorf("it is asleep, but has %d pods, such as %s", len(pods.Items), pods.Items[0].Name)
	}
	f.ClusterStatus(officeRollout, office, v1alpha1.ClusterComplete, v1alpha1.ReasonAsleep)
	f.Running(office)
	f.Must(f.volumes(office, 2))
}

// expectNoFailure expects that the vCluster was never reported as failed or unreachable at a revision.
func (f fixture) expectNoFailure(recording *suite.Recording, revision string) {
	f.Helper()
	for _, frame := range f.Replay(recording, revision) {
		if c := suite.Entry(frame.Status, office); c.State == v1alpha1.ClusterFailed || c.Reason == v1alpha1.ReasonUnreachable {
			f.Fatalf("the cluster was %s for the reason %s: %s", c.State, c.Reason, c.Message)
		}
	}
}

// awaitDiary waits until the running pod has found at least some starts on its claim, and returns them.
func (f fixture) awaitDiary(least int) (starts []string) {
	f.Helper()
	f.Eventually(func() error {
		out, err := f.User.Run(f.Context(), "kubectl", "logs", "--namespace="+officeNamespace, "--selector=app=diary,"+v1alpha1.LabelInnerNamespace+"="+user.Namespace, "--container=diary")
		if starts = strings.Fields(out); err == nil && (len(starts) < least || !strings.HasPrefix(starts[0], "diary-")) {
			return fmt.Errorf("the diary has %q, want %d starts", out, least)
		}
		return err
	})
	return starts
}

func (f fixture) helmRevision() string {
	f.Helper()
	return f.Do("kubectl", "get", "release", "vcluster."+office, "--output=jsonpath={.status.atProvider.revision}")
}

// countPodStarts counts the pods that a namespace has or gets until the test ends.
func (f fixture) countPodStarts(namespace string) *atomic.Int32 {
	f.Helper()
	// With Debian's etcd, a watch from the very latest version of an idle kind times out.
	pods, err := f.User.Hub.Watch(f.Context(), &corev1.PodList{}, &client.ListOptions{Namespace: namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	f.Must(err)
	var count atomic.Int32
	go func() {
		for event := range pods.ResultChan() {
			if event.Type == watch.Added {
				count.Add(1)
			}
		}
	}()
	return &count
}
