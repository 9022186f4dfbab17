package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func commandsPage(root *cobra.Command) []byte {
	var p page
	p.add(notice+"# Commands\n\n[CLI behaviour](cli.md) has their rights, limits and output formats.\n", "the commands in internal/cli")
	commands := runnable(root)
	p.table("Command", "Purpose")
	for _, cmd := range commands {
		p.row("["+code(cmd.CommandPath())+"](#"+strings.ReplaceAll(cmd.CommandPath(), " ", "-")+")", prose(cmd.Short))
	}

	// The flags that reach the hub are persistent, and the same wherever they are.
	hub := pflag.NewFlagSet("hub", pflag.ContinueOnError)
	for _, cmd := range commands {
		p.add("\n## %s\n\n```\n%s\n```\n", cmd.CommandPath(), cmd.UseLine())
		if cmd.Long != "" {
			p.add("\n%s\n", prose(cmd.Long))
		}
		if cmd.Example != "" {
			p.add("\n```sh%s\n```\n", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
		}
		p.flags(cmd.LocalNonPersistentFlags())
		if cmd.HasAvailablePersistentFlags() {
			p.add("\nIt takes the [flags for the hub](#flags-for-the-hub) too.\n")
			hub.AddFlagSet(cmd.PersistentFlags())
		}
	}
	p.add("\n## Flags for the hub\n\nThese are kubectl's.\n")
	p.flags(hub)
	return p.text
}

func runnable(parent *cobra.Command) []*cobra.Command {
	var commands []*cobra.Command
	for _, cmd := range parent.Commands() {
		if cmd.HasSubCommands() {
			commands = append(commands, runnable(cmd)...)
		} else if cmd.IsAvailableCommand() {
			commands = append(commands, cmd)
		}
	}
	return commands
}

func (p *page) flags(flags *pflag.FlagSet) {
	if !flags.HasAvailableFlags() {
		return
	}
	p.table("Flag", "Default", "Meaning")
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		name, preset := strings.TrimSpace("--"+f.Name+" "+value), f.DefValue
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if slices.Contains([]string{"false", "0", "0s", "[]"}, preset) {
			preset = ""
		}
		p.row(code(name), code(preset), prose(usage))
	})
}
