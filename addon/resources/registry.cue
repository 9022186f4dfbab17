package main

import "strings"

// Crossplane pulls packages only from a host whose name contains a dot.
let dottedHost = "^[^./]+(\\.[^./]+)+(/|$)"

// These problems would otherwise appear only minutes after the installation has begun.
registryMistakes: [
	if registryLocation =~ "://|/$" {
		"write registry as HOST/PATH, with no scheme and no slash at the end"
	},
	if onDockerHub && len(strings.Split(registryLocation, "/")) != 2 {
		"write registry as docker.io/ACCOUNT, as Docker Hub takes no other path"
	},
	if parameter.vclusters && registryLocation != "" && registryLocation !~ dottedHost {
		"give registry a host with a dot, such as docker.io/ACCOUNT, as Crossplane takes no other; for kind, see docs/reference/platforms.md"
	},
	if parameter.vclusters && registryLocation =~ "^127\\." {
		"give registry a host that pods can reach, as Crossplane pulls from its own pod; for kind, see docs/reference/platforms.md"
	},
	if withProviderHelm && parameter.imageMirror != _|_ if parameter.imageMirror !~ dottedHost {
		"give imageMirror a host with a dot, as Crossplane takes no other"
	},
]
