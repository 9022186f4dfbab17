package sample

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/flotilla-oam/flotilla/e2e/lab"
)

// Command is the command of bin/lab that calls Run.
const Command = "play-sample"

// ready is the last line that Run prints if all went well.
const ready = "The sample is ready"

// Lab is the kind of lab that the sample needs.
var Lab = lab.Options{HubOnly: true, Members: 1}

// readyFile exists while a lab has the sample.
func readyFile(l lab.Lab) string { return l.Path("sample-ready") }

// Start gives a lab the sample, unless it has it. The process that plays the clusters lasts as long as the lab.
func Start(ctx context.Context, l lab.Lab, progress io.Writer) error {
	if _, err := os.Stat(readyFile(l)); err == nil {
		return nil
	}
	settings, err := l.Settings()
	if err != nil {
		return err
	}
	cmd, err := l.Command(context.WithoutCancel(ctx), filepath.Join(settings.Root, "bin", "lab"), Command)
	if err != nil {
		return err
	}
	log, err := os.Create(l.Path("logs", "sample.log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd.Stderr, cmd.SysProcAttr = log, &syscall.SysProcAttr{Setsid: true}
	reports, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	defer func() { go func() { _ = cmd.Wait() }() }()
	defer context.AfterFunc(ctx, func() { _ = reports.Close() })()

	for lines := bufio.NewScanner(reports); lines.Scan(); {
		_, _ = fmt.Fprintln(progress, lines.Text())
		if lines.Text() == ready {
			return nil
		}
	}
	cause, err := os.ReadFile(log.Name())
	return errors.Join(fmt.Errorf("the sample did not start: %s", bytes.TrimSpace(cause)), err)
}
