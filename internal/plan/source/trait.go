package source

import (
	"context"
	"fmt"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	oamutil "github.com/oam-dev/kubevela/pkg/oam/util"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ReadTrait finds a trait's definition as vela-core would for an Application. written is the type, with its version
// if it is pinned. ReadTrait returns nil if there is no such definition.
func ReadTrait(ctx context.Context, hub client.Reader, app *v1beta1.Application, written string) (*v1beta1.TraitDefinition, error) {
	name, _, pinned := strings.Cut(written, "@")
	definition := &v1beta1.TraitDefinition{}
	if pinned {
		versions := NewDefinitions()
		_ = versions.Pin(ctx, Application{Application: app}, hub) // The plan reports a missing version.
		definition = versions.Revision(app).Spec.TraitDefinitions[name]
	} else if len(validation.IsDNS1123Subdomain(name)) == 0 {
		if err := oamutil.GetDefinition(oamutil.SetNamespaceInCtx(ctx, app.Namespace), hub, definition, name); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("cannot read the definition of trait %s: %w", name, err)
		}
	}
	if definition == nil || definition.Name != name {
		return nil, nil
	}
	return &v1beta1.TraitDefinition{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: definition.Namespace}, Spec: definition.Spec}, nil
}
