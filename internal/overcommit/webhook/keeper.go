package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
)

const registrations = "mutatingwebhookconfigurations"

// A keeper keeps a replica's ratios, its certificate and the registration up to date.
// Replicas need no leader: each writes only what is missing, on the version that it has seen.
type keeper struct {
	Options
	api                               api
	config, registration, limitRanges cache.SharedIndexInformer

	identity identity
	reported map[string]string
	// probed is when the last probe began, and unreached is why it failed.
	probed    time.Time
	unreached error

	// Requests read these.
	certificate atomic.Pointer[tls.Certificate]
	settings    atomic.Pointer[settings]
	ready       atomic.Bool
}

func (k *keeper) run(ctx context.Context, changed <-chan struct{}) {
	if !cache.WaitForCacheSync(ctx.Done(), k.config.HasSynced, k.registration.HasSynced, k.limitRanges.HasSynced) {
		return
	}
	var said string
	for tick := time.Tick(time.Second); ; {
		if err := k.reconcile(ctx, time.Now()); err == nil {
			said = ""
		} else if !apierrors.IsConflict(err) && err.Error() != said {
			said = err.Error()
			slog.Error("Cannot update the registration", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-tick:
		}
	}
}

func (k *keeper) reconcile(ctx context.Context, now time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, 2*callTimeout)
	defer cancel()
	current := sole[registration](k.registration)
	if current == nil {
		k.configure(nil)
		return fmt.Errorf("the MutatingWebhookConfiguration %s does not exist; the component makes it", Registration)
	}
	s := k.configure(current.Annotations)
	if err := k.renew(current, now); err != nil {
		return err
	}
	if s.ratios != nil && slices.ContainsFunc(trusted(current), k.identity.serving.Leaf.Equal) {
		k.ready.Store(true)
	}
	return k.register(ctx, current, s, now)
}

func (k *keeper) register(ctx context.Context, current *registration, s settings, now time.Time) error {
	me := replica{k.Instance, k.Namespace, k.endpoint(), k.identity.certificates()}
	reached, trouble := false, ""
	if me.inCharge(current) && !me.registered(current) {
		err := k.reach(ctx, now)
		if reached = err == nil; !reached {
			trouble = "not registered yet: " + err.Error()
		}
	}
	next := current.DeepCopy()
	webhooks, err := me.webhooks(current, reached, now)
	report, reportErr := s.report(trouble)
	if err := errors.Join(err, reportErr); err != nil {
		return err
	}
	next.Webhooks = webhooks
	// Each replica says a thing once, or two that differ would answer each other without end.
	if !me.inCharge(current) {
		report = nil
	} else if !maps.Equal(report, k.reported) || current.Annotations[annotationRatios] == "" {
		maps.Copy(next.Annotations, report)
	}
	if !equality.Semantic.DeepEqual(current, next) {
		if err := k.api.admission.Put().Resource(registrations).Name(Registration).Body(next).Do(ctx).Error(); err != nil {
			return err
		}
	}
	k.reported = report
	return nil
}

// reach probes at most once a second.
func (k *keeper) reach(ctx context.Context, now time.Time) error {
	if !k.ready.Load() {
		return errors.New("the server is starting")
	}
	if now.Sub(k.probed) >= time.Second {
		k.probed, k.unreached = now, k.probe(ctx)
	}
	return k.unreached
}

func (k *keeper) configure(reported map[string]string) settings {
	before := *k.settings.Load()
	s := before.updated(sole[corev1.ConfigMap](k.config), k.Namespace+"/"+k.ConfigMap, reported)
	k.settings.Store(&s)
	switch {
	case s.complaint != "" && s.complaint != before.complaint:
		slog.Error("The ratios are refused", "reason", s.complaint, "inForce", s.ratios)
	case s.complaint == "" && (before.complaint != "" || !maps.Equal(s.ratios, before.ratios)):
		slog.Info("New ratios are in force", "ratios", s.ratios)
	}
	return s
}

func (k *keeper) renew(current *registration, now time.Time) (err error) {
	k.identity = k.identity.advanced(trusted(current), now, k.CertificateLifetime)
	if k.certificate.Swap(k.identity.serving) != k.identity.serving {
		slog.Info("The certificate is renewed", "expires", k.identity.serving.Leaf.NotAfter)
	}
	if k.identity.due(now, k.CertificateLifetime) {
		k.identity.next, err = issue(k.host(), now, k.CertificateLifetime)
	}
	return err
}
