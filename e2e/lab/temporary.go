package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/flotilla-oam/flotilla/e2e/programs"
)

// Within runs main inside a lab of its own, by running this program again there,
// and returns its exit status. It is meant for TestMain, where a lab that cannot
// start is a failure.
func Within(o Options, main func() int) int {
	if Inside() {
		return main()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := RunSelfInNew(ctx, o); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// RunSelfInNew runs this program again in a new lab.
func RunSelfInNew(ctx context.Context, o Options) error {
	return WithNew(ctx, o, func(l Lab) error { return l.RunSelf(ctx) })
}

// WithNew calls use with a new lab, which ends when that returns, or with this
// process however that ends. After a failure its logs are kept.
func WithNew(ctx context.Context, o Options, use func(Lab) error) error {
	l, err := Temporary()
	if err != nil {
		return err
	}
	tether, held, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = errors.Join(tether.Close(), held.Close()) }()
	cleanup := context.WithoutCancel(ctx)
	if err := l.Up(ctx, o, os.Stderr, tether); ctx.Err() != nil {
		return errors.Join(errors.New("interrupted while the lab was starting"), l.Down(cleanup), os.RemoveAll(l.Dir))
	} else if err != nil {
		return err
	}
	if err := use(l); err != nil {
		return errors.Join(fmt.Errorf("%w; the lab's logs are in %s", err, l.Path("logs")), l.Stop(cleanup))
	}
	return l.Down(cleanup)
}

// Temporary returns a lab that no one else uses.
func Temporary() (Lab, error) {
	cache, err := programs.CacheDir()
	if err = errors.Join(err, os.MkdirAll(cache, 0o755)); err != nil {
		return Lab{}, err
	}
	dir, err := os.MkdirTemp(cache, "lab-")
	return Lab{dir}, err
}

// RunSelf runs this program again, with the same arguments, inside the lab.
func (l Lab) RunSelf(ctx context.Context) error {
	self, err := exec.LookPath(os.Args[0])
	if err != nil {
		return err
	}
	return l.Run(ctx, append([]string{self}, os.Args[1:]...)...)
}

// Run runs a command in the lab, with this process's standard streams.
func (l Lab) Run(ctx context.Context, args ...string) error {
	cmd, err := l.Command(ctx, args...)
	if err != nil {
		return err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}
