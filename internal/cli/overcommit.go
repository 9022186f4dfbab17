package cli

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/internal/cli/terminal"
	"github.com/flotilla-oam/flotilla/internal/overcommit"
	"github.com/flotilla-oam/flotilla/internal/view/overcommitpreview"
)

type overcommitCommand struct {
	file, namespace string
	ratios          overcommit.Ratios
	output          outputFlag
}

func newOvercommit() *cobra.Command {
	c := overcommitCommand{ratios: overcommit.Ratios{}}
	cmd := &cobra.Command{
		Use:   "overcommit -f FILE",
		Short: "Show the requests and limits that pods would get from resource-overcommit",
		Long: `Show each container's requests and limits before and after the overcommit rules,
with totals. Give a file with pods or workloads, and any LimitRanges. The command
assumes that every namespace has opted in. No cluster is needed.`,
		Example: `  flotilla overcommit -f examples/workloads.yaml --memory-request-to-limit-percent 50 \
    --cpu-request-to-limit-percent 25 --limit-cpu-to-memory-percent 200

  # What a live namespace would get
  kubectl get deployments,limitranges -o yaml | flotilla overcommit -f - --cpu-request-to-limit-percent 25`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE:           func(*cobra.Command, []string) error { return c.output.check() },
		RunE:              action(c.run),
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.file, "file", "f", "", "file with pods or workloads and any LimitRanges, or - for standard input")
	flags.StringVarP(&c.namespace, "namespace", "n", metav1.NamespaceDefault, "namespace of the objects that have no namespace")
	ratio := func(ratio overcommit.Ratio, name, usage string) {
		flags.Func(name, usage, func(text string) (err error) {
			c.ratios[ratio], err = ratio.Parse(text)
			return err
		})
	}
	ratio(overcommit.MemoryRequestToLimit, "memory-request-to-limit-percent", "memory request, as a `percentage` of the memory limit")
	ratio(overcommit.LimitCPUToMemory, "limit-cpu-to-memory-percent", "CPU limit, as a `percentage` of one core for each GiB of the memory limit")
	ratio(overcommit.CPURequestToLimit, "cpu-request-to-limit-percent", "CPU request, as a `percentage` of the CPU limit")
	c.output.addTo(cmd, "table")
	cobra.CheckErr(cmd.MarkFlagRequired("file"))
	return cmd
}

func (c *overcommitCommand) run(cmd *cobra.Command) error {
	documents, err := readFile(cmd, c.file)
	if err != nil {
		return err
	}
	file, err := overcommitpreview.Read(documents, c.namespace)
	if err != nil {
		return err
	}
	for _, w := range file.Warnings {
		cmd.PrintErrf("warning: %s: %s\n", w.Position, w.Problem)
	}
	workloads, err := file.Admit(c.ratios)
	if err != nil {
		return err
	} else if len(workloads) == 0 {
		return fmt.Errorf("%s: holds no pod and no workload; give a file with a Pod, a Deployment or another workload", displayName(c.file))
	}
	var pods []json.RawMessage
	for _, w := range workloads {
		pod, err := w.Manifest()
		if err != nil {
			return fmt.Errorf("%s %s: %w", w.Kind, w.Name, err)
		}
		pods = append(pods, pod)
	}
	return c.output.print(cmd.OutOrStdout(), pods, func(p *page) { p.lines(terminal.Overcommit(workloads)) })
}
