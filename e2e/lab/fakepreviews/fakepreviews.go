// Package fakepreviews plays the controller of PreviewEnvironments, which a hub without vClusters does not run. It
// writes their status and deletes them when they expire. It creates nothing, so no URL answers.
package fakepreviews

import (
	"context"
	"fmt"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// AnnotationFailure makes a preview fail, and is its message.
const AnnotationFailure = "lab.flotilla.oam.dev/failure"

const (
	defaultTTL, maxTTL = 48 * time.Hour, 7 * 24 * time.Hour
	// resync is how long a watch lasts. Each starts with every preview, which finds those that have expired.
	resync = 30 * time.Second
)

// Run answers the hub's previews until the context ends.
func Run(ctx context.Context, hub client.WithWatch) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, resync)
		defer cancel()
		if err := follow(ctx, hub); err != nil && ctx.Err() == nil {
			fmt.Fprintln(os.Stderr, "cannot answer previews, and will try again:", err)
		}
	}, time.Second)
}

func follow(ctx context.Context, hub client.WithWatch) error {
	events, err := hub.Watch(ctx, &v1alpha1.PreviewEnvironmentList{})
	if err != nil {
		return err
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		preview, is := event.Object.(*v1alpha1.PreviewEnvironment)
		if !is || event.Type == watch.Deleted {
			continue
		}
		if status := statusOf(preview); time.Now().After(status.ExpiresAt.Time) {
			err = hub.Delete(ctx, preview, client.Preconditions{ResourceVersion: &preview.ResourceVersion})
		} else if preview.Status.ObservedGeneration != preview.Generation {
			preview.Status = status
			err = hub.Status().Update(ctx, preview)
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func statusOf(preview *v1alpha1.PreviewEnvironment) v1alpha1.PreviewEnvironmentStatus {
	created, ttl := preview.CreationTimestamp, defaultTTL
	if preview.Spec.TTL != nil {
		ttl = min(preview.Spec.TTL.Duration, maxTTL)
	}
	status := v1alpha1.PreviewEnvironmentStatus{
		ObservedGeneration: preview.Generation, ApplicationGeneration: 1, Cluster: v1alpha1.PreviewCluster(client.ObjectKeyFromObject(preview)),
		ExpiresAt: new(metav1.NewTime(created.Add(ttl))), LatestExpiry: new(metav1.NewTime(created.Add(maxTTL))),
		Phase: v1alpha1.PreviewReady, Message: "every workload is ready", URLs: map[string]string{},
	}
	for component := range preview.Spec.Images {
		status.URLs[component] = fmt.Sprintf("http://%s.%s.previews.example.com", component, status.Cluster)
	}
	if sleep := preview.Spec.Sleep; sleep != nil && sleep.Asleep {
		status.Phase, status.Message = v1alpha1.PreviewAsleep, "it has no pods, and keeps its data"
	} else if failure := preview.Annotations[AnnotationFailure]; failure != "" {
		status.Phase, status.Message, status.URLs = v1alpha1.PreviewFailed, failure, nil
	}
	return status
}
