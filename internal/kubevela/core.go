package kubevela

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/pkg/oam"
	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// CoreLabels are on the Deployment of vela-core.
var CoreLabels = client.MatchingLabels{oam.LabelControllerName: oam.ApplicationControllerName}

// Core is the configuration of vela-core.
type Core struct {
	// User is the user name of vela-core's service account.
	User string
	// Authentication is true if vela-core acts as each Application's user, or as DefaultUser if the
	// Application has only groups.
	Authentication bool
	DefaultUser    string
	// ApplyOnce is true if vela-core does not repair drift.
	ApplyOnce bool
	Limits
}

// Limits are the kinds and namespaces that an administrator lets Applications deploy. The zero value allows all.
type Limits struct {
	// OwnNamespaceOnly is --allow-cross-namespace-resource=false, and ResourceTypes is --allow-resource-types.
	OwnNamespaceOnly bool
	ResourceTypes    string
}

// ReadCore reads vela-core's settings from its Deployment. If vela-core is sharded, all shards have the same settings.
func ReadCore(ctx context.Context, hub client.Reader) (Core, error) {
	var list appsv1.DeploymentList
	if err := hub.List(ctx, &list, client.InNamespace(oam.SystemDefinitionNamespace), CoreLabels); err != nil {
		return Core{}, fmt.Errorf("cannot read the Deployment of vela-core: %w", err)
	}
	if len(list.Items) == 0 {
		return Core{}, fmt.Errorf("no Deployment in %s has the labels %v; install KubeVela from its chart, or give vela-core those labels", oam.SystemDefinitionNamespace, CoreLabels)
	}
	return coreOf(slices.MinFunc(list.Items, func(a, b appsv1.Deployment) int { return cmp.Compare(a.Name, b.Name) }))
}

func coreOf(deployment appsv1.Deployment) (Core, error) {
	pod := deployment.Spec.Template.Spec
	core := Core{User: serviceaccount.MakeUsername(deployment.Namespace, cmp.Or(pod.ServiceAccountName, "default"))}
	flags := pflag.NewFlagSet("vela-core", pflag.ContinueOnError)
	flags.ParseErrorsWhitelist.UnknownFlags = true
	crossNamespace := flags.Bool("allow-cross-namespace-resource", true, "")
	gates := flags.StringToString("feature-gates", nil, "")
	flags.StringVar(&core.ResourceTypes, "allow-resource-types", "", "")
	flags.StringVar(&core.DefaultUser, "authentication-default-user", "kubevela:vela-core", "")
	if err := flags.Parse(slices.Concat(pod.Containers[0].Command, pod.Containers[0].Args)); err != nil {
		return Core{}, fmt.Errorf("cannot read the arguments of Deployment %s/%s: %w", deployment.Namespace, deployment.Name, err)
	}
	core.OwnNamespaceOnly = !*crossNamespace
	core.Authentication, core.ApplyOnce = (*gates)["AuthenticateApplication"] == "true", (*gates)["ApplyOnce"] == "true"
	return core, nil
}

// AdmitNamespace returns an error if vela-core would not let an Application in the given namespace apply
// an object in the object's namespace.
func (l Limits) AdmitNamespace(object v1alpha1.ObjectReference, namespace string) error {
	if l.OwnNamespaceOnly && object.Namespace != namespace {
		return fmt.Errorf("it is outside the Application's namespace %s, and vela-core has --allow-cross-namespace-resource=false", namespace)
	}
	return nil
}

// AdmitKind returns an error if vela-core would not apply an object of that kind.
func (l Limits) AdmitKind(object v1alpha1.ObjectReference) error {
	gvk := object.GroupVersionKind()
	name := strings.TrimSuffix(gvk.Kind+"."+gvk.Version+"."+gvk.Group, ".")
	mode, list, _ := strings.Cut(l.ResourceTypes, ":")
	if listed := slices.Contains(strings.Split(list, ","), name); mode == "whitelist" && !listed || mode == "blacklist" && listed {
		return fmt.Errorf("vela-core's --allow-resource-types does not allow %s", name)
	}
	return nil
}
