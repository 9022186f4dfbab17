package doctor

import (
	"strings"

	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"
)

// The oldest versions that work, as in metadata.yaml.
var (
	oldestKubernetes = utilversion.MustParseGeneric("1.30.0")
	oldestKubeVela   = utilversion.MustParseGeneric("1.11.0")
)

func judgeKubernetes(info version.Info) Finding {
	return judgeVersion("Kubernetes", info.GitVersion, oldestKubernetes)
}

func judgeVersion(product, installed string, oldest *utilversion.Version) Finding {
	switch v, err := utilversion.ParseGeneric(installed); {
	case err != nil:
		return found(Unchecked, "%s runs, but %q is not a version", product, installed).curedBy("see for yourself that it is %s or later", oldest)
	case v.LessThan(oldest):
		return found(Fault, "%s %s is too old", product, installed).curedBy("upgrade it to %s or later", oldest)
	}
	return found(OK, "%s %s", product, installed)
}

// tagOf returns an image's tag, which is empty if it has none.
func tagOf(image string) string {
	named, _, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], "@")
	_, tag, _ := strings.Cut(named, ":")
	return tag
}

// judgeRelease only warns: the hub works, but the CLI may preview what the controller would not do.
func judgeRelease(addon, cli string) Finding {
	addon, cli = strings.TrimPrefix(addon, "v"), strings.TrimPrefix(cli, "v")
	if addon != cli {
		return found(Warning, "Flotilla %s, but this CLI is %s", addon, cli).curedBy("use the CLI of %s, or bring the addon to %s with vela addon upgrade", addon, cli)
	}
	return found(OK, "Flotilla %s, as is this CLI", addon)
}
