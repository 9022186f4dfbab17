package cli

import (
	"io"
	"os"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/flotilla-oam/flotilla/internal/view/steer"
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
	preview, err := steer.PreviewOf(request.Status)
	if err != nil {
		return nil, err
	}
	listing := page{coloured: supportsColour(cmd.OutOrStdout())}
	if describePreview(&listing, preview); listing.err != nil {
		return nil, listing.err
	}
	_, err = listing.text.WriteTo(cmd.OutOrStdout())
	return parent, err
}

func describePreview(p *page, preview steer.Preview) {
	p.line(bold, "%s:", preview.Message)
	if preview.Differences != nil {
		describeDiff(p, *preview.Differences)
	}
	for _, note := range preview.Notes {
		p.line(yellow, "Note: %s", note)
	}
}

func isTerminalInput(in io.Reader) bool {
	file, isFile := in.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}
