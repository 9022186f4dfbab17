package lab

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// CgroupRoot is where cgroups are mounted.
const CgroupRoot = "/sys/fs/cgroup"

// A Hierarchy is a cgroup v1 hierarchy.
type Hierarchy struct {
	// Controllers is in the form that mount takes, such as cpu,cpuacct or name=systemd.
	Controllers string
	// Own is this process's cgroup in it.
	Own string
}

// Mount returns where the hierarchy is mounted.
func (h Hierarchy) Mount() string {
	return filepath.Join(CgroupRoot, strings.TrimPrefix(h.Controllers, "name="))
}

// Hierarchies lists the cgroup v1 hierarchies. A machine with cgroup v2 has none.
func Hierarchies() ([]Hierarchy, error) {
	data, err := os.ReadFile("/proc/self/cgroup")
	var all []Hierarchy
	for line := range strings.Lines(string(data)) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); fields[1] != "" {
			all = append(all, Hierarchy{Controllers: fields[1], Own: fields[2]})
		}
	}
	return all, err
}

// cgroupsFor returns the cgroups that confine a node's kubelet. With cgroup v1 they are below the caller's cgroups, so
// the caller's limits apply. With v2 they cannot be, because a cgroup that has processes cannot delegate controllers.
func cgroupsFor(l Lab) ([]string, error) {
	sum := sha256.Sum256([]byte(l.Dir))
	name := fmt.Sprintf("flotilla-lab-%x", sum[:4])
	hierarchies, err := Hierarchies()
	if len(hierarchies) == 0 {
		return []string{filepath.Join(CgroupRoot, name)}, err
	}
	var dirs []string
	for _, h := range hierarchies {
		dirs = append(dirs, filepath.Join(h.Mount(), h.Own, name))
	}
	return dirs, nil
}
