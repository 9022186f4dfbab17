package doctor

import (
	"strings"

	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"
)

// The oldest supported versions, which are the same as in metadata.yaml.
var (
	oldestKubernetes = utilversion.MustParseGeneric("1.30.0")
	oldestKubeVela   = utilversion.MustParseGeneric("1.11.0")
)

func checkKubernetes(info version.Info) Finding {
	return checkVersion("Kubernetes", info.GitVersion, oldestKubernetes)
}

func checkVersion(product, installed string, oldest *utilversion.Version) Finding {
	switch v, err := utilversion.ParseGeneric(installed); {
	case err != nil:
		return newFinding(Unchecked, "%s runs, but %q is not a version", product, installed).withFix("check by hand that it is %s or later", oldest)
	case v.LessThan(oldest):
		return newFinding(Fault, "%s %s is too old", product, installed).withFix("upgrade it to %s or later", oldest)
	}
	return newFinding(OK, "%s %s", product, installed)
}

// tagOf returns an image's tag, which is empty if it has none.
func tagOf(image string) string {
	named, _, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], "@")
	_, tag, _ := strings.Cut(named, ":")
	return tag
}

// checkRelease reports different versions only as a warning: the hub works, but the CLI's previews may
// differ from what the controller does.
func checkRelease(addon, cli string) Finding {
	addon, cli = strings.TrimPrefix(addon, "v"), strings.TrimPrefix(cli, "v")
	if addon != cli {
		return newFinding(Warning, "Flotilla %s, but this CLI is %s", addon, cli).withFix("use the CLI of %s, or bring the addon to %s with vela addon upgrade", addon, cli)
	}
	return newFinding(OK, "Flotilla %s, as is this CLI", addon)
}
