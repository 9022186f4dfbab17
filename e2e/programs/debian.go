package programs

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A debianSet is unpacked into the cache. Installing it would start services,
// and replace the containerd that Docker brings.
type debianSet struct {
	name     string
	packages []string
	programs map[string]string
}

var (
	etcdSet = debianSet{"etcd", []string{"etcd-server"}, map[string]string{"etcd": "usr/bin/etcd"}}
	nodeSet = debianSet{"containerd", []string{"containerd", "runc", "containernetworking-plugins", "busybox-static"}, map[string]string{
		"containerd": "usr/bin/containerd", "containerd-shim-runc-v2": "usr/bin/containerd-shim-runc-v2", "runc": "usr/sbin/runc",
		"cni-plugins": "usr/lib/cni", "busybox": "bin/busybox",
	}}
)

func (in *installer) debian(ctx context.Context, withNode bool) error {
	// These packages need their libraries, so they are installed if they are missing.
	sets, tools := []debianSet{etcdSet}, map[string]string{"ip": "iproute2", "nsenter": "util-linux"}
	if withNode {
		sets = append(sets, nodeSet)
		maps.Copy(tools, map[string]string{"iptables": "iptables", "ipset": "ipset", "curl": "curl", "gcc": "build-essential"})
	}
	for tool, pkg := range tools {
		if _, err := exec.LookPath(tool); err == nil {
			continue
		}
		if err := aptGet(ctx, "", "install", "--yes", "--no-install-recommends", pkg); err != nil {
			return err
		}
	}

	release, err := os.ReadFile("/etc/debian_version")
	if err != nil {
		return err
	}
	for _, set := range sets {
		name := set.name + "-debian-" + strings.ReplaceAll(strings.TrimSpace(string(release)), "/", "-")
		dir, err := in.cached(name, set.packages, func(dir string) error { return unpack(ctx, dir, set.packages) })
		if err != nil {
			return err
		}
		in.found(dir, set.programs)
	}
	return nil
}

func unpack(ctx context.Context, dir string, packages []string) error {
	// As in newer releases, where packages have moved their files to /usr.
	if err := os.MkdirAll(filepath.Join(dir, "usr", "bin"), 0o755); err != nil {
		return err
	}
	if err := os.Symlink("usr/bin", filepath.Join(dir, "bin")); err != nil {
		return err
	}
	if err := aptGet(ctx, dir, append([]string{"download"}, packages...)...); err != nil {
		return err
	}
	return run(ctx, dir, nil, "bash", "-euo", "pipefail", "-c",
		`for deb in *.deb; do dpkg-deb --fsys-tarfile "$deb" | tar --extract --keep-directory-symlink; rm "$deb"; done`)
}

func aptGet(ctx context.Context, dir string, args ...string) error {
	if err := run(ctx, dir, nil, "apt-get", "update"); err != nil {
		return err
	}
	return run(ctx, dir, []string{"DEBIAN_FRONTEND=noninteractive"}, "apt-get", args...)
}
