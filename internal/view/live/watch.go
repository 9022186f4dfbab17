package live

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// This file does the work of client-go's Reflector, which hides the failures of a watch and backs off for up to 30 s.

// pageSize bounds the memory that a list takes before its objects are trimmed.
const pageSize = 500

// follow keeps a source up to date. It returns only an error that ends the session.
func (s *session) follow(ctx context.Context, source *source) error {
	if source.background {
		if <-s.ready; !sleep(ctx, s.timing.headStart) {
			return ctx.Err()
		}
	}
	for {
		err := s.listAndWatch(ctx, source)
		refused := apierrors.IsForbidden(err) || apierrors.IsNotFound(err)
		wait := s.timing.recheck
		switch _, answered := errors.AsType[*apierrors.StatusError](err); {
		case ctx.Err() != nil:
			return ctx.Err()
		case apierrors.IsResourceExpired(err), apierrors.IsGone(err):
			wait = s.timing.coalesce
		case refused, answered && !source.required && !apierrors.IsUnauthorized(err):
			s.update(func() bool {
				if refused {
					source.objects.replace(nil)
				}
				wasSettled, before := source.settled, source.problem
				s.settle(source, err)
				return !wasSettled || !reflect.DeepEqual(before, source.problem)
			})
		default:
			return fmt.Errorf("%s: %w", source.resource.Resource, err)
		}
		if !sleep(ctx, wait) {
			return ctx.Err()
		}
	}
}

// listAndWatch returns an error when the source's objects can no longer be kept up to date without a new list.
func (s *session) listAndWatch(ctx context.Context, source *source) error {
	objects, version, err := s.list(ctx, source)
	if err != nil {
		return err
	}
	// The list counts only once its watch is open, because the caller may have the right to one without the other.
	opened := func() bool {
		source.objects.replace(objects)
		s.settle(source, nil)
		return s.loaded // An earlier signal would show nothing, and would delay the one that does.
	}
	for err == nil {
		if version, err = s.watch(ctx, source, version, opened); err == nil && !sleep(ctx, s.timing.coalesce) {
			return ctx.Err()
		}
		objects, opened = nil, func() bool { return false }
	}
	return err
}

func (s *session) request(source *source, namespace string) *rest.Request {
	r := source.resource
	request := s.api.Get().AbsPath("/apis", r.Group, r.Version)
	if r.Group == "" {
		request = s.api.Get().AbsPath("/api", r.Version)
	}
	if one := source.only; one.Name != "" {
		return request.Namespace(one.Namespace).Resource(r.Resource).Param("fieldSelector", "metadata.name="+one.Name)
	}
	return request.NamespaceIfScoped(namespace, source.namespaced && namespace != "").Resource(r.Resource)
}

// list returns the source's objects, trimmed, and the version to watch from.
func (s *session) list(ctx context.Context, source *source) (objects []client.Object, version string, err error) {
	request := func() *rest.Request { return s.request(source, s.scope).Param("limit", strconv.Itoa(pageSize)) }
	for next := request(); ; {
		limited, cancel := context.WithTimeout(ctx, s.timing.listTimeout)
		page := source.newList()
		err := next.Do(limited).Into(page)
		cancel()
		if err != nil {
			return nil, "", err
		}
		if err := meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
			objects = append(objects, trimmed(item.(client.Object)))
			return nil
		}); err != nil || page.GetContinue() == "" {
			return objects, page.GetResourceVersion(), err
		}
		next = request().Param("continue", page.GetContinue())
	}
}

// watch applies changes until the hub ends the watch, and returns the version to go on from.
func (s *session) watch(ctx context.Context, source *source, version string, opened func() bool) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.timing.watchDuration+s.timing.answerTimeout, errNoAnswer)
	defer cancel()
	events, err := s.request(source, s.scope).Param("watch", "true").Param("allowWatchBookmarks", "true").Param("resourceVersion", version).
		Param("timeoutSeconds", strconv.Itoa(int(math.Ceil(s.timing.watchDuration.Seconds())))).Watch(ctx)
	if err != nil {
		return version, err
	}
	defer events.Stop()
	s.update(opened)
	for event := range events.ResultChan() {
		object, isObject := event.Object.(client.Object)
		switch {
		case ctx.Err() != nil:
			return version, context.Cause(ctx)
		case event.Type == watch.Error || !isObject:
			return version, apierrors.FromObject(event.Object)
		}
		switch version = object.GetResourceVersion(); event.Type {
		case watch.Added, watch.Modified:
			object = trimmed(object)
			s.update(func() bool { return source.objects.put(object) })
		case watch.Deleted:
			s.update(func() bool { return source.objects.remove(object) })
		}
	}
	return version, context.Cause(ctx)
}
