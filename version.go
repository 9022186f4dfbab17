package flotilla

import (
	"fmt"
	"runtime/debug"

	"sigs.k8s.io/yaml"
)

// Version returns the version in metadata.yaml, such as 0.3.0.
func Version() string {
	var addon struct{ Version string }
	if err := yaml.Unmarshal(Metadata, &addon); err != nil {
		panic(fmt.Errorf("metadata.yaml: %w", err))
	}
	return addon.Version
}

// Commit returns the commit that the program was built from, or an empty string if Go did not record it.
// It ends in -dirty if the checkout had changes.
func Commit() string {
	build, known := debug.ReadBuildInfo()
	if !known {
		return ""
	}
	return commitOf(build.Settings)
}

func commitOf(settings []debug.BuildSetting) string {
	var commit, suffix string
	for _, s := range settings {
		switch {
		case s.Key == "vcs.revision":
			commit = s.Value
		case s.Key == "vcs.modified" && s.Value == "true":
			suffix = "-dirty"
		}
	}
	if commit == "" {
		return ""
	}
	return fmt.Sprintf("%.12s%s", commit, suffix)
}
