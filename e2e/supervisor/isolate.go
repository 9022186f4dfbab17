package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/flotilla-oam/flotilla/e2e/lab"
)

const (
	nodeName    = "lab"
	nodeIP      = "10.200.0.1"
	podRange    = "10.244.0.0/24"
	serviceIPs  = "10.96.0.0/16"
	apiServerIP = "10.96.0.1"
)

// address is where the lab's own servers listen.
func (s *supervisor) address() string {
	if s.HubOnly {
		return "127.0.0.1"
	}
	return nodeIP
}

// A mounter stops at the first error.
type mounter struct{ err error }

func (m *mounter) mount(source, target, fstype string, flags uintptr, data string) {
	if m.err != nil {
		return
	}
	if _, err := os.Stat(target); errors.Is(err, os.ErrNotExist) {
		m.err = os.MkdirAll(target, 0o755)
	}
	if err := unix.Mount(source, target, fstype, flags, data); err != nil {
		m.err = fmt.Errorf("cannot mount %s on %s: %w", source, target, err)
	}
}

// isolate makes the namespaces into a small machine whose writes reach nothing outside.
func (s *supervisor) isolate(ctx context.Context) error {
	m := &mounter{}
	m.mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")
	m.mount("proc", "/proc", "proc", 0, "")
	m.mount("tmpfs", "/run", "tmpfs", 0, "")
	if m.err != nil {
		return m.err
	}
	m.err = errors.Join(os.Mkdir("/run/etc", 0o755), os.Mkdir("/run/etc-work", 0o755))
	m.mount("overlay", "/etc", "overlay", 0, "lowerdir=/etc,upperdir=/run/etc,workdir=/run/etc-work")
	if m.err != nil {
		return m.err
	}
	hosts := "127.0.0.1 localhost\n" + s.address() + " " + nodeName + "\n"
	if s.HubOnly {
		hosts += "127.0.0.1 flotilla.flotilla-system flotilla.flotilla-system.svc " + gatewayService + "\n"
	}
	if err := errors.Join(
		os.RemoveAll("/etc/resolv.conf"), // It may be a link.
		s.write(map[string][]byte{"/etc/hosts": []byte(hosts), "/etc/resolv.conf": []byte("nameserver " + s.address() + "\n")}),
		unix.Sethostname([]byte(nodeName)),
		s.command(ctx, "ip", "link", "set", "lo", "up"),
	); err != nil {
		return err
	}
	if s.HubOnly {
		// Every Service address leads to the processes that stand in for pods.
		return s.command(ctx, "ip", "route", "add", "local", serviceIPs, "dev", "lo")
	}
	return errors.Join(s.isolateNode(m), s.nodeNetwork(ctx))
}

// kubeletSysctls are machine-wide, and the kubelet sets them unless it finds them so.
var kubeletSysctls = map[string]string{
	"vm/overcommit_memory": "1", "vm/panic_on_oom": "0", "kernel/panic": "10", "kernel/panic_on_oops": "1",
	"kernel/keys/root_maxkeys": "1000000", "kernel/keys/root_maxbytes": "25000000",
}

func (s *supervisor) isolateNode(m *mounter) error {
	m.mount("sysfs", "/sys", "sysfs", 0, "")
	if err := mountCgroups(m); err != nil {
		return err
	}
	for name, value := range kubeletSysctls {
		decoy := filepath.Join("/run/sysctl", name)
		m.err = errors.Join(m.err, s.write(map[string][]byte{decoy: []byte(value)}))
		m.mount(decoy, filepath.Join("/proc/sys", name), "", unix.MS_BIND, "")
	}
	for target, source := range map[string]string{"/var/lib": s.Path("node"), "/var/log": s.Path("logs", "node")} {
		m.err = errors.Join(m.err, os.MkdirAll(source, 0o755))
		m.mount(source, target, "", unix.MS_BIND, "")
	}
	// Pods' volumes must propagate between the kubelet and containerd, and nothing leaves this namespace.
	m.mount("", "/", "", unix.MS_REC|unix.MS_SHARED, "")
	return m.err
}

// mountCgroups mounts the lab's own cgroups as the root of each hierarchy.
func mountCgroups(m *mounter) error {
	hierarchies, err := lab.Hierarchies()
	if err != nil {
		return err
	}
	if len(hierarchies) == 0 {
		m.mount("cgroup2", lab.CgroupRoot, "cgroup2", 0, "")
		if m.err != nil {
			return m.err
		}
		return vacateCgroupRoot()
	}
	m.mount("tmpfs", lab.CgroupRoot, "tmpfs", 0, "")
	for _, h := range hierarchies {
		m.mount("cgroup", h.Mount(), "cgroup", 0, h.Controllers)
	}
	return m.err
}

// vacateCgroupRoot moves the processes out of a v2 cgroup, because a cgroup that has processes cannot delegate its
// controllers.
func vacateCgroupRoot() error {
	leaf := filepath.Join(lab.CgroupRoot, "init")
	controllers, err := os.ReadFile(filepath.Join(lab.CgroupRoot, "cgroup.controllers"))
	return errors.Join(err, os.Mkdir(leaf, 0o755),
		os.WriteFile(filepath.Join(leaf, "cgroup.procs"), []byte("1"), 0),
		os.WriteFile(filepath.Join(leaf, "cgroup.procs"), []byte("0"), 0),
		os.WriteFile(filepath.Join(lab.CgroupRoot, "cgroup.subtree_control"), []byte("+"+strings.Join(strings.Fields(string(controllers)), " +")), 0),
	)
}

func (s *supervisor) nodeNetwork(ctx context.Context) error {
	// Service addresses need a route before iptables sees them. This one leads
	// into a bridge with no ports.
	for _, command := range []string{
		"link add node0 type bridge", "address add " + nodeIP + "/24 dev node0", "address add " + lab.InternetAddress + "/32 dev node0",
		"address add " + lab.IngressAddress + "/24 dev node0", "address add " + lab.GatewayAddress + "/24 dev node0",
		"link set node0 up", "route add default dev node0 src " + nodeIP,
	} {
		if err := s.command(ctx, "ip", strings.Fields(command)...); err != nil {
			return err
		}
	}
	if err := os.WriteFile("/proc/sys/net/bridge/bridge-nf-call-iptables", []byte("1"), 0); err != nil {
		return fmt.Errorf("%w; load the kernel module with modprobe br_netfilter", err)
	}
	return os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0)
}
