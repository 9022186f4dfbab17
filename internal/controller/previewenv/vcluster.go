package previewenv

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/oam-dev/kubevela/pkg/oam"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// newVCluster returns the VClusterEnvironment of a preview that deploys to the given namespaces.
func newVCluster(preview *v1alpha1.PreviewEnvironment, policy v1alpha1.PreviewPolicySpec, namespaces []string) *v1alpha1.VClusterEnvironment {
	key := client.ObjectKeyFromObject(preview)
	name := v1alpha1.PreviewCluster(key)
	env := &v1alpha1.VClusterEnvironment{
		// With its Application's labels, it is deleted in the same order as the vCluster of a component.
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			v1alpha1.LabelPreview: key.Name, oam.LabelAppNamespace: key.Namespace, oam.LabelAppName: v1alpha1.PreviewApplication(key).Name,
		}},
		Spec: v1alpha1.VClusterEnvironmentSpec{
			Labels: map[string]string{v1alpha1.LabelPreview: key.Name},
			AddOns: policy.AddOns, Sleep: policy.Sleep, Values: quotaValues(policy.Quota),
		},
	}
	if policy.Domain != "" {
		env.Spec.Domain, env.Spec.Publish = name+"."+policy.Domain, &v1alpha1.PublishSpec{Via: policy.PublishVia}
	}
	for _, secret := range policy.Secrets {
		copied := v1alpha1.CopiedSecret{Namespace: secret.Namespace, Name: secret.Name, Namespaces: secret.Namespaces}
		if len(copied.Namespaces) == 0 {
			copied.Namespaces = namespaces
		}
		env.Spec.Secrets = append(env.Spec.Secrets, copied)
	}
	if policy.Sleep != nil { // Someone is waiting for it, even at night.
		env.SetSleepRequest(v1alpha1.SleepRequest{Asleep: false, Time: preview.CreationTimestamp})
	}
	return env
}

// quotaValues returns the values of vCluster's chart that set a ResourceQuota, or nil for no quota.
func quotaValues(quota corev1.ResourceList) *runtime.RawExtension {
	if len(quota) == 0 {
		return nil
	}
	limits, _ := json.Marshal(quota) // Quantities can always be encoded.
	return &runtime.RawExtension{Raw: fmt.Appendf(nil, `{"policies":{"resourceQuota":{"enabled":true,"quota":%s}}}`, limits)}
}

// createVCluster creates an environment, unless its namespace has all the previews that the policy allows.
func (r *reconciler) createVCluster(ctx context.Context, env *v1alpha1.VClusterEnvironment, policy *v1alpha1.PreviewPolicy) error {
	r.counting.Lock()
	defer r.counting.Unlock()
	namespace := env.Labels[oam.LabelAppNamespace]
	var others v1alpha1.VClusterEnvironmentList
	if err := r.live.List(ctx, &others, client.HasLabels{v1alpha1.LabelPreview}, client.MatchingLabels{oam.LabelAppNamespace: namespace}); err != nil {
		return fmt.Errorf("cannot count the previews of %s: %w", namespace, err)
	}
	if len(others.Items) >= int(policy.Spec.MaxPerNamespace) {
		return refuse("PreviewPolicy %s allows namespace %s no more previews than %d; delete one with flotilla preview down", policy.Name, namespace, policy.Spec.MaxPerNamespace)
	}
	return asRefusal(r.hub.Create(ctx, env), fmt.Sprintf("the hub refuses the vCluster that PreviewPolicy %s describes", policy.Name))
}

// annotationPassedRequest has, on a vCluster, the last of its preview's requests that passSleepRequest has handled.
// The vCluster's own request cannot show that, because it is deleted once the schedule has overtaken it.
const annotationPassedRequest = "flotilla.oam.dev/passed-sleep-request"

// passSleepRequest gives a preview's request to its vCluster once, unless that has a later one.
func (r *reconciler) passSleepRequest(ctx context.Context, request *v1alpha1.SleepRequest, env *v1alpha1.VClusterEnvironment, now time.Time) error {
	if request == nil || env.Annotations[annotationPassedRequest] == request.String() {
		return nil
	}
	wanted := *request
	if wanted.Time.After(now) { // A time in the future would outlast the schedule and an administrator's requests.
		wanted.Time = metav1.NewTime(now)
	}
	before := env.DeepCopy()
	metav1.SetMetaDataAnnotation(&env.ObjectMeta, annotationPassedRequest, request.String())
	if had := env.SleepRequest(); had == nil || !had.Time.After(wanted.Time.Time) {
		env.SetSleepRequest(wanted)
	}
	return r.hub.Patch(ctx, env, client.MergeFrom(before))
}
