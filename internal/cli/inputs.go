package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
	"github.com/flotilla-oam/flotilla/internal/view/preview"
)

// inputFlags say where an Application, its definitions and the fleet come from.
type inputFlags struct {
	fleetFlags
	file        string
	definitions []string
	charts      chartFlag
}

func (f *inputFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&f.file, "file", "f", "", "file with the Application, or - for standard input")
	f.fleetFlags.addTo(cmd, `namespace of an Application that has none (default: the context's, or offline "default")`)
	flags.StringArrayVarP(&f.definitions, "definitions", "d", nil, "file or folder with more definitions, in CUE or YAML; may be repeated")
	flags.Var(&f.charts, "chart", "folder or archive to use as the chart of the helmchart component NAME, which is otherwise fetched; may be repeated")
	cobra.CheckErr(cmd.MarkFlagRequired("file"))
}

// check refuses flags that cannot go together.
func (f *inputFlags) check() error {
	if f.file == "-" && f.inventory == "-" {
		return errors.New("only one of --file and --inventory can be standard input")
	}
	return nil
}

// inputs has everything that a plan is made from.
type inputs struct {
	preview.Inputs
	// everyStep also plans KubeVela's built-in steps when there are clusterset-deploy steps.
	everyStep bool
	charts    *charts
}

func (f *inputFlags) load(cmd *cobra.Command) (inputs, error) {
	app, err := f.loadApplication(cmd, f.file)
	if err != nil {
		return inputs{}, err
	}
	loaded, err := f.loadFleet(cmd, app.Namespace)
	if err != nil {
		return inputs{}, err
	}
	return f.combine(cmd, app, loaded)
}

func (f *inputFlags) loadApplication(cmd *cobra.Command, file string) (source.Application, error) {
	documents, err := readFile(cmd, file)
	if err != nil {
		return source.Application{}, err
	}
	app, err := source.FindApplication(displayName(file), documents, f.namespace())
	return app, inFile(file, err)
}

// namespace returns the namespace for an Application that has none, as kubectl apply would choose it. With
// --inventory, the kubeconfig is ignored.
func (f *inputFlags) namespace() string {
	var ofContext string
	if f.inventory == "" {
		ofContext, _, _ = f.kubectl.ToRawKubeConfigLoader().Namespace() // loadFleet reports a bad kubeconfig.
	}
	return cmp.Or(f.namespaceFlag, ofContext, "default")
}

// combine adds the definitions and charts to an Application and its fleet.
func (f *inputFlags) combine(cmd *cobra.Command, app source.Application, loaded preview.Source) (inputs, error) {
	in, err := f.withDefinitions(cmd, app, loaded)
	if err == nil {
		in.charts, err = f.charts.read("--chart", in.Revision)
	}
	return in, err
}

// withDefinitions finds an Application's definitions, and the other objects that it refers to. Without a hub, it
// uses the built-in definitions.
func (f *inputFlags) withDefinitions(cmd *cobra.Command, app source.Application, loaded preview.Source) (inputs, error) {
	definitions := source.NewDefinitions()
	if loaded.Hub == nil {
		if err := definitions.AddBuiltIn(); err != nil {
			return inputs{}, err
		}
	}
	definitions.AddCatalog(loaded.Catalog, app.Namespace)
	for _, path := range f.definitions {
		if err := definitions.AddPath(path); err != nil {
			return inputs{}, inFile(path, err)
		}
	}
	in, err := loaded.Inputs(cmd.Context(), app, definitions)
	return inputs{Inputs: in}, err
}

// preview plans the Application, and warns about the steps that cannot be previewed.
func (in inputs) preview(ctx context.Context, clusters fleet.Fleet) ([]plan.Outcome, input.Problems) {
	planSteps := plan.Preview
	if in.everyStep {
		planSteps = plan.PreviewEveryStep
	}
	outcomes, problems := planSteps(ctx, in.Revision, clusters, in.planOptions(ctx)...)
	if len(problems) == 0 {
		for _, gap := range in.App.Document.Locate(plan.PreviewGaps(in.App.Application, in.everyStep)) {
			in.Warn("%s: %s", gap.Position, gap.Message)
		}
	}
	return outcomes, problems
}

// planAll plans as much as it can, so that one run finds every problem.
func (in inputs) planAll(ctx context.Context) (fleet.Fleet, []plan.Outcome, input.Problems) {
	clusters, problems := in.withOwnClusters(ctx)
	outcomes, more := in.preview(ctx, clusters)
	return clusters, outcomes, slices.Concat(in.BadReferences, problems, more)
}

// planValid plans the Application, and returns an error if it has a problem on any cluster.
func (in inputs) planValid(ctx context.Context) (fleet.Fleet, []plan.Outcome, error) {
	clusters, problems := in.withOwnClusters(ctx)
	var outcomes []plan.Outcome
	if problems = append(problems, in.BadReferences...); len(problems) == 0 {
		outcomes, problems = in.preview(ctx, clusters)
	}
	return clusters, outcomes, in.App.Document.Locate(problems).OrNil()
}

// A fileError records which file an error is about, without changing its message. It is for errors that already
// include the name, such as those of os.Open.
type fileError struct {
	file string
	error
}

func (e fileError) Unwrap() error { return e.error }

func inFile(file string, err error) error {
	if err == nil {
		return nil
	}
	return fileError{displayName(file), err}
}

func readFile(cmd *cobra.Command, name string) ([]input.Document, error) {
	text := cmd.InOrStdin()
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, inFile(name, err)
		}
		defer func() { _ = file.Close() }()
		text = file
	}
	documents, err := input.ReadYAML(displayName(name), text)
	return documents, inFile(name, err)
}

func displayName(file string) string {
	if file == "-" {
		return "<stdin>"
	}
	return file
}
