package programs

import (
	"context"
	"path/filepath"
)

// The versions of the programs that come from conda-forge.
const (
	KubernetesVersion = "1.34.3"
	TraefikVersion    = "3.7.1"
	PrometheusVersion = "2.34.0"
)

var condaPackages = []string{
	"kubernetes-server=" + KubernetesVersion, "kubernetes-client=" + KubernetesVersion,
	"kubernetes-helm=4.2.0", "coredns=1.8.4", "traefik=" + TraefikVersion,
}

var condaPrograms = []string{
	"coredns", "helm", "kube-apiserver", "kube-controller-manager", "kube-proxy", "kube-scheduler", "kubectl", "kubelet", "traefik",
}

func (in *installer) conda(ctx context.Context, withNode bool) error {
	if withNode {
		if err := in.prometheus(ctx); err != nil {
			return err
		}
	}
	return in.condaSet(ctx, "kubernetes-v"+KubernetesVersion, condaPackages, condaPrograms)
}

func (in *installer) condaSet(ctx context.Context, name string, packages, programs []string) error {
	dir, err := in.cached(name, packages, func(dir string) error {
		args := []string{"create", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix", dir}
		return run(ctx, "", nil, "micromamba", append(args, packages...)...)
	})
	for _, program := range programs {
		in.found(dir, map[string]string{program: filepath.Join("bin", program)})
	}
	return err
}
