package hub

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oam-dev/kubevela/apis/types"
	"github.com/oam-dev/kubevela/pkg/utils/schema"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

func TestKubectlPlugin(t *testing.T) {
	f := parallel(t, "plugin")
	folder := t.TempDir()
	for _, name := range []string{"kubectl-flotilla", "kubectl_complete-flotilla"} {
		f.Must(os.Symlink(f.User.Path("bin", "flotilla"), filepath.Join(folder, name)))
	}
	kubectl := func(args ...string) []string {
		return append([]string{"PATH=" + folder + ":" + os.Getenv("PATH"), "kubectl"}, args...)
	}
	f.Must(suite.Says(f.Do("env", kubectl("flotilla", "version")...), "Client: "+flotilla.Version(), "Addon:  "+flotilla.Version()))
	f.Must(suite.Says(f.Do("env", kubectl("flotilla", "status", "--help")...), "  kubectl flotilla status APP"))
	f.Must(suite.Says(f.Do("env", kubectl("__complete", "flotilla", "rollb")...), "rollback"))

	f.deploySettings()
	f.Must(suite.Says(f.Do("env", kubectl("flotilla", "pause", f.name)...), "until kubectl flotilla resume plugin"))
	f.Up(f.Edit(f.fill(settingsApplication), "greeting: hello}", "greeting: welcome}"))
	f.Eventually(func() error {
		return suite.Says(f.Do("env", kubectl("flotilla", "status", f.name)...), "Next: kubectl flotilla resume plugin -n default")
	})
	f.Do("env", kubectl("flotilla", "resume", "plugin", "-n", "default")...)
	f.Running(f.name)
	f.expectGreeting("member1", "welcome")
}

// VelaUX lays each form over the schema that vela-core makes of the definition.
func TestFormsMeetKubeVelasSchemas(t *testing.T) {
	f := parallel(t, "forms")
	files, err := os.ReadDir(filepath.Join(f.User.Root, "addon", "schemas"))
	f.Must(err)
	read := func(configMap, key string, into any) {
		var c corev1.ConfigMap
		f.Eventually(func() error {
			return f.User.Hub.Get(f.Context(), client.ObjectKey{Namespace: types.DefaultKubeVelaNS, Name: configMap}, &c)
		})
		f.Must(json.Unmarshal([]byte(c.Data[key]), into))
	}
	for _, file := range files {
		name := strings.TrimSuffix(file.Name(), ".yaml")
		var form schema.UISchema
		read(name, types.UISchema, &form)
		if name == "addon-uischema-flotilla" {
			continue // Its schema is made by whoever reads the package.
		}
		var generated struct{ Properties map[string]json.RawMessage }
		read(strings.Replace(name, "-uischema-", "-schema-", 1), types.OpenapiV3JSONSchema, &generated)
		for _, field := range form {
			if generated.Properties[field.JSONKey] == nil {
				t.Errorf("%s has %s, which is not in KubeVela's schema", name, field.JSONKey)
			}
		}
	}
}
