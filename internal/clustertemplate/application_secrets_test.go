package clustertemplate

import (
	"strings"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

func TestATemplateAddsNoSecretToAnApplication(t *testing.T) {
	const secret = `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "eu-login"}, "stringData": {"password": "hunter2"}}`
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON([]byte(secret)); err != nil {
		t.Fatal(err)
	}
	manifest := &Manifest{Objects: []*unstructured.Unstructured{object}}
	if err := setManifest(&v1beta1.Application{}, Cluster{}, manifest); err == nil || !strings.Contains(err.Error(), "has the Secret eu-login") {
		t.Errorf("want a new Secret refused, got %v", err)
	}
	existing := &v1beta1.Application{Spec: v1beta1.ApplicationSpec{Components: []common.ApplicationComponent{
		{Name: componentObjects, Properties: &runtime.RawExtension{Raw: []byte(`{"objects": [` + secret + `]}`)}},
	}}}
	if err := checkNoNewSecret(existing, manifest); err != nil {
		t.Errorf("a cluster that has the Secret cannot be promoted: %v", err)
	}
}
