package cli

import (
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/internal/ui"
	"github.com/flotilla-oam/flotilla/internal/view/details"
	"github.com/flotilla-oam/flotilla/internal/view/live"
	"github.com/flotilla-oam/flotilla/internal/view/previewenv"
	"github.com/flotilla-oam/flotilla/internal/view/steer"
)

type uiCommand struct {
	hubFlags
	port int
}

func newUI() *cobra.Command {
	var u uiCommand
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Show the fleet in your browser, and steer its rollouts there",
		Long: `Serve a web view of the fleet on 127.0.0.1, and print its link. The pages show what needs
a person, each rollout, cluster and preview, and follow changes until you press Ctrl-C.

The view reads and acts with your own kubeconfig. It needs nothing installed on the hub,
and loads nothing from the internet. The link has a token that is new for each run.
Keep it to yourself: anyone on this machine who has it can act with your rights.`,
		Example: `  flotilla ui

  # One namespace, at a port that you forward with ssh -L 8080:127.0.0.1:8080
  flotilla ui -n shop --port 8080`,
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return checkPort(u.port) },
		RunE:    action(u.run),
	}
	cmd.Flags().IntVar(&u.port, "port", 0, "the local port (default: any free port)")
	u.addTo(cmd, "show only this namespace's Applications and previews (default: all if you may list them, or else the namespace of the kubeconfig's context)")
	return cmd
}

func (u *uiCommand) run(cmd *cobra.Command) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	c, err := u.open()
	if err != nil {
		return err
	}
	hub, err := live.New(c.config, live.Options{Namespace: u.namespaceFlag, FallbackNamespace: c.contextNamespace, Reload: u.restConfig})
	if err != nil {
		return err
	}
	steering, err := renewingClient(hub.Config)
	if err != nil {
		return err
	}
	server, err := ui.Listen(u.port, ui.Sources{
		Hub: hub, Details: details.New(hub.Config), Steering: steer.NewClient(steering), Previews: previewenv.Client{Hub: steering},
	})
	if err != nil {
		return fmt.Errorf("%w; choose another --port, or leave it out", err)
	}
	go hub.Run(ctx)
	if _, err := fmt.Fprintln(cmd.OutOrStdout(), server.Link()); err != nil {
		return err
	}
	cmd.PrintErrln("Open this link in your browser, and keep it to yourself: it has your rights. Press Ctrl-C to stop.")
	return server.Serve(ctx)
}

// renewingClient returns a client for the hub that sends each request with the latest configuration's credentials.
func renewingClient(latest func() *rest.Config) (client.WithWatch, error) {
	config := rest.CopyConfig(latest())
	// A rollout's page asks about nine rights at once, which client-go's default limit would delay.
	config.QPS = -1
	return client.NewWithWatch(config, client.Options{
		Scheme: scheme.New(), Mapper: knownKinds(), HTTPClient: &http.Client{Transport: &renewingTransport{latest: latest}},
	})
}

type renewingTransport struct {
	latest func() *rest.Config

	mu sync.Mutex
	// transport was made from config.
	config    *rest.Config
	transport http.RoundTripper
}

func (t *renewingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	transport, err := t.current()
	if err != nil {
		return nil, err
	}
	return transport.RoundTrip(r)
}

func (t *renewingTransport) current() (http.RoundTripper, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if config := t.latest(); config != t.config {
		transport, err := rest.TransportFor(config)
		if err != nil {
			return nil, err
		}
		t.config, t.transport = config, transport
	}
	return t.transport, nil
}
