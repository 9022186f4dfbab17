package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/spf13/cobra"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/clusterset"
	"github.com/flotilla-oam/flotilla/internal/kinds"
	"github.com/flotilla-oam/flotilla/internal/source"
	"github.com/flotilla-oam/flotilla/internal/yamlfile"
)

// inputFlags say where an Application, its definitions and the fleet come from.
type inputFlags struct {
	file, inventory string
	definitions     []string

	kubeconfig *clientcmd.ClientConfigLoadingRules
	overrides  clientcmd.ConfigOverrides
}

func (f *inputFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.file, "file", "f", "", "file with the Application, or - for standard input")
	flags.StringVar(&f.inventory, "inventory", "", "file that lists clusters and ClusterSets, to use instead of the hub")
	flags.StringArrayVarP(&f.definitions, "definitions", "d", nil, "file or folder with more definitions, in CUE or YAML; may be repeated")
	flags.StringVarP(&f.overrides.Context.Namespace, "namespace", "n", "", "namespace of an Application that names none")

	f.kubeconfig = clientcmd.NewDefaultClientConfigLoadingRules()
	flags.StringVar(&f.kubeconfig.ExplicitPath, "kubeconfig", "", "kubeconfig of the hub")
	flags.StringVar(&f.overrides.CurrentContext, "context", "", "context of the hub in the kubeconfig")
	cobra.CheckErr(cmd.MarkFlagRequired("file"))
}

// check refuses flags that cannot go together.
func (f *inputFlags) check() error {
	if f.file == "-" && f.inventory == "-" {
		return errors.New("only one of --file and --inventory can be standard input")
	}
	return nil
}

// inputs is all that a plan is made from.
type inputs struct {
	app       source.Application
	revision  *v1beta1.ApplicationRevision
	inventory clusterset.Inventory
}

func (f *inputFlags) load(cmd *cobra.Command) (inputs, error) {
	var in inputs
	documents, err := readFile(cmd, f.file)
	if err != nil {
		return in, err
	}
	if in.app, err = source.FindApplication(displayName(f.file), documents, cmp.Or(f.overrides.Context.Namespace, "default")); err != nil {
		return in, err
	}
	definitions := source.NewDefinitions()
	if f.inventory != "" {
		in.inventory, err = f.loadOffline(cmd, definitions)
	} else {
		in.inventory, err = f.loadFromHub(cmd, definitions, in.app.Namespace)
	}
	if err != nil {
		return in, err
	}
	for _, path := range f.definitions {
		if err := definitions.AddPath(path); err != nil {
			return in, err
		}
	}
	in.revision = definitions.Revision(in.app.Application)
	return in, nil
}

func (f *inputFlags) loadOffline(cmd *cobra.Command, definitions source.Definitions) (clusterset.Inventory, error) {
	documents, err := readFile(cmd, f.inventory)
	if err != nil {
		return clusterset.Inventory{}, err
	}
	if len(documents) == 0 {
		// A failed export must not pass for a fleet with no clusters.
		return clusterset.Inventory{}, fmt.Errorf("%s: is empty; for a fleet with no clusters yet, write clusters: []", displayName(f.inventory))
	}
	inventory, err := clusterset.ParseInventory(documents)
	if err != nil {
		return inventory, err
	}
	return inventory, definitions.AddBuiltIn()
}

func (f *inputFlags) loadFromHub(cmd *cobra.Command, definitions source.Definitions, namespace string) (clusterset.Inventory, error) {
	var none clusterset.Inventory
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(f.kubeconfig, &f.overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return none, errors.New("there is no kubeconfig for the hub; set KUBECONFIG, or work offline with --inventory FILE")
	} else if err != nil {
		return none, err
	}
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return none, err
	}
	version, err := server.ServerVersion()
	if err != nil {
		return none, fmt.Errorf("cannot reach the hub: %w; check the kubeconfig, or work offline with --inventory FILE", err)
	}
	hub, err := client.New(config, client.Options{Scheme: kinds.Scheme()})
	if err != nil {
		return none, err
	}
	if err := definitions.AddHub(cmd.Context(), hub, namespace); err != nil {
		return none, err
	}
	return clusterset.ReadHub(cmd.Context(), hub, *version)
}

func readFile(cmd *cobra.Command, name string) ([]yamlfile.Document, error) {
	if name == "-" {
		return yamlfile.Read(displayName(name), cmd.InOrStdin())
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return yamlfile.Read(name, file)
}

func displayName(file string) string {
	if file == "-" {
		return "<stdin>"
	}
	return file
}
