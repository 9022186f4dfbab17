package hub

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/pki"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

// as returns member3's kubeconfig with other credentials.
func (f fixture) as(credentials *clientcmdapi.AuthInfo) *clientcmdapi.Config {
	f.Helper()
	config := f.kubeconfig("member3")
	config.AuthInfos["user"] = credentials
	return config
}

func (f fixture) certificateUntil(end time.Time) *clientcmdapi.AuthInfo {
	f.Helper()
	ca, err := pki.LoadAuthority(f.User.Path("pki", "ca.crt"), f.User.Path("pki", "ca.key"))
	f.Must(err)
	pair, err := ca.IssueUntil(end, f.name, []string{"system:masters"}, nil)
	f.Must(err)
	return &clientcmdapi.AuthInfo{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key}
}

// expireCredentials simulates the expiry of a joined cluster's credentials: it puts the same expired certificate in
// the kubeconfig and in the cluster's Secret. It changes the kubeconfig first, or the controller would repair the
// Secret from it.
func (f fixture) expireCredentials() {
	f.Helper()
	expired := f.certificateUntil(time.Now().Add(-time.Minute))
	f.Must(f.User.StoreKubeconfig(f.Context(), f.name, f.as(expired)))
	secret := f.clusterSecret()
	patch := client.MergeFrom(secret.DeepCopy())
	secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey] = expired.ClientCertificateData, expired.ClientKeyData
	f.Must(f.User.Hub.Patch(f.Context(), secret, patch))
}

// keepCalling calls the cluster through the gateway. The returned function waits for some more calls, stops, and fails
// the test if any call failed.
func (f fixture) keepCalling() (finish func()) {
	ctx, stop := context.WithCancel(f.Context())
	var calls atomic.Int32
	ended := make(chan error, 1)
	go func() {
		ended <- wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) {
			calls.Add(1)
			return false, gateway.Ping(f.Context(), f.User.Config, f.name)
		})
	}()
	return func() {
		f.Helper()
		defer stop()
		enough := calls.Load() + 10
		f.Eventually(func() error {
			if len(ended) > 0 {
				return user.PermanentError{Cause: fmt.Errorf("call %d failed: %w", calls.Load(), <-ended)}
			} else if calls.Load() < enough {
				return errors.New("too few calls")
			}
			return nil
		})
		f.Logf("%d calls, and none failed", calls.Load())
	}
}

func TestCredentialsAreRenewedWithNoOutage(t *testing.T) {
	f := parallel(t, "renewed")
	f.onMember("create", "serviceaccount", "NAME")
	f.onMember("create", "rolebinding", "NAME", "--clusterrole=edit", "--serviceaccount=default:NAME")
	token := strings.TrimSpace(f.onMember("create", "token", "NAME", "--duration=240h"))
	f.join(f.as(&clientcmdapi.AuthInfo{Token: token}), "")
	f.Running("renewed-join")
	const warning = "the credentials expire at"
	end := f.registrationIs(v1alpha1.ConditionCredentialsExpiring, "True", warning).Status.AtProvider.CredentialsExpireAt
	if left := time.Until(end.Time).Round(time.Hour); left != 240*time.Hour {
		t.Errorf("want the token to end in 240h, got %s", left)
	}
	f.AwaitStatusContains("renewed-join", warning, "renew the kubeconfig in Secret default/renewed")
	finish, working := f.keepCalling(), f.clusterSecret()

	f.Must(f.User.StoreKubeconfig(t.Context(), f.name, f.as(&clientcmdapi.AuthInfo{Token: "wrong"})))
	f.registrationIs(v1alpha1.ConditionCredentialsExpiring, "True", "rejects the credentials", "stays joined with its earlier credentials")
	if f.clusterSecret().ResourceVersion != working.ResourceVersion {
		t.Error("credentials that do not work were stored")
	}

	later := time.Now().AddDate(0, 2, 0).Truncate(time.Second)
	f.Must(f.User.StoreKubeconfig(t.Context(), f.name, f.as(f.certificateUntil(later))))
	if at := f.registrationIs(v1alpha1.ConditionCredentialsExpiring, "False").Status.AtProvider; !at.CredentialsExpireAt.Time.Equal(later) || at.Message != "" {
		t.Errorf("want an end at %s and no message, got %+v", later, at)
	}
	if _, kept := f.clusterSecret().Data["token"]; kept {
		t.Error("the old token is still stored")
	}
	f.onMember("delete", "serviceaccount", "NAME")
	f.Eventually(func() error {
		if status := f.Status("renewed-join"); strings.Contains(status, warning) {
			return errors.New("still warning: " + status)
		}
		return nil
	})
	finish()
}

func TestARenewalOutlastsItsAttempts(t *testing.T) {
	f := parallel(t, "renewed-late")
	f.register(f.kubeconfig("hub"), "attempts: 1")
	f.registrationIs("Ready", "True")
	moved := f.flaky(1)
	f.Must(f.User.StoreKubeconfig(t.Context(), f.name, moved))
	f.Eventually(func() error {
		if got := string(f.clusterSecret().Data["endpoint"]); got != moved.Clusters["hub"].Server {
			return fmt.Errorf("the endpoint is still %s", got)
		}
		return nil
	})
	// The failure may be too brief to see, but it stays counted.
	if at := f.registrationIs("Ready", "True").Status.AtProvider; at.FailedAttempts != 1 {
		t.Errorf("want its one attempt used up, got %+v", at)
	}
}

func TestABrokenRegistrationCanBeDeleted(t *testing.T) {
	t.Parallel()
	for name, breakIt := range map[string]func(fixture){
		"expired": func(f fixture) {
			f.register(f.kubeconfig("member3"), "")
			f.registrationIs("Ready", "True")
			f.expireCredentials()
			f.registrationIs("Ready", "False", "no longer accepts the credentials", "the credentials expired at")
		},
		"dead": func(f fixture) {
			config := f.kubeconfig("member3")
			endpoint, err := user.NewLateEndpoint(config, ownPort())
			f.Must(err)
			ctx, kill := context.WithCancel(f.Context())
			defer kill()
			f.Must(endpoint.Open(ctx))
			f.register(config, "")
			f.registrationIs("Ready", "True")
			kill()
			f.registrationIs("Ready", "False", "cannot reach the cluster")
		},
		"no-kubeconfig": func(f fixture) {
			f.register(f.kubeconfig("member3"), "")
			f.registrationIs("Ready", "True")
			f.Do("kubectl", "delete", "secret", f.name)
			f.registrationIs("Ready", "False", "waiting for the key kubeconfig", "stays joined")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := parallel(t, "broken-"+name)
			breakIt(f)
			f.clusterSecret()
			f.Do("kubectl", "delete", "clusterregistration", f.name, "--timeout="+limit.String())
			f.Must(f.clusterSecretAbsent())
		})
	}
}
