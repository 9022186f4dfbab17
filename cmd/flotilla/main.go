// Command flotilla previews what Flotilla would deploy, and follows and steers its rollouts.
package main

import (
	"context"
	"os"

	"github.com/flotilla-oam/flotilla/internal/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
