package join

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/kubeconfig"
)

// undoTimeout limits the time for undoing a join, which continues after an interrupt.
const undoTimeout = 30 * time.Second

// A Join registers a cluster with the hub.
type Join struct {
	Hub client.Client
	// Cluster is the caller's own configuration for the cluster.
	Cluster *rest.Config

	Name string
	// Endpoint is the address at which the hub reaches the cluster. The default is the address that the
	// cluster is already joined with, or else the caller's.
	Endpoint string
	// Namespace is where the hub keeps the kubeconfig of a new cluster.
	Namespace string
	// ClusterSet and Labels are left unchanged if they are nil.
	ClusterSet *string
	Labels     map[string]string
	// Replace allows this cluster to replace a different one that was joined under the same name.
	Replace bool

	// Progress is called with the current stage.
	Progress func(stage, message string)

	undo []func(context.Context) error
}

// Run joins the cluster, or updates an earlier join. If the cluster does not join, Run undoes its changes.
func (j *Join) Run(ctx context.Context) error {
	err := j.run(ctx)
	if err == nil || len(j.undo) == 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
	defer cancel()
	var left []error
	for _, undo := range slices.Backward(j.undo) {
		left = append(left, undo(ctx))
	}
	if left := errors.Join(left...); left != nil {
		return fmt.Errorf("%w\nNot all of the join could be undone: %w", err, left)
	}
	return fmt.Errorf("%w\nThe join has been undone", err)
}

func (j *Join) run(ctx context.Context) error {
	before := &v1alpha1.ClusterRegistration{}
	if err := j.Hub.Get(ctx, client.ObjectKey{Name: j.Name}, before); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("cannot read the ClusterRegistration: %w", err)
	}
	cluster, err := kubernetes.NewForConfig(j.Cluster)
	if err != nil {
		return err
	}
	system, err := cluster.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("cannot use the cluster's context: %w; it must be that of an administrator", err)
	}
	r, err := j.registration(before, string(system.UID))
	if err != nil {
		return err
	}
	// Register first, because the hub checks the caller's right to join the sets.
	if err := j.register(ctx, before, r); err != nil {
		return fmt.Errorf("cannot register the cluster: %w", err)
	}
	token, err := j.makeAccount(ctx, account{cluster, r.Annotations[v1alpha1.AnnotationAccount], j.Name})
	if err != nil {
		return fmt.Errorf("cannot create the service account: %w", err)
	}
	endpoint := cmp.Or(j.Endpoint, j.Cluster.Host)
	if before.Status.ClusterUID == string(system.UID) && before.Status.AtProvider.Stage == v1alpha1.StageJoined {
		endpoint = cmp.Or(j.Endpoint, before.Status.AtProvider.Endpoint)
	}
	config, err := j.kubeconfig(endpoint, token)
	if err != nil {
		return err
	}
	stored, err := j.store(ctx, r, config)
	if err != nil {
		return fmt.Errorf("cannot store the kubeconfig on the hub: %w", err)
	}
	return j.waitForJoin(ctx, r, stored.ResourceVersion)
}

// registration returns the desired registration for the cluster with the given UID. before is the existing
// registration, and is empty if there is none.
func (j *Join) registration(before *v1alpha1.ClusterRegistration, uid string) (*v1alpha1.ClusterRegistration, error) {
	r := before.DeepCopy()
	switch joined := r.Annotations[v1alpha1.AnnotationAccountCluster]; {
	case r.UID == "":
		r.Name = j.Name
		r.Spec.ForProvider.KubeconfigSecretRef = v1alpha1.KubeconfigSecretRef{Namespace: j.Namespace, Name: j.Name + "-kubeconfig"}
		metav1.SetMetaDataAnnotation(&r.ObjectMeta, v1alpha1.AnnotationAccount, newAccountName(j.Name))
	case r.DeletionTimestamp != nil:
		return nil, fmt.Errorf("%s is being detached; finish that with flotilla cluster detach %[1]s", j.Name)
	case r.Annotations[v1alpha1.AnnotationAccount] == "":
		return nil, fmt.Errorf("a cluster %q is joined already, and not by this command; choose another name, or detach it first", j.Name)
	case joined != uid && !j.Replace:
		return nil, fmt.Errorf("%q is the name of a different cluster: its namespace kube-system has the UID %s, not %s; check --context, or pass --replace if this cluster replaces that one", j.Name, joined, uid)
	case joined != uid:
		metav1.SetMetaDataAnnotation(&r.ObjectMeta, v1alpha1.AnnotationAcceptCluster, uid)
		metav1.SetMetaDataAnnotation(&r.ObjectMeta, v1alpha1.AnnotationAccount, newAccountName(j.Name))
	}
	metav1.SetMetaDataAnnotation(&r.ObjectMeta, v1alpha1.AnnotationAccountCluster, uid)
	if r.Status.AtProvider.Failed {
		metav1.SetMetaDataAnnotation(&r.ObjectMeta, v1alpha1.AnnotationRetry, rand.String(8))
	}
	if j.ClusterSet != nil {
		r.Spec.ForProvider.ClusterSet = *j.ClusterSet
	}
	if j.Labels != nil {
		r.Spec.ForProvider.Labels = j.Labels
	}
	return r, nil
}

func (j *Join) register(ctx context.Context, before, r *v1alpha1.ClusterRegistration) error {
	if before.UID == "" {
		if err := j.Hub.Create(ctx, r); err != nil {
			return err
		}
		j.undo = append(j.undo, func(ctx context.Context) error { return remove(ctx, j.Hub, r, func(string) {}) })
		return nil
	}
	wanted := r.DeepCopy()
	if err := j.Hub.Patch(ctx, r, client.MergeFrom(before)); err != nil {
		return err
	}
	restored := before.DeepCopy()
	if earlier := before.Annotations[v1alpha1.AnnotationAccountCluster]; earlier != r.Annotations[v1alpha1.AnnotationAccountCluster] {
		// The controller may accept the replacement before the join fails. It must then accept the earlier cluster again.
		metav1.SetMetaDataAnnotation(&restored.ObjectMeta, v1alpha1.AnnotationAcceptCluster, earlier)
	}
	j.undo = append(j.undo, func(ctx context.Context) error { return j.Hub.Patch(ctx, restored, client.MergeFrom(wanted)) })
	return nil
}

// makeAccount creates the account, and returns the Secret with its token.
func (j *Join) makeAccount(ctx context.Context, a account) (*corev1.Secret, error) {
	j.Progress("Account", fmt.Sprintf("the service account %s/%s", a.name, serviceAccountName))
	existed, err := a.exists(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w; use a context of the cluster's administrator", err)
	}
	if !existed {
		j.undo = append(j.undo, a.remove)
	}
	if err := a.apply(ctx); err != nil {
		return nil, err
	}
	return a.token(ctx)
}

// kubeconfig returns a kubeconfig that trusts both the cluster's own CA and the caller's. They differ if a
// proxy is in front of the cluster.
func (j *Join) kubeconfig(endpoint string, token *corev1.Secret) ([]byte, error) {
	own := rest.CopyConfig(j.Cluster)
	if err := rest.LoadTLSFiles(own); err != nil {
		return nil, err
	}
	ca := token.Data[corev1.ServiceAccountRootCAKey]
	if !bytes.Contains(ca, bytes.TrimSpace(own.CAData)) {
		ca = slices.Concat(own.CAData, []byte("\n"), ca)
	}
	return clientcmd.Write(kubeconfig.Access{
		Cluster: api.Cluster{Server: endpoint, CertificateAuthorityData: ca},
		User:    api.AuthInfo{Token: string(token.Data[corev1.ServiceAccountTokenKey])},
	}.Config(j.Name, ""))
}

// store writes a kubeconfig to the Secret that the registration refers to, and makes the registration its owner.
func (j *Join) store(ctx context.Context, r *v1alpha1.ClusterRegistration, config []byte) (*corev1.Secret, error) {
	ref := r.Spec.ForProvider.KubeconfigSecretRef
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}}
	if err := j.Hub.Get(ctx, client.ObjectKeyFromObject(secret), secret); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	// The Secret of an earlier registration with this name may not have been garbage collected yet.
	ours := slices.ContainsFunc(secret.OwnerReferences, func(o metav1.OwnerReference) bool {
		return o.Kind == v1alpha1.KindClusterRegistration && o.Name == r.Name
	})
	if secret.UID != "" && !ours {
		return nil, fmt.Errorf("the Secret %s/%s already exists, and this command did not create it; choose another namespace with -n", ref.Namespace, ref.Name)
	}
	before := secret.DeepCopy()
	secret.Data = map[string][]byte{ref.Key: config}
	secret.OwnerReferences = []metav1.OwnerReference{{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.KindClusterRegistration, Name: r.Name, UID: r.UID}}
	if before.UID == "" {
		if err := j.Hub.Create(ctx, secret); err != nil {
			return nil, err
		}
		j.undo = append(j.undo, func(ctx context.Context) error { return client.IgnoreNotFound(j.Hub.Delete(ctx, secret)) })
		return secret, nil
	}
	if err := j.Hub.Update(ctx, secret); err != nil {
		return nil, err
	}
	j.undo = append(j.undo, func(ctx context.Context) error {
		secret.Data = before.Data
		return j.Hub.Update(ctx, secret)
	})
	return secret, nil
}

// waitForJoin waits for the result of the controller's attempt with one version of the kubeconfig.
func (j *Join) waitForJoin(ctx context.Context, r *v1alpha1.ClusterRegistration, kubeconfigVersion string) error {
	at := v1alpha1.ClusterRegistrationObservation{Stage: v1alpha1.StageCredentials, Message: "the controller has not started to join the cluster; check it with flotilla doctor"}
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		var now v1alpha1.ClusterRegistration
		if err := j.Hub.Get(ctx, client.ObjectKeyFromObject(r), &now); err != nil {
			return false, err
		}
		if try := now.Status.AtProvider.Try; try != now.TryDigest(kubeconfigVersion, false) && try != now.TryDigest(kubeconfigVersion, true) {
			return false, nil
		}
		at = now.Status.AtProvider
		// The retry command would not work, because this registration is about to be undone.
		at.Message, _ = fleet.CutRetryAdvice(at.Message)
		if !at.Failed {
			j.Progress(string(at.Stage), at.Message)
		}
		return at.Failed || now.GetCondition(xpv1.TypeReady).Status == corev1.ConditionTrue, nil
	})
	switch {
	case err != nil && at.Stage == v1alpha1.StageJoined:
		j.undo = nil // Applications may be using it by now.
		return fmt.Errorf("%s is joined, but not ready: %s; follow it with flotilla cluster list", j.Name, at.Message)
	case err != nil && ctx.Err() == nil:
		return fmt.Errorf("cannot follow the join: %w", err)
	case err == nil && !at.Failed:
		return nil
	case at.Stage == v1alpha1.StageDNS || at.Stage == v1alpha1.StageTLS:
		at.Message += "; if the hub reaches the cluster at another address than you do, pass that address with --endpoint"
	}
	return fmt.Errorf("%s did not join, at the stage %s: %s", j.Name, at.Stage, at.Message)
}
