// Package lab starts, enters and stops a lab: a KubeVela hub in network, mount
// and PID namespaces of its own, with no route out. All of it descends from one
// process, so ending that process ends every other and drops every mount and
// interface. Package supervisor is what runs inside.
package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/flotilla-oam/flotilla/e2e/programs"
)

// The lab's registry has Flotilla's artifacts, a mirror of upstream's, and the example's image.
const (
	RegistryHost = "registry.example.com"
	Registry     = RegistryHost + "/flotilla"
	Mirror       = RegistryHost + "/mirror"
)

// Under PrivateRegistryHost the registry serves the same content, but only with the password.
const (
	PrivateRegistryHost = "private.lab.test"
	RegistryUser        = "lab"
	RegistryPassword    = "open-sesame"
)

// PullSecret is in vela-system, with the password, in a lab with the option PrivateRegistry.
const PullSecret = "lab-registry"

const (
	// envDir chooses a lab other than the default one.
	envDir = "FLOTILLA_LAB"
	// envInside is set for commands that run in a lab.
	envInside = "FLOTILLA_LAB_INSIDE"
)

// Options say what kind of lab to start.
type Options struct {
	// HubOnly runs plain processes, with no node and so no pods.
	HubOnly bool
	// Members is how many more API servers a hub-only lab joins.
	Members int
	// WithoutAddon leaves vela addon enable to the user.
	WithoutAddon bool
	// Authentication has KubeVela apply each Application as its author.
	Authentication bool
	// PrivateRegistry makes the registry require a password for everything except KubeVela's images.
	PrivateRegistry bool
	// Browser installs Chromium if it is missing, which cannot be done from inside.
	Browser bool
}

// WithRegistryHost replaces the registry's host in a text with the host from which this lab allows pulls.
func (o Options) WithRegistryHost(text string) string {
	if o.PrivateRegistry {
		return strings.ReplaceAll(text, RegistryHost, PrivateRegistryHost)
	}
	return text
}

// A Lab is the folder with a lab's state, whether or not it is running.
type Lab struct{ Dir string }

// Settings are what a lab was started with.
type Settings struct {
	Options
	programs.Installed
	// Root is the root folder of the repository.
	Root string
	// Cgroups are the lab's own, and the only thing that outlives its processes.
	Cgroups []string
}

// Default returns the lab that commands act on.
func Default() (Lab, error) {
	if dir := os.Getenv(envDir); dir != "" {
		dir, err := filepath.Abs(dir)
		return Lab{dir}, err
	}
	cache, err := programs.CacheDir()
	return Lab{filepath.Join(cache, "lab")}, err
}

// Inside reports whether this process runs in a lab.
func Inside() bool { return os.Getenv(envInside) != "" }

// Path returns the path of a file of the lab.
func (l Lab) Path(elements ...string) string {
	return filepath.Join(append([]string{l.Dir}, elements...)...)
}

// Kubeconfig returns the path of a kubeconfig that has the context hub, and a context for each member.
func (l Lab) Kubeconfig() string { return l.Path("kubeconfig") }

// DNSHosts is a file in the form of /etc/hosts that the lab's DNS server follows.
func (l Lab) DNSHosts() string { return l.Path("dns-hosts") }

// StandInFor returns the path at which a hub-only lab looks for a program to run for an image, instead of the
// checkout's program.
func (l Lab) StandInFor(image string) string { return l.Path("bin", filepath.Base(image)) }

// LoadBalancers is a folder with a file for each load balancer that exists, named by its address.
func (l Lab) LoadBalancers() string { return l.Path("load-balancers") }

// LoadBalancerControlFile returns the path of a file that controls a namespace's load balancers. While the file is empty,
// they get no address. If it has a host name, that name is published before their address.
func (l Lab) LoadBalancerControlFile(namespace string) string {
	return l.Path("load-balancer." + namespace)
}

// Settings reads what the lab was started with.
func (l Lab) Settings() (Settings, error) {
	var s Settings
	data, err := os.ReadFile(l.Path("settings.json"))
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	return s, err
}

// AddonArgs returns the arguments of vela that install Flotilla in this lab.
func (s Settings) AddonArgs() []string {
	args := []string{"addon", "enable", "./dist/flotilla", "registry=" + s.WithRegistryHost(Registry)}
	if s.Authentication {
		args = append(args, "impersonateUsers=true", "installCrossplane=false", "installProviderHelm=true")
	}
	if s.HubOnly {
		return append(args, "vclusters=false")
	}
	if s.PrivateRegistry {
		args = append(args, "pullSecret="+PullSecret)
	}
	mirror := s.WithRegistryHost(Mirror)
	return append(args, "imageMirror="+mirror, "chartMirror=oci://"+mirror+"/charts", "providerHelmVersion="+s.Modules["provider-helm"].Version)
}

// Environ returns the environment of the lab's processes.
func (l Lab) Environ() []string {
	var env []string
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); !strings.HasSuffix(strings.ToLower(name), "_proxy") && !strings.HasPrefix(name, "KUBERNETES_") {
			env = append(env, entry)
		}
	}
	return append(env,
		envDir+"="+l.Dir, envInside+"=1", "KUBECONFIG="+l.Kubeconfig(), "PATH="+l.Path("bin")+":"+os.Getenv("PATH"),
		"SSL_CERT_FILE="+l.Path("pki", "ca.crt"), "CURL_CA_BUNDLE="+l.Path("pki", "ca.crt"),
		"VELA_HOME="+l.Path("vela"), "KUBECACHEDIR="+l.Path("kube-cache"),
	)
}

// Command returns a command that will run in the lab, in the current folder.
func (l Lab) Command(ctx context.Context, args ...string) (*exec.Cmd, error) {
	if Inside() {
		return exec.CommandContext(ctx, args[0], args[1:]...), nil
	}
	pid, err := l.runningPID()
	wd, wdErr := os.Getwd()
	if err = errors.Join(err, wdErr); err != nil {
		return nil, err
	}
	enter := []string{"--target", strconv.Itoa(pid), "--net", "--mount", "--pid", "--uts", "env", "--chdir", wd, "--"}
	cmd := exec.CommandContext(ctx, "nsenter", append(enter, args...)...)
	cmd.Env = l.Environ()
	return cmd, nil
}

// HasNode reports whether the lab is running, and with a node.
func (l Lab) HasNode() bool {
	pid, pidErr := l.pid()
	s, err := l.Settings()
	return pidErr == nil && err == nil && pid != 0 && !s.HubOnly
}

func (l Lab) runningPID() (int, error) {
	pid, err := l.pid()
	if err == nil && pid == 0 {
		err = errors.New("no lab is running; start one with lab up")
	}
	return pid, err
}

// pid returns the lab's first process, or 0 if it is not running. It asks the kernel which process holds the lock, so
// the result cannot be a stale process ID.
func (l Lab) pid() (int, error) {
	file, err := os.Open(l.Path("lock"))
	if errors.Is(err, os.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	if err := unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock); err != nil {
		return 0, fmt.Errorf("cannot read %s: %w", file.Name(), err)
	}
	if lock.Type == unix.F_UNLCK {
		return 0, nil
	}
	return int(lock.Pid), nil
}
