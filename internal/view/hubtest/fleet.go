package hubtest

import (
	"bytes"
	"compress/gzip"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/internal/controller/fleetinfo"
)

// PublishedFleet returns the ConfigMap in which the controller publishes a fleet, which is given as YAML.
func PublishedFleet(t testing.TB, fleet string) *corev1.ConfigMap {
	t.Helper()
	text, errYAML := yaml.YAMLToJSON([]byte(fleet))
	var data bytes.Buffer
	compressor := gzip.NewWriter(&data)
	_, errWrite := compressor.Write(text)
	if err := errors.Join(errYAML, errWrite, compressor.Close()); err != nil {
		t.Fatal(err)
	}
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: fleetinfo.ConfigMap.Namespace, Name: fleetinfo.ConfigMap.Name},
		Data:       map[string]string{"allowedValues": "[]"},
		BinaryData: map[string][]byte{"fleet.json.gz": data.Bytes()},
	}
}
