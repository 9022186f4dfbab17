package ledger

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// Everything except the record is split into parts, each of which fits in one Secret.
const (
	labelNamespace = "flotilla.oam.dev/namespace"
	partKey        = "part"
	// countKey has the number of parts. The first part is written last, so an item is visible only when it is complete.
	countKey = "parts"
	partSize = corev1.MaxSecretSize - 1<<10
)

// An item is one thing that a ledger stores beside its record.
type item struct {
	// kind is the prefix of its Secrets' names. id distinguishes it from other items of that kind.
	kind, id            string
	labels, annotations map[string]string
}

func shortDigest(id string) string {
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:8])
}

func (l *Ledger) part(it item, index int) *corev1.Secret {
	labels := map[string]string{labelLedger: "true", labelNamespace: l.app.Namespace, v1alpha1.LabelApplication: l.app.Name}
	maps.Copy(labels, it.labels)
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
		Namespace: l.Namespace,
		Name:      fmt.Sprintf("%s.%s.%s.%s-%d", it.kind, l.app.Namespace, l.app.Name, shortDigest(string(l.Record.Parent)+it.id), index),
		Labels:    labels, Annotations: maps.Clone(it.annotations),
	}}
}

func (l *Ledger) write(ctx context.Context, it item, data []byte) error {
	parts := slices.Collect(slices.Chunk(data, partSize))
	for i, part := range slices.Backward(parts) {
		secret := l.part(it, i)
		secret.Data = map[string][]byte{partKey: part, countKey: []byte(strconv.Itoa(len(parts)))}
		err := l.Writer.Create(ctx, secret)
		if apierrors.IsAlreadyExists(err) {
			err = l.Writer.Update(ctx, secret)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// read returns an item's data, or nil if any part of it is missing.
func (l *Ledger) read(ctx context.Context, it item) ([]byte, error) {
	var data []byte
	for i, count := 0, 1; i < count; i++ {
		secret := l.part(it, i)
		if err := l.Reader.Get(ctx, client.ObjectKeyFromObject(secret), secret); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		count, _ = strconv.Atoi(string(secret.Data[countKey])) // With a wrong count, decompression fails later.
		data = append(data, secret.Data[partKey]...)
	}
	return data, nil
}

func (l *Ledger) writeJSON(ctx context.Context, it item, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return l.write(ctx, it, Compress(data))
}

// readJSON decodes an item. It leaves into unchanged if the item is missing.
func (l *Ledger) readJSON(ctx context.Context, it item, into any) error {
	packed, err := l.read(ctx, it)
	if packed == nil {
		return err
	}
	data, err := Decompress(packed)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func (s Store) listParts(ctx context.Context, app types.NamespacedName) ([]metav1.PartialObjectMetadata, error) {
	parts := &metav1.PartialObjectMetadataList{}
	parts.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	err := s.Reader.List(ctx, parts, client.InNamespace(s.Namespace), client.MatchingLabels{labelNamespace: app.Namespace, v1alpha1.LabelApplication: app.Name})
	return parts.Items, err
}

func (s Store) deleteParts(ctx context.Context, parts []metav1.PartialObjectMetadata) error {
	for _, part := range parts {
		if err := s.Writer.Delete(ctx, &corev1.Secret{ObjectMeta: part.ObjectMeta}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// deleteRevisions deletes an Application's stored revisions except those in keep, and the charts that no
// remaining revision uses.
func (s Store) deleteRevisions(ctx context.Context, app types.NamespacedName, keep []string) error {
	parts, err := s.listParts(ctx, app)
	if err != nil {
		return err
	}
	var usedCharts []string
	unused := slices.DeleteFunc(parts, func(part metav1.PartialObjectMetadata) bool {
		kept := slices.ContainsFunc(keep, func(id string) bool { return shortDigest(id) == part.Labels[labelRevision] })
		if kept {
			usedCharts = append(usedCharts, strings.Fields(part.Annotations[annotationCharts])...)
		}
		belongsToApplication := part.Labels[labelRevision] == "" && part.Labels[labelChart] == ""
		return kept || belongsToApplication
	})
	unused = slices.DeleteFunc(unused, func(part metav1.PartialObjectMetadata) bool {
		return slices.Contains(usedCharts, part.Labels[labelChart])
	})
	return s.deleteParts(ctx, unused)
}
