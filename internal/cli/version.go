package cli

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla"
)

// versionTimeout keeps an unreachable hub from delaying the CLI's own version.
const versionTimeout = 5 * time.Second

type versionCommand struct {
	hubFlags
	output     outputFlag
	clientOnly bool
}

type versions struct {
	Client clientVersion `json:"client"`
	// Addon is nil with --client, or without a kubeconfig.
	Addon *addonVersion `json:"addon,omitempty"`
}

type clientVersion struct {
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Platform string `json:"platform"`
}

type addonVersion struct {
	Version string `json:"version,omitempty"`
	// Problem says why there is no Version.
	Problem string `json:"problem,omitempty"`
}

func newVersion() *cobra.Command {
	var v versionCommand
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the versions of this program and of the hub's addon",
		Long: `Print the version of this program and, if there is a kubeconfig, of the addon on the hub.
If the addon's version cannot be read within 5 seconds, the command says why, and still succeeds.`,
		Example: `  flotilla version

  # For a script
  flotilla version --client -o json | jq -r .client.version`,
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return v.output.check() },
		RunE:    action(v.run),
	}
	cmd.Flags().BoolVar(&v.clientOnly, "client", false, "do not contact the hub")
	v.output.addTo(cmd, "text")
	v.addTo(cmd, "")
	cobra.CheckErr(cmd.Flags().MarkHidden("namespace"))
	return cmd
}

func (v *versionCommand) run(cmd *cobra.Command) error {
	found := versions{Client: clientVersion{flotilla.Version(), flotilla.Commit(), runtime.GOOS + "/" + runtime.GOARCH}}
	if !v.clientOnly {
		found.Addon = v.askHub(cmd.Context())
	}
	return v.output.print(cmd.OutOrStdout(), found, found.describe)
}

func (v *versionCommand) askHub(ctx context.Context) *addonVersion {
	if _, err := v.restConfig(); clientcmd.IsEmptyConfig(err) {
		return nil
	}
	c, err := v.open()
	if err != nil {
		return &addonVersion{Problem: err.Error()}
	}
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	var addon v1beta1.Application
	switch err := c.hub.Get(ctx, client.ObjectKey{Namespace: "vela-system", Name: "addon-flotilla"}, &addon); {
	case apierrors.IsNotFound(err):
		return &addonVersion{Problem: "it is not enabled on this hub; run vela addon enable flotilla"}
	case err != nil:
		return &addonVersion{Problem: err.Error()}
	}
	return &addonVersion{Version: addon.Labels[oam.LabelAddonVersion]}
}

func (v versions) describe(p *page) {
	build := v.Client.Platform
	if v.Client.Commit != "" {
		build = fmt.Sprintf("%s, commit %s", build, v.Client.Commit)
	}
	p.line(plain, "Client: %s (%s)", v.Client.Version, build)
	switch {
	case v.Addon == nil:
	case v.Addon.Problem != "":
		p.line(yellow, "Addon:  unknown: %s", v.Addon.Problem)
	default:
		p.line(plain, "Addon:  %s", v.Addon.Version)
	}
}
