package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/admission"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
	"github.com/flotilla-oam/flotilla/internal/view/previewenv"
)

type previewUpCommand struct {
	previewFlags
	output     outputFlag
	file, like string
	ttl        time.Duration
	imageFlags []string
	images     map[string]string
}

func newPreviewUp() *cobra.Command {
	var u previewUpCommand
	cmd := &cobra.Command{
		Use:   "up NAME -f FILE",
		Short: "Create or update a preview, and print its URLs",
		Long: `Create a vCluster, deploy the Application to it alone, and print its URLs once every
workload is ready. Running it again updates the same preview, and wakes it if it sleeps.

With --like, the preview gets the components and overrides of that ClusterSet, but does
not join it. Approvals, windows, soaks, checks and traffic steps do not apply.

Progress goes to standard error. The exit status is 1 unless the preview is ready.
You need the ClusterRole flotilla-previewer in a namespace that a PreviewPolicy names.`,
		Example: `  flotilla preview up pr-7 -f app.yaml --like staging --ttl 48h

  # In a pipeline
  flotilla preview up "pr-$NUMBER" -f app.yaml --like staging --image "storefront=$IMAGE" -o json`,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return u.check(cmd) },
		RunE:    action(u.run),
	}
	flags := cmd.Flags()
	flags.StringVarP(&u.file, "file", "f", "", "file with the Application, or - for standard input")
	flags.StringVar(&u.like, "like", "", "ClusterSet whose components and overrides the preview gets (default: every component, as written)")
	flags.StringArrayVar(&u.imageFlags, "image", nil, "COMPONENT=IMAGE to run in place of the component's own; may be repeated")
	flags.DurationVar(&u.ttl, "ttl", 0, "how long from now the preview lives at least, within the PreviewPolicy's limit (default: the policy's, or no change)")
	u.output.addTo(cmd, "text")
	u.addTo(cmd, 15*time.Minute, "the Application's, or else the context's")
	cobra.CheckErr(cmd.MarkFlagRequired("file"))
	return cmd
}

func (u *previewUpCommand) check(cmd *cobra.Command) error {
	if cmd.Flag("ttl").Changed && u.ttl <= 0 {
		return fmt.Errorf("--ttl must be more than 0, not %s", u.ttl)
	}
	u.images = map[string]string{}
	for _, pair := range u.imageFlags {
		component, image, _ := strings.Cut(pair, "=")
		// An unset shell variable must not leave the old image under test.
		if component == "" || image == "" {
			return fmt.Errorf("--image takes COMPONENT=IMAGE, not %q", pair)
		}
		if u.images[component] != "" {
			return fmt.Errorf("--image is given twice for %s; keep one", component)
		}
		u.images[component] = image
	}
	return u.output.check()
}

func (u *previewUpCommand) run(cmd *cobra.Command) error {
	app, err := u.readApplication(cmd)
	if err != nil {
		return err
	}
	spec := v1alpha1.PreviewEnvironmentSpec{Like: u.like, Images: u.images}
	if spec.Application.Raw, err = json.Marshal(app.Spec); err != nil {
		return err
	}
	if u.ttl > 0 {
		spec.TTL = &metav1.Duration{Duration: u.ttl}
	}
	u.namespaceFlag = cmp.Or(u.namespaceFlag, app.Namespace)
	return u.withPreview(cmd, func(ctx context.Context, h previewenv.Handle) error {
		start := time.Now()
		preview, err := h.Up(ctx, spec, start)
		if err != nil {
			return err
		}
		for _, left := range preview.LeftOut {
			warn(cmd, "left out %s", left)
		}
		if preview.ExpiresAt.Equal(preview.LatestExpiry) && start.Add(u.ttl).Sub(preview.ExpiresAt.Time) > time.Minute {
			warn(cmd, "the PreviewPolicy does not allow all of --ttl %s", u.ttl)
		}
		return printPreview(cmd, u.output, preview)
	})
}

// readApplication makes the checks that need no hub, so that their errors name a line of the file.
func (u *previewUpCommand) readApplication(cmd *cobra.Command) (source.Application, error) {
	documents, err := readFile(cmd, u.file)
	if err != nil {
		return source.Application{}, err
	}
	app, err := source.FindApplication(displayName(u.file), documents, "")
	if err != nil {
		return app, err
	}
	app, problems := app.WithReferences(cmd.Context(), nil)
	if len(problems) == 0 {
		problems = admission.Check(app.Application)
	}
	return app, app.Document.Locate(problems).OrNil()
}
