package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// HubAfterApply returns a reader of ConfigMaps and Secrets as they would be on the hub after the Application's file
// is applied. It looks in that file first, and then on the hub. hub is nil offline.
func (a Application) HubAfterApply(hub client.Reader) client.Reader {
	return fileThenHub{Reader: hub, app: a}
}

type fileThenHub struct {
	client.Reader
	app Application
}

func (b fileThenHub) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	kind := "ConfigMap"
	if _, isSecret := into.(*corev1.Secret); isSecret {
		kind = "Secret"
	}
	if doc, found := b.app.findInFile(corev1.SchemeGroupVersion.WithKind(kind), key); found {
		return decodeAsStored(doc, into)
	}
	if b.Reader == nil {
		// Even an optional object may exist on the hub, so a preview without it could be wrong.
		return errors.New("it is not in the Application's file, and there is no hub; add it to that file (with no data if it does not exist), or leave out --inventory")
	}
	return b.Reader.Get(ctx, key, into, options...)
}

// findInFile returns an object from the Application's file. An object without a namespace is in the Application's.
func (a Application) findInFile(kind schema.GroupVersionKind, key client.ObjectKey) (input.Document, bool) {
	for _, doc := range a.fileDocuments {
		var head struct {
			Metadata struct{ Name, Namespace string }
		}
		if doc.GroupVersionKind() == kind && json.Unmarshal(doc.JSON, &head) == nil &&
			head.Metadata.Name == key.Name && cmp.Or(head.Metadata.Namespace, a.Namespace) == key.Namespace {
			return doc, true
		}
	}
	return input.Document{}, false
}

// decodeAsStored decodes an object as the API server would store it. It hides the
// decoder's error, which may quote a Secret's value.
func decodeAsStored(doc input.Document, into client.Object) error {
	if kjson.Unmarshal(doc.JSON, into) != nil {
		return fmt.Errorf("%s: it is not a valid %s; write each value as text, and in base64 in a Secret's data", doc.Position("kind"), doc.Kind)
	}
	if secret, isSecret := into.(*corev1.Secret); isSecret {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		for key, text := range secret.StringData {
			secret.Data[key] = []byte(text)
		}
	}
	return nil
}
