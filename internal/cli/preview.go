package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery/diff"
)

// A previewedCommand shows what its request would change before it sends the request.
type previewedCommand struct {
	requestCommand
	yes, dryRun bool
}

func (p *previewedCommand) addPreviewFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&p.dryRun, "dry-run", false, "only show what would change")
	cmd.Flags().BoolVarP(&p.yes, "yes", "y", false, "do not ask for confirmation")
}

// preview prints the controller's dry run of the request. It returns the Application that the dry run was for.
func (p *previewedCommand) preview(cmd *cobra.Command, app application) (*v1beta1.Application, error) {
	ctx, cancel := p.timeout.apply(cmd.Context())
	defer cancel()
	parent, err := p.awaitRevision(ctx, app)
	if err != nil {
		return nil, err
	}
	spec := p.spec
	spec.DryRun = true
	request, err := p.send(ctx, app, parent, spec)
	if err != nil {
		return nil, err
	}
	listing := page{coloured: supportsColour(cmd.OutOrStdout())}
	if describePreview(&listing, request.Status); listing.err != nil {
		return nil, listing.err
	}
	_, err = listing.text.WriteTo(cmd.OutOrStdout())
	return parent, err
}

func describePreview(p *page, answer v1alpha1.RolloutRequestStatus) {
	p.line(bold, "%s:", answer.Message)
	if answer.Preview == nil {
		return
	}
	if differences := answer.Preview.Differences; differences != nil {
		var report diff.Report
		if err := kjson.Unmarshal(differences.Raw, &report); err != nil {
			p.err = fmt.Errorf("cannot read the controller's dry run: %w", err)
			return
		}
		describeDiff(p, report)
	}
	for _, note := range answer.Preview.Notes {
		p.line(yellow, "Note: %s", note)
	}
}

func isTerminalInput(in io.Reader) bool {
	file, isFile := in.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}
