package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const manyObjects = 300

// A bundle is an Application with one component of plain objects.
type bundle struct {
	name, title string
	// topology is the type of its policy, selector chooses the clusters there, and step is the type of its step.
	topology, selector, step string
}

var (
	builtInBundle  = bundle{"stock", "KubeVela, deploy", "topology", "clusters: [c01, c02, c03]", "deploy"}
	flotillaBundle = bundle{"sets", "Flotilla", "clusterset-topology", "clusterSets: [all]", "clusterset-deploy"}
)

func (b bundle) application(size int) []byte {
	var objects []string
	for i := range size {
		objects = append(objects, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: part-%d}, data: {version: "1"}}`, i))
	}
	return fmt.Appendf(nil, `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: %[1]s, namespace: default}
spec:
  components: [{name: parts, type: k8s-objects, properties: {objects: [%s]}}]
  policies: [{name: where, type: %s, properties: {%s, namespace: %[1]s}}]
  workflow: {steps: [{name: ship, type: %[5]s, properties: {policies: [where]}}]}
`, b.name, strings.Join(objects, ","), b.topology, b.selector, b.step)
}

// Objects compares Flotilla with plain KubeVela on a large component, in a hub-only lab with three members. It fails
// if a target is missed.
func Objects(ctx context.Context, u *user.User, out io.Writer) error {
	clusters, err := proxyfleet.Register(ctx, u, slices.Repeat([]string{"all"}, u.Members))
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, "\nEach of %d clusters gets %d ConfigMaps, from one k8s-objects component.\nvela-core is restarted before each rollout.\n", len(clusters), manyObjects)
	outcomeColumns(out)
	builtIn, builtInPeak, err := builtInBundle.rollOut(ctx, u, clusters, out)
	if err != nil {
		return err
	}
	if _, err := u.Run(ctx, "kubectl", "delete", "application", builtInBundle.name, "--timeout="+trialLimit.String()); err != nil {
		return err
	}
	ours, ourPeak, err := flotillaBundle.rollOut(ctx, u, clusters, out)
	if err != nil {
		return err
	}
	controller, err := usageOf(u, lab.Controller)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, "\nThe controller peaked at %.0f MiB.\n", controller.PeakMiB)
	return errors.Join(
		printResult(out, ours < builtIn, "The rollout is %.1f times as fast as plain KubeVela's, with a target of more than 1", builtIn.Seconds()/ours.Seconds()),
		printResult(out, ourPeak <= builtInPeak, "vela-core peaked at %.0f MiB, with a target of plain KubeVela's %.0f", ourPeak, builtInPeak),
	)
}

// rollOut returns how long the first rollout takes, and the most memory that vela-core holds meanwhile.
func (b bundle) rollOut(ctx context.Context, u *user.User, clusters proxyfleet.Fleet, out io.Writer) (took time.Duration, peakMiB float64, err error) {
	if err := createNamespace(ctx, u, clusters, b.name); err != nil {
		return 0, 0, err
	}
	velaCore, err := b.restartVelaCore(ctx, u)
	if err != nil {
		return 0, 0, err
	}
	o, err := timeApplication(ctx, u, b.application(manyObjects), true)
	if err != nil {
		return 0, 0, fmt.Errorf("%s: %w", b.title, err)
	}
	usage, usageErr := lab.UsageOf(velaCore) // This fails if vela-core has restarted again, which resets its peak memory.
	objects, err := proxyfleet.Objects(ctx, u, b.name)
	if err = errors.Join(usageErr, err); err != nil {
		return 0, 0, err
	}
	if o.written = len(objects); o.written != manyObjects*len(clusters) {
		return 0, 0, fmt.Errorf("%s made %d objects, want %d", b.title, o.written, manyObjects*len(clusters))
	}
	o.print(out, b.title)
	return o.took, usage.PeakMiB, nil
}

// restartVelaCore returns the new process, once that admits a bundle of one object.
func (b bundle) restartVelaCore(ctx context.Context, u *user.User) (int, error) {
	probe := &v1beta1.Application{}
	if err := yaml.Unmarshal(b.application(1), probe); err != nil {
		return 0, err
	}
	if _, err := u.KillDaemon(lab.VelaCore); err != nil {
		return 0, err
	}
	if err := user.Await(ctx, time.Minute, func() error { return u.Hub.Create(ctx, probe, client.DryRunAll) }); err != nil {
		return 0, err
	}
	return u.DaemonPID(lab.VelaCore)
}
