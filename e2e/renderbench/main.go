// Command renderbench measures flotilla render beside kustomize, vela and helm, and
// exits 1 if it misses a target. Run it in the repository's root, after make build.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/flotilla-oam/flotilla/e2e/programs"
)

const (
	// headline is the size of fleet at which the programs are compared.
	headline = 1000
	// In each round the programs alternate, so that a busy period slows them all equally.
	rounds = 5
	// sampled is how many clusters the other programs render in each round.
	sampled = 4
)

var sizes = []int{headline / 10, headline, headline * 10}

func main() {
	flotilla := flag.String("flotilla", "bin/flotilla", "the program to measure")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *flotilla)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "renderbench:", err)
		os.Exit(1)
	}
}

type bench struct {
	workspace
	flotilla, kustomize, vela, helm string
}

func run(ctx context.Context, flotilla string) error {
	flotilla, err := filepath.Abs(flotilla)
	if _, missing := os.Stat(flotilla); err != nil || missing != nil {
		return fmt.Errorf("%w; run make build, and then this, in the repository's root", errors.Join(err, missing))
	}
	peers, err := programs.InstallPeers(ctx, ".", os.Stderr)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "renderbench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	b := bench{workspace(dir), flotilla, peers.Paths["kustomize"], peers.Paths["vela"], peers.Paths["helm"]}
	if err := errors.Join(adoptOrphans(), b.prepare(ctx)); err != nil {
		return err
	}

	fmt.Printf("%d webservice components, %d sets; kustomize v%s, vela %s; medians of %d rounds\n",
		components, sets, programs.KustomizeVersion, peers.Modules["kubevela"].Version, rounds)
	var miss error
	report := func(r interface{ report(io.Writer) (bool, error) }, err error) error {
		if err != nil {
			return err
		}
		met, err := r.report(os.Stdout)
		if !met {
			miss = errors.New("a target was missed")
		}
		return err
	}
	if err := report(b.measureChart(ctx)); err != nil {
		return err
	}
	if err := report(b.measureComponents(ctx)); err != nil {
		return err
	}
	for _, s := range styles {
		if err := report(b.measureStyle(ctx, s)); err != nil {
			return err
		}
	}
	return miss
}

// sample chooses the clusters that the other programs render, spread over the fleet and over every set.
func sample(round, i int) cluster {
	const stride = headline/(rounds*sampled) + 1
	return cluster((round*sampled + i) * stride)
}

// prepare writes what all styles share. Kustomize's base is the components as
// rendered without overrides, so kustomize is spared the rendering.
func (b bench) prepare(ctx context.Context) error {
	files := map[string]string{"kubeconfig": closedHub, "plain.yaml": application(" []"), "base/kustomization.yaml": "resources: [objects.yaml]"}
	for _, size := range sizes {
		files[fleetFile(size)] = inventory(size)
	}
	for _, name := range []string{"webservice.yaml", "scaler.yaml"} {
		definition, err := os.ReadFile(filepath.Join("definitions", "kubevela", name))
		if err != nil {
			return err
		}
		files["definitions/"+name] = string(definition)
	}
	if err := b.write(files); err != nil {
		return err
	}
	_, err := b.measure(ctx, "base/objects.yaml", b.flotilla, "render", "-f", "plain.yaml", "--inventory", fleetFile(sizes[0]), "--cluster", cluster(0).name())
	return err
}

func fleetFile(size int) string  { return fmt.Sprintf("fleet-%d.yaml", size) }
func outputFile(size int) string { return fmt.Sprintf("flotilla-%d.out", size) }

func (b bench) measureStyle(ctx context.Context, s style) (result, error) {
	if err := b.write(map[string]string{"app.yaml": s.application()}); err != nil {
		return result{}, err
	}
	flotilla := map[int][]cost{}
	var kustomize, vela []cost
	for round := range rounds {
		for _, size := range sizes {
			spent, err := b.measure(ctx, outputFile(size), b.flotilla, "render", "-f", "app.yaml", "--inventory", fleetFile(size))
			if err != nil {
				return result{}, err
			}
			flotilla[size] = append(flotilla[size], spent)
		}
		for i := range sampled {
			k, v, err := b.measurePeers(ctx, s, sample(round, i))
			if err != nil {
				return result{}, err
			}
			kustomize, vela = append(kustomize, k), append(vela, v)
		}
	}
	r := result{style: s.name, flotilla: map[int]cost{}, kustomize: median(kustomize), vela: median(vela)}
	for size, costs := range flotilla {
		r.flotilla[size] = median(costs)
	}
	return r, nil
}

// measurePeers has each of the other programs render one cluster, and compares its objects with Flotilla's.
func (b bench) measurePeers(ctx context.Context, s style, c cluster) (kustomize, vela cost, err error) {
	if err := b.write(map[string]string{"overlay/kustomization.yaml": s.overlay(c), "vela.yaml": velaApplication(c)}); err != nil {
		return cost{}, cost{}, err
	}
	kustomize, kustomizeErr := b.measure(ctx, "kustomize.out", b.kustomize, "build", "overlay")
	vela, velaErr := b.measure(ctx, "vela.out", b.vela, "dry-run", "--offline", "-f", "vela.yaml", "-d", "definitions")
	ours, oursErr := readObjects(b.path(outputFile(headline)), "# cluster: "+c.name()+" ")
	built, builtErr := readObjects(b.path("kustomize.out"), "")
	dryRun, dryRunErr := readObjects(b.path("vela.out"), "")
	if err := errors.Join(kustomizeErr, velaErr, oursErr, builtErr, dryRunErr); err != nil {
		return cost{}, cost{}, err
	}
	return kustomize, vela, errors.Join(sameWork("kustomize", c, ours, built), sameWork("vela", c, ours.specs(), dryRun.specs()))
}
