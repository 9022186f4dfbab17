// Package webview runs flotilla ui for a lab's hub. The view listens on the loopback of the calling process, which is
// the machine's if that is outside the lab.
package webview

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
)

// Options say how to serve the view.
type Options struct {
	// As is one of Users. The default is Admin.
	As string
	// Port is a free one if it is 0.
	Port int
	// Stderr gets what the command prints besides the link.
	Stderr io.Writer
}

// A View is a running flotilla ui.
type View struct {
	// Link is what it printed.
	Link *url.URL
	// Hub carries all of its requests to the hub.
	Hub *proxyfleet.Proxy

	stop  context.CancelFunc
	ended chan struct{}
	err   error
}

// Serve returns once the view has printed its link. It is served until the context ends.
func Serve(ctx context.Context, l lab.Lab, o Options) (_ *View, err error) {
	v := &View{ended: make(chan struct{})}
	ctx, v.stop = context.WithCancel(ctx)
	defer func() {
		if err != nil {
			v.stop()
		}
	}()
	kubeconfig, err := v.connect(ctx, l, o.As)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, l.Path("bin", "flotilla"), "ui", "--kubeconfig="+kubeconfig, "--port="+strconv.Itoa(o.Port))
	cmd.Env, cmd.Stderr = l.Environ(), o.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	printed, stdout := io.Pipe()
	defer func() { _ = printed.Close() }()
	cmd.Stdout = stdout
	go func() {
		defer close(v.ended)
		runtime.LockOSThread() // Pdeathsig is sent when the thread that started the command ends.
		if err := cmd.Run(); !errors.Is(err, context.Canceled) {
			v.err = err
		}
		_ = stdout.Close()
	}()

	line, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil {
		return nil, errors.Join(errors.New("flotilla ui printed no link"), v.Wait())
	}
	v.Link, err = url.Parse(strings.TrimSpace(line))
	return v, err
}

// connect opens the proxy to the hub, and returns the path of a kubeconfig that leads through it.
func (v *View) connect(ctx context.Context, l lab.Lab, as string) (string, error) {
	config, err := kubeconfigOf(ctx, l, as)
	if err != nil {
		return "", err
	}
	cluster := config.Clusters[config.CurrentContext]
	server, err := url.Parse(cluster.Server)
	if err != nil {
		return "", err
	}
	if v.Hub, err = proxyfleet.OpenProxyWith(ctx, "127.0.0.1", func() (net.Conn, error) { return l.Dial(server.Host) }); err != nil {
		return "", err
	}
	cluster.Server = v.Hub.URL()
	return store(l, config)
}

// URL returns the address of a page, with the token. The path may have a query.
func (v *View) URL(path string) string {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	return fmt.Sprintf("http://%s%s%s%s", v.Link.Host, path, separator, v.Link.RawQuery)
}

// Wait returns when the view has ended.
func (v *View) Wait() error {
	<-v.ended
	if v.err != nil {
		return fmt.Errorf("flotilla ui: %w", v.err)
	}
	return nil
}

// Close interrupts the view as Ctrl-C does, and waits for it to end.
func (v *View) Close() error {
	v.stop()
	return v.Wait()
}
