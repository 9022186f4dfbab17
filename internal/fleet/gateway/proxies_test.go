package gateway

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/http/httpproxy"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"
)

func TestProxiesAreThoseOfTheGatewaysPod(t *testing.T) {
	settings := metav1.ObjectMeta{Namespace: "vela-system", Name: "proxy"}
	const gateway = "name: kubevela-vela-core-cluster-gateway, "
	for name, c := range map[string]struct {
		container string
		want      *httpproxy.Config
	}{
		"NoGateway": {"name: kubevela, env: [{name: HTTPS_PROXY, value: other}]", nil},
		"None":      {gateway + "env: []", &httpproxy.Config{}},
		"LowerCase": {gateway + "env: [{name: https_proxy, value: own}, {name: no_proxy, value: .svc}]", &httpproxy.Config{HTTPSProxy: "own", NoProxy: ".svc"}},
		"WholeSources": {
			gateway + "envFrom: [{configMapRef: {name: proxy}}, {secretRef: {name: optional}}], env: [{name: NO_PROXY, value: .local}]",
			&httpproxy.Config{HTTPSProxy: "shared", NoProxy: ".local"},
		},
		"Keys": {
			gateway + "env: [{name: HTTPS_PROXY, valueFrom: {secretKeyRef: {name: proxy, key: url}}}, {name: NO_PROXY, valueFrom: {configMapKeyRef: {name: proxy, key: NO_PROXY}}}]",
			&httpproxy.Config{HTTPSProxy: "secret", NoProxy: ".svc"},
		},
	} {
		var pod corev1.Pod
		if err := yaml.UnmarshalStrict([]byte("{metadata: {namespace: vela-system, name: pod}, status: {phase: Running}, spec: {containers: [{"+c.container+"}]}}"), &pod); err != nil {
			t.Fatal(err)
		}
		proxies := Proxies{Hub: fake.NewClientBuilder().WithObjects(&pod,
			&corev1.ConfigMap{ObjectMeta: settings, Data: map[string]string{"HTTPS_PROXY": "shared", "NO_PROXY": ".svc"}},
			&corev1.Secret{ObjectMeta: settings, Data: map[string][]byte{"url": []byte("secret")}},
		).Build()}
		got, err := proxies.Read(t.Context())
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v; -want, +got:\n%s", name, err, diff)
		}
	}
}
