package source

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
)

// RevisionName returns the name that KubeVela would give the revision if app were
// applied over onHub. Templates can read this name.
func RevisionName(app, onHub *v1beta1.Application) string {
	latest := onHub.Status.LatestRevision
	switch {
	case latest == nil:
		return app.Name + "-v1"
	case oam.GetPublishVersion(app) == oam.GetPublishVersion(onHub) && reflect.DeepEqual(decoded(app.Spec), decoded(onHub.Spec)):
		return latest.Name
	}
	return fmt.Sprintf("%s-v%d", app.Name, latest.Revision+1)
}

// decoded returns a spec as plain values, so that specs can be compared whatever the order of their keys.
func decoded(spec v1beta1.ApplicationSpec) (value any) {
	data, _ := json.Marshal(spec) // Decoded JSON can always be encoded.
	_ = json.Unmarshal(data, &value)
	return value
}
