package delivery

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

// Anyone who may read an Application may also read its inventories, so the Secrets in them are
// encrypted. So is any other object in which a chart has put a secret value.

// NewKey returns a random key for encrypting an Application's Secrets.
func NewKey() []byte {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // It never fails.
	return key
}

func isSecret(object *unstructured.Unstructured) bool {
	return object.GetKind() == "Secret" && object.GetAPIVersion() == "v1"
}

// Omitted replaces each value of a Secret that was copied from the hub or made by a chart. A reader of the
// inventory may have no right to those values, and could test guesses against a digest.
const Omitted = "withheld"

// DigestSecretValues returns a Secret with each value replaced by a digest, which is
// enough to detect a change. It returns any other object unchanged.
func DigestSecretValues(manifest map[string]any) map[string]any {
	return withoutSecretValues(manifest, false)
}

func withoutSecretValues(manifest map[string]any, omitValues bool) map[string]any {
	secret := &unstructured.Unstructured{Object: manifest}
	if !isSecret(secret) {
		return manifest
	}
	secret = secret.DeepCopy()
	unstructured.RemoveNestedField(secret.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	for _, field := range []string{"data", "stringData"} {
		values, _ := secret.Object[field].(map[string]any)
		for name, value := range values {
			if values[name] = Omitted; !omitValues {
				values[name] = digest([]any{secret.GetNamespace(), secret.GetName(), name, value})
			}
		}
	}
	return secret.Object
}

// A sealedObject is the plaintext for an object that is not a Secret. It is compressed
// before encryption, because ciphertext does not compress.
type sealedObject struct {
	Manifest map[string]any `json:"manifest"`
	Secrets  masking.Masker `json:"secrets"`
}

// masked returns a manifest with secret values masked, except in the API version,
// kind, namespace and name, which identify the object in the inventory.
func masked(manifest map[string]any, secrets masking.Masker) map[string]any {
	fields, _ := masking.MaskValue(manifest, secrets.Mask)
	whole, object := unstructured.Unstructured{Object: manifest}, unstructured.Unstructured{Object: fields.(map[string]any)}
	object.SetGroupVersionKind(whole.GroupVersionKind())
	object.SetNamespace(whole.GetNamespace())
	object.SetName(whole.GetName())
	return object.Object
}

// seal encrypts an object that is a Secret or has secret values, and removes those values from its Manifest.
func (o *Object) seal(key []byte, omitValues bool) (err error) {
	var plain []byte
	switch {
	case isSecret(&unstructured.Unstructured{Object: o.Manifest}):
		plain, err = json.Marshal(o.Manifest)
		o.Manifest = withoutSecretValues(o.Manifest, omitValues)
	case len(o.secrets) > 0:
		plain, err = json.Marshal(sealedObject{o.Manifest, o.secrets})
		plain, o.Manifest, o.secrets = compressor.EncodeAll(plain, nil), masked(o.Manifest, o.secrets), nil
	default:
		return nil
	}
	if err != nil {
		return err
	}
	aead, err := newAEAD(key)
	if err != nil {
		return fmt.Errorf("cannot encrypt a Secret: %w", err)
	}
	// The nonce is derived from the plaintext, so the same Secret always gives the same content.
	mac := hmac.New(sha256.New, key)
	mac.Write(plain)
	nonce := mac.Sum(nil)[:aead.NonceSize()]
	o.Sealed = aead.Seal(nonce, nonce, plain, nil)
	return nil
}

func (o *Object) open(key []byte) {
	aead, err := newAEAD(key)
	if err != nil || len(o.Sealed) < aead.NonceSize() {
		return
	}
	var opened sealedObject
	plain, err := aead.Open(nil, o.Sealed[:aead.NonceSize()], o.Sealed[aead.NonceSize():], nil)
	switch {
	case err != nil:
	case isSecret(&unstructured.Unstructured{Object: o.Manifest}):
		err = kjson.Unmarshal(plain, &opened.Manifest)
	default:
		if plain, err = decompressor.DecodeAll(plain, nil); err == nil {
			err = kjson.Unmarshal(plain, &opened)
		}
	}
	if err == nil {
		o.Manifest, o.secrets, o.Sealed = opened.Manifest, opened.Secrets, nil
	}
}

func newAEAD(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCM(block)
}

// FoldStringData moves a Secret's stringData into its data. The API server does the
// same, but then it never removes a key that a later apply leaves out.
func FoldStringData(secret *unstructured.Unstructured) {
	values, _ := secret.Object["stringData"].(map[string]any)
	delete(secret.Object, "stringData")
	for name, value := range values {
		text, _ := value.(string)
		if secret.Object["data"] == nil {
			secret.Object["data"] = map[string]any{}
		}
		_ = unstructured.SetNestedField(secret.Object, base64.StdEncoding.EncodeToString([]byte(text)), "data", name) // The plan has checked that data is a map.
	}
}
