package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const (
	creationLimit = 5 * time.Minute
	helmSamples   = 3
	helmTarget    = 1.25

	bare          = "bare"
	bareNamespace = "vcluster-" + bare
	bareVCluster  = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: bare}
spec:
  components: [{name: bare, type: vcluster, properties: {knativeServing: false}}]
  workflow: {steps: [{name: join, type: join-cluster, properties: {components: [bare]}}]}
`
)

// An installation is what provider-helm was asked to install.
type installation struct{ version, values string }

// compareWithHelm creates a vCluster alternately through Flotilla and, with the same values, through Helm.
func compareWithHelm(ctx context.Context, u *user.User, out io.Writer) error {
	ours, helms := measure{name: "vela up -> joined"}, measure{name: "helm install -> its API answers"}
	ourPod, helmsPod := measure{name: "  vela up -> its pod exists"}, measure{name: "  helm install -> its pod exists"}
	// The first round pulls the images, and is not counted.
	for round := range helmSamples + 1 {
		our, chart, err := createThroughFlotilla(ctx, u)
		if err != nil {
			return err
		}
		if round == 0 {
			continue
		}
		helm, err := createThroughHelm(ctx, u, chart)
		if err != nil {
			return err
		}
		ours.samples, ourPod.samples = append(ours.samples, our.usable), append(ourPod.samples, our.pod)
		helms.samples, helmsPod.samples = append(helms.samples, helm.usable), append(helmsPod.samples, helm.pod)
	}
	heading(out, "A vCluster with no add-ons", fmt.Sprintf("%.2f times Helm", helmTarget))
	helms.print(out, "")
	helmsPod.print(out, "")
	ratio := ours.median().Seconds() / helms.median().Seconds()
	missed := ours.printResult(out, fmt.Sprintf("%.2f times: ", ratio), ratio <= helmTarget)
	ourPod.print(out, "")
	return missed
}

// A creation has the times from its command until the vCluster had a pod, and until it could be used.
type creation struct{ pod, usable time.Duration }

func timeCreation(ctx context.Context, u *user.User, command, usable func() error) (creation, error) {
	began, ended := time.Now(), make(chan error, 1)
	go func() { ended <- command() }()
	var c creation
	podErr := user.Await(ctx, creationLimit, func() error {
		return u.Hub.Get(ctx, types.NamespacedName{Namespace: bareNamespace, Name: bare + "-0"}, &corev1.Pod{})
	})
	c.pod = time.Since(began)
	err := user.Await(ctx, creationLimit, usable)
	c.usable = time.Since(began)
	return c, errors.Join(<-ended, podErr, err)
}

func createThroughFlotilla(ctx context.Context, u *user.User) (creation, installation, error) {
	c, err := timeCreation(ctx, u, func() error {
		_, err := u.RunOn(ctx, bareVCluster, "vela", "up")
		return err
	}, func() error {
		var r v1alpha1.ClusterRegistration
		err := u.Hub.Get(ctx, types.NamespacedName{Name: bare}, &r)
		if at := r.Status.AtProvider; err == nil && at.Stage != v1alpha1.StageJoined {
			return fmt.Errorf("the join is at %s: %s", at.Stage, at.Message)
		}
		return err
	})
	version, versionErr := u.Run(ctx, "kubectl", "get", "release", "vcluster."+bare, "--output=jsonpath={.spec.forProvider.chart.version}")
	values, valuesErr := u.Run(ctx, "helm", "get", "values", bare, "--namespace="+bareNamespace, "--output=yaml")
	_, deleteErr := u.Run(ctx, "kubectl", "delete", "application", bare)
	return c, installation{version, values}, errors.Join(err, versionErr, valuesErr, deleteErr)
}

func createThroughHelm(ctx context.Context, u *user.User, chart installation) (creation, error) {
	c, err := timeCreation(ctx, u, func() error {
		_, err := u.RunOn(ctx, chart.values, "helm", "install", bare, "oci://"+lab.Mirror+"/charts/vcluster",
			"--version="+chart.version, "--namespace="+bareNamespace, "--create-namespace")
		return err
	}, func() error { return callBareVCluster(ctx, u) })
	_, deleteErr := u.Run(ctx, "kubectl", "delete", "namespace", bareNamespace)
	return c, errors.Join(err, deleteErr)
}

// callBareVCluster makes one request with the kubeconfig that the vCluster writes.
func callBareVCluster(ctx context.Context, u *user.User) error {
	var secret corev1.Secret
	if err := u.Hub.Get(ctx, types.NamespacedName{Namespace: bareNamespace, Name: "vc-" + bare}, &secret); err != nil {
		return err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(secret.Data["config"])
	if err != nil {
		return err
	}
	// Only a pod can resolve the Service's short name.
	var service corev1.Service
	if err := u.Hub.Get(ctx, types.NamespacedName{Namespace: bareNamespace, Name: bare}, &service); err != nil {
		return err
	}
	config.Host, config.ServerName, config.Timeout = "https://"+service.Spec.ClusterIP, bare+"."+bareNamespace, time.Second
	inside, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	return inside.RESTClient().Get().AbsPath("/api").MaxRetries(0).Do(ctx).Error()
}
