package checkpolicy

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const (
	jobLimit = "the job succeeds"
	// urlVariable gives a job the address of its component.
	urlVariable = "URL"
)

func (r *report) checkJob() {
	switch at, image := r.kindPath.Child("image"), r.Job.Image; {
	case image == "":
		r.refuse(at, "the check does not say what to run; set image")
	case override.MentionsCluster([]byte(image)):
		r.refuse(at, "nothing replaces a placeholder in an image; write a check for each image, and limit it with clusterSets")
	case strings.ContainsFunc(image, unicode.IsSpace):
		r.refuse(at, "%q is no image, because it has a space; write arguments in command or args", image)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Job.Env)) {
		if at := r.kindPath.Child("env", name); name == urlVariable {
			r.refuse(at, "Flotilla sets %s to the address of the check's component; use another name", name)
		} else if len(validation.IsEnvVarName(name)) > 0 {
			r.refuse(at, "%q cannot name a variable; use letters, digits and underscores, and start with a letter", name)
		}
	}
	for i, name := range r.Job.ImagePullSecrets {
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			r.refuse(r.kindPath.Child("imagePullSecrets").Index(i), "%q cannot name a Secret; write the name of one in the job's namespace", name)
		}
	}
	r.checkRange(r.kindPath.Child("port"), r.Job.Port, 1, math.MaxUint16)
	r.jobCheck(nil)
}

// jobCheck returns the check for a cluster, without its namespace and target. With no cluster, it only looks for problems.
func (r *report) jobCheck(cluster *fleet.Cluster) rollout.JobCheck {
	check := rollout.JobCheck{
		Image:            r.Job.Image,
		Command:          r.texts(r.Job.Command, cluster, r.kindPath.Child("command")),
		Args:             r.texts(r.Job.Args, cluster, r.kindPath.Child("args")),
		Env:              maps.Clone(r.Job.Env),
		ImagePullSecrets: r.Job.ImagePullSecrets,
	}
	for _, name := range slices.Sorted(maps.Keys(check.Env)) {
		check.Env[name] = r.text(check.Env[name], cluster, r.kindPath.Child("env", name))
	}
	return check
}

func (r *report) texts(written []string, cluster *fleet.Cluster, at *field.Path) []string {
	var texts []string
	for i, text := range written {
		texts = append(texts, r.text(text, cluster, at.Index(i)))
	}
	return texts
}
