package helm

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func readText(ctx context.Context, hub client.Reader, origin ValuesOrigin) (ValuesText, error) {
	var secret corev1.Secret
	var configMap corev1.ConfigMap
	var object client.Object = &configMap
	if origin.Kind == kindSecret {
		object = &secret
	}
	err := readObject(ctx, hub, origin.Kind, client.ObjectKey{Namespace: origin.Namespace, Name: origin.Name}, object)
	if client.IgnoreNotFound(err) != nil {
		return ValuesText{}, err
	}
	if text, found := configMap.Data[origin.Key]; found {
		return ValuesText{ValuesOrigin: origin, Text: []byte(text)}, nil
	}
	if text, found := secret.Data[origin.Key]; found {
		return ValuesText{ValuesOrigin: origin, Text: text}, nil
	}
	if _, found := configMap.BinaryData[origin.Key]; found {
		return ValuesText{}, fmt.Errorf("%s is in binaryData, where KubeVela does not watch it; save the file as UTF-8, and make the ConfigMap again", origin)
	}
	return ValuesText{ValuesOrigin: origin, Missing: true}, nil
}

// readObject reads an object from the hub. It returns a NotFound error unchanged, and explains every other error.
func readObject(ctx context.Context, hub client.Reader, kind string, key client.ObjectKey, into client.Object) error {
	if hub == nil {
		return fmt.Errorf("cannot read %s %s, because there is no hub", kind, key)
	}
	err := hub.Get(ctx, key, into)
	switch {
	case err == nil || apierrors.IsNotFound(err):
		return err
	case apierrors.IsForbidden(err):
		return fmt.Errorf("cannot read %s %s: %w; give that user the right to get it", kind, key, err)
	}
	return temporaryError{fmt.Errorf("cannot read %s %s: %w", kind, key, err)}
}
