package cli

import "testing"

func TestVersionOfTheAddon(t *testing.T) {
	t.Parallel()
	const addon = "/apis/core.oam.dev/v1beta1/namespaces/vela-system/applications/addon-flotilla"
	staticHub{
		addon: `{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: addon-flotilla, labels: {addons.oam.dev/version: 0.1.9}}}`,
	}.runCases(t, map[string]staticCase{
		"Enabled":   {"The version comes from the hub.", "version HUB", nil, result{0, "\nAddon:  0.1.9\n", ""}},
		"JSON":      {"Scripts get it too.", "version HUB -o json", nil, result{0, "\"addon\": {\n    \"version\": \"0.1.9\"\n", ""}},
		"Disabled":  {"The message says how to enable it.", "version HUB", staticHub{addon: ""}, result{0, "run vela addon enable flotilla", ""}},
		"Forbidden": {"A tenant may not read it, and is told so.", "version HUB", staticHub{addon: forbidden}, result{0, "forbidden", ""}},
	})
}
