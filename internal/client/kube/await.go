package kube

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/watch"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/transport"
)

// The server ends a watch before the transport's timeout would take it for a hang.
const watchSeconds = "50"

// Await calls done with each state of an object, until done returns true or an error. The state is nil while the object
// or its kind is absent. Await watches, or polls if it may not watch. It returns the last state seen, even with an error.
// If the context ends first, the error wraps the context's cause, and the caller should add what it was waiting for.
func (c *Client) Await(ctx context.Context, ref Ref, done func(*unstructured.Unstructured) (bool, error)) (*unstructured.Unstructured, error) {
	w := &waiter{client: c, ref: ref, done: done}
	err := retry.Until(ctx, func() (bool, error) { return w.round(ctx) })
	if err != nil && ctx.Err() != nil {
		err = c.objectError("wait any longer for", ref, context.Cause(ctx))
		if w.outage != nil {
			err = fmt.Errorf("%w; the last attempt failed: %s", err, w.outage.Error())
		}
	}
	return w.last, err
}

type waiter struct {
	client  *Client
	ref     Ref
	done    func(*unstructured.Unstructured) (bool, error)
	last    *unstructured.Unstructured
	polling bool
	outage  error
}

func (w *waiter) report(object *unstructured.Unstructured) (bool, error) {
	w.last, w.outage = object, nil
	return w.done(object)
}

// round reads the object once, and then watches it for as long as one watch lasts.
func (w *waiter) round(ctx context.Context) (bool, error) {
	if w.outage != nil {
		ctx = transport.IgnoreCachedOutage(ctx)
	}
	resource, err := w.client.Resource(ctx, w.ref.APIVersion, w.ref.Kind)
	if err != nil {
		return w.handleError(ctx, err)
	}
	if w.polling {
		object, err := w.client.Get(ctx, w.ref)
		if err != nil {
			return w.handleError(ctx, err)
		}
		return w.report(object)
	}

	query := Query{
		APIVersion: w.ref.APIVersion, Kind: w.ref.Kind, Namespace: resource.NormalizeRef(w.ref).Namespace,
		FieldSelector: fields.OneTermEqualSelector("metadata.name", w.ref.Name).String(),
	}
	current, err := w.client.page(ctx, query, 0, "")
	if cannotWatch(err) {
		w.polling = true
		return w.round(ctx)
	}
	if err != nil {
		return w.handleError(ctx, err)
	}
	var object *unstructured.Unstructured
	if len(current.objects) > 0 {
		object = current.objects[0]
	}
	if ok, err := w.report(object); ok || err != nil {
		return ok, err
	}
	return w.watchOnce(ctx, resource, query, current.ResourceVersion)
}

// handleError decides which failures end a wait. An outage does not, if the object has been seen before: the change
// that is waited for may be restarting the API server.
func (w *waiter) handleError(ctx context.Context, err error) (bool, error) {
	seenBefore := w.last != nil
	notServedYet := IsNotServed(err) && failure.Is(err, failure.Refused) && !seenBefore
	switch {
	case IsNeverServed(err):
		return false, failure.New(failure.Refused, "%w", err)
	case failure.Is(err, failure.Gone), notServedYet:
		return w.report(nil)
	case failure.Is(err, failure.Unreachable) && seenBefore && ctx.Err() == nil:
		w.outage = err
		return false, nil
	}
	return false, err
}

// watchOnce reads one watch to its end. A watch that fails is no error, since the next round lists again.
func (w *waiter) watchOnce(ctx context.Context, resource Resource, query Query, since string) (bool, error) {
	request, _ := query.request(resource) // The list has just been made with it.
	request.Query.Set("watch", "true")
	request.Query.Set("resourceVersion", since)
	request.Query.Set("timeoutSeconds", watchSeconds)
	reply, err := w.client.send(ctx, request)
	if reply == nil {
		w.polling = cannotWatch(err)
		return false, nil
	}
	defer reply.Body.Close()

	var event struct {
		Type   watch.EventType
		Object json.RawMessage
	}
	for events := json.NewDecoder(reply.Body); events.Decode(&event) == nil && event.Type != watch.Error; {
		var object *unstructured.Unstructured
		if event.Type != watch.Deleted {
			object = &unstructured.Unstructured{}
			if kubejson.Unmarshal(event.Object, &object.Object) != nil {
				break
			}
		}
		if ok, err := w.report(object); ok || err != nil {
			return ok, err
		}
	}
	return false, nil
}

func cannotWatch(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err) || apierrors.IsBadRequest(err)
}
