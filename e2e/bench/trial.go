package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const trialLimit = 20 * time.Minute

var tenSets = []string{"set0", "set1", "set2", "set3", "set4", "set5", "set6", "set7", "set8", "set9"}

// measuredDaemons are the daemons whose CPU time is shown beside a rollout's.
var measuredDaemons = []string{lab.VelaCore, lab.Controller, lab.HubAPIServer, lab.Gateway}

// A trial measures one form of the Application on a fleet.
type trial struct {
	form
	user     *user.User
	clusters proxyfleet.Fleet
	values   overrides
	// objects are as the last rollout left them.
	objects map[string]corev1.ConfigMap
}

// An outcome is the cost of one rollout.
type outcome struct {
	took time.Duration
	cpu  map[string]time.Duration
	// written counts the objects that changed in any way.
	written int
}

// newTrial creates the target namespace first, so that no form's time includes that.
func newTrial(ctx context.Context, u *user.User, f form, clusters proxyfleet.Fleet) (*trial, error) {
	t := &trial{form: f, user: u, clusters: clusters, values: overrides{}}
	for _, set := range tenSets {
		t.values[set] = "first-of-" + set
	}
	return t, createNamespace(ctx, u, clusters, f.name)
}

// createNamespace creates a namespace on each member.
func createNamespace(ctx context.Context, u *user.User, clusters proxyfleet.Fleet, name string) error {
	for _, c := range clusters[:u.Members] {
		member, err := u.Cluster(c.Member)
		if err == nil {
			err = member.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		}
		if client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	return nil
}

// rollOut times the Application with the trial's current values.
func (t *trial) rollOut(ctx context.Context) (outcome, error) {
	o, err := timeApplication(ctx, t.user, t.application(t.clusters, t.values), t.objects == nil)
	if err != nil {
		return o, fmt.Errorf("%s: %w", t.title, err)
	}
	o.written, err = t.checkObjects(ctx)
	return o, err
}

// timeApplication writes an Application, and times it until it is running.
func timeApplication(ctx context.Context, u *user.User, manifest []byte, isNew bool) (outcome, error) {
	before, began := cpuSoFar(u), time.Now()
	app, err := writeApplication(ctx, u, manifest, isNew)
	if err == nil {
		err = u.WatchRunning(ctx, app, trialLimit)
	}
	o := outcome{took: time.Since(began), cpu: cpuSoFar(u)}
	for daemon := range o.cpu {
		o.cpu[daemon] -= before[daemon]
	}
	return o, err
}

// writeApplication calls the API directly. A command's start-up time would be added to both sides of a ratio, and so
// reduce it.
func writeApplication(ctx context.Context, u *user.User, manifest []byte, isNew bool) (*v1beta1.Application, error) {
	text, err := yaml.YAMLToJSON(manifest)
	app := &v1beta1.Application{}
	if err = errors.Join(err, json.Unmarshal(text, app)); err != nil {
		return nil, err
	}
	if isNew {
		return app, u.Hub.Create(ctx, app)
	}
	return app, u.Hub.Patch(ctx, app, client.RawPatch(types.MergePatchType, text))
}

// cpuSoFar skips a daemon that is not running, such as Flotilla's controller in a trial of plain KubeVela.
func cpuSoFar(u *user.User) map[string]time.Duration {
	cpu := map[string]time.Duration{}
	for _, daemon := range measuredDaemons {
		if usage, err := usageOf(u, daemon); err == nil {
			cpu[daemon] = usage.CPU
		}
	}
	return cpu
}

func usageOf(u *user.User, daemon string) (lab.Usage, error) {
	pid, err := u.DaemonPID(daemon)
	if err != nil {
		return lab.Usage{}, err
	}
	return lab.UsageOf(pid)
}

// checkObjects checks that the timed rollout really changed the clusters.
func (t *trial) checkObjects(ctx context.Context) (written int, err error) {
	before := t.objects
	if t.objects, err = proxyfleet.Objects(ctx, t.user, t.name); err != nil {
		return 0, err
	}
	if want := len(t.clusters) * len(fleetComponents); len(t.objects) != want {
		return 0, fmt.Errorf("%s made %d objects, want %d", t.title, len(t.objects), want)
	}
	for _, c := range t.clusters {
		if got := t.objects[c.ObjectKey(fleetComponents[0])].Data["override"]; got != t.values[c.Set] {
			return 0, fmt.Errorf("%s gave %s the value %q, want %q", t.title, c.Name, got, t.values[c.Set])
		}
	}
	for key, object := range t.objects {
		if object.ResourceVersion != before[key].ResourceVersion {
			written++
		}
	}
	return written, nil
}

// end deletes the Application, so that maintaining it does not count toward the next trial.
func (t *trial) end(ctx context.Context) error {
	_, err := t.user.Run(ctx, "kubectl", "delete", "application", t.name, "--timeout="+trialLimit.String())
	return err
}

func outcomeHeading(out io.Writer, clusters, members int) {
	_, _ = fmt.Fprintf(out, "\nUp to %d clusters in ten sets. All are loopback proxies to %d shared API servers,\nand each gets %d ConfigMaps, named after it.\n",
		clusters, members, len(fleetComponents))
	outcomeColumns(out)
}

func outcomeColumns(out io.Writer) {
	_, _ = fmt.Fprintf(out, "\n%-48s %7s %8s  CPU of %v\n", "", "time", "written", measuredDaemons)
}

func (o outcome) print(out io.Writer, title string) {
	_, _ = fmt.Fprintf(out, "%-48s %6.1fs %8d ", title, o.took.Seconds(), o.written)
	for _, daemon := range measuredDaemons {
		_, _ = fmt.Fprintf(out, " %6.1fs", o.cpu[daemon].Seconds())
	}
	_, _ = fmt.Fprintln(out)
}
