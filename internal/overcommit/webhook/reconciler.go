package webhook

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"

	"github.com/flotilla-oam/flotilla/internal/servingcert"
)

const registrations = "mutatingwebhookconfigurations"

// A reconciler keeps a replica's ratios, its certificate and the registration up to date. Replicas need no leader:
// each writes only what is missing, and a write fails if the registration has changed since it was read.
type reconciler struct {
	Options
	clients                           clients
	config, registration, limitRanges cache.SharedIndexInformer

	certificates *servingcert.Keeper
	// reported has the annotations that this replica last wrote.
	reported map[string]string
	// lastProbe is when the last probe began, and probeErr is its result.
	lastProbe time.Time
	probeErr  error

	// The HTTP handlers read these fields concurrently.
	settings atomic.Pointer[settings]
	ready    atomic.Bool
}

func (rc *reconciler) run(ctx context.Context, changed <-chan struct{}) {
	if !cache.WaitForCacheSync(ctx.Done(), rc.config.HasSynced, rc.registration.HasSynced, rc.limitRanges.HasSynced) {
		return
	}
	var lastLogged string
	for tick := time.Tick(time.Second); ; {
		if err := rc.reconcile(ctx, time.Now()); err == nil {
			lastLogged = ""
		} else if !apierrors.IsConflict(err) && err.Error() != lastLogged {
			lastLogged = err.Error()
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

func (rc *reconciler) reconcile(ctx context.Context, now time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, 2*callTimeout)
	defer cancel()
	current := watchedObject[registration](rc.registration)
	if current == nil {
		rc.reloadSettings(nil)
		return fmt.Errorf("the MutatingWebhookConfiguration %s does not exist; check that the resource-overcommit component is deployed", RegistrationName)
	}
	s := rc.reloadSettings(current.Annotations)
	if err := rc.renewCertificate(current, now); err != nil {
		return err
	}
	if s.ratios != nil && rc.certificates.TrustedBy(caBundle(current)) {
		rc.ready.Store(true)
	}
	return rc.register(ctx, current, s, now)
}

func (rc *reconciler) register(ctx context.Context, current *registration, s settings, now time.Time) error {
	rep := replica{rc.Instance, rc.Namespace, rc.endpoint(), rc.certificates}
	reached, problem := false, ""
	if rep.isCurrentInstance(current) && !rep.registered(current) {
		err := rc.checkReachable(ctx, now)
		if reached = err == nil; !reached {
			problem = "not registered yet: " + err.Error()
		}
	}
	next := current.DeepCopy()
	webhooks, err := rep.webhooks(current, reached, now)
	report, reportErr := s.report(problem)
	if err := errors.Join(err, reportErr); err != nil {
		return err
	}
	next.Webhooks = webhooks
	// A replica writes each report only once. Otherwise two replicas that disagree would overwrite each other forever.
	if !rep.isCurrentInstance(current) {
		report = nil
	} else if !maps.Equal(report, rc.reported) || current.Annotations[annotationRatios] == "" {
		maps.Copy(next.Annotations, report)
	}
	if !equality.Semantic.DeepEqual(current, next) {
		if err := rc.clients.admission.Put().Resource(registrations).Name(RegistrationName).Body(next).Do(ctx).Error(); err != nil {
			return err
		}
	}
	rc.reported = report
	return nil
}

// checkReachable returns nil if the API server can reach this endpoint. It probes at most once a second.
func (rc *reconciler) checkReachable(ctx context.Context, now time.Time) error {
	if !rc.ready.Load() {
		return errors.New("the server is starting")
	}
	if now.Sub(rc.lastProbe) >= time.Second {
		rc.lastProbe, rc.probeErr = now, rc.probe(ctx)
	}
	return rc.probeErr
}

// reloadSettings reads the ConfigMap. reported has the registration's annotations, with the last good ratios.
func (rc *reconciler) reloadSettings(reported map[string]string) settings {
	before := *rc.settings.Load()
	s := before.updated(watchedObject[corev1.ConfigMap](rc.config), rc.Namespace+"/"+rc.ConfigMap, reported)
	rc.settings.Store(&s)
	switch {
	case s.configProblem != "" && s.configProblem != before.configProblem:
		slog.Error("The ratios are refused", "reason", s.configProblem, "inForce", s.ratios)
	case s.configProblem == "" && (before.configProblem != "" || !maps.Equal(s.ratios, before.ratios)):
		slog.Info("New ratios are in force", "ratios", s.ratios)
	}
	return s
}

// renewCertificate issues the next certificate at half of the lifetime. Its key never leaves
// this replica's memory: each replica adds its own certificates to the registration's CA bundle.
func (rc *reconciler) renewCertificate(current *registration, now time.Time) error {
	if rc.certificates.Rotate(caBundle(current), now) {
		slog.Info("The certificate is renewed", "expires", rc.certificates.ValidUntil())
	}
	if rc.certificates.ValidUntil().Sub(now) >= rc.CertificateLifetime/2 {
		return nil
	}
	return rc.issueCertificate(now)
}

func (rc *reconciler) issueCertificate(now time.Time) error {
	certificate, err := servingcert.Issue(rc.host(), now, rc.CertificateLifetime)
	if err != nil {
		return fmt.Errorf("cannot issue a certificate for %s: %w", rc.host(), err)
	}
	rc.certificates.Offer(certificate)
	return nil
}
