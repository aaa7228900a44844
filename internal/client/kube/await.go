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

// A watch ends by itself before the endpoint's time limit takes it for a hang.
const watchSeconds = "50"

// Await calls done with each state of an object, nil while it or its kind is absent, until done says so or fails. It
// watches, and polls where it may not. It gives the last state seen, with any error. When the context ends first, the
// error wraps the context's cause, and the caller should add what it was waiting for.
func (c *Client) Await(ctx context.Context, ref Ref, done func(*unstructured.Unstructured) (bool, error)) (*unstructured.Unstructured, error) {
	w := &waiter{client: c, ref: ref, done: done}
	err := retry.Until(ctx, func() (bool, error) { return w.round(ctx) })
	if err != nil && ctx.Err() != nil {
		err = c.failed("wait any longer for", ref, context.Cause(ctx))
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

func (w *waiter) see(object *unstructured.Unstructured) (bool, error) {
	w.last, w.outage = object, nil
	return w.done(object)
}

func (w *waiter) round(ctx context.Context) (bool, error) {
	if w.outage != nil {
		ctx = transport.IgnoreCachedOutage(ctx)
	}
	resource, err := w.client.Resource(ctx, w.ref.APIVersion, w.ref.Kind)
	if err != nil {
		return w.bear(ctx, err)
	}
	if w.polling {
		object, err := w.client.Get(ctx, w.ref)
		if err != nil {
			return w.bear(ctx, err)
		}
		return w.see(object)
	}

	query := Query{
		APIVersion: w.ref.APIVersion, Kind: w.ref.Kind, Namespace: resource.NormalizeRef(w.ref).Namespace,
		FieldSelector: fields.OneTermEqualSelector("metadata.name", w.ref.Name).String(),
	}
	current, err := w.client.page(ctx, query, 0, "")
	if w.polling = cannotWatch(err); w.polling {
		return w.round(ctx)
	}
	if err != nil {
		return w.bear(ctx, err)
	}
	var object *unstructured.Unstructured
	if len(current.objects) > 0 {
		object = current.objects[0]
	}
	if ok, err := w.see(object); ok || err != nil {
		return ok, err
	}
	return w.follow(ctx, resource, query, current.ResourceVersion)
}

// bear decides which failures end a wait. An outage does not, if the cluster has answered before: what is waited for
// may be restarting the API server.
func (w *waiter) bear(ctx context.Context, err error) (bool, error) {
	switch {
	case failure.Is(err, failure.Gone), IsNotServed(err) && failure.Of(err).Kind == failure.Refused && w.last == nil:
		return w.see(nil)
	case failure.Is(err, failure.Unreachable) && w.last != nil && ctx.Err() == nil:
		w.outage = err
		return false, nil
	}
	return false, err
}

// follow reads one watch to its end. A watch that fails is no error, since the next round lists again.
func (w *waiter) follow(ctx context.Context, resource Resource, query Query, since string) (bool, error) {
	request, err := query.request(resource)
	if err != nil {
		return false, err
	}
	request.Query.Set("watch", "true")
	request.Query.Set("resourceVersion", since)
	request.Query.Set("timeoutSeconds", watchSeconds)
	reply, err := w.client.send(ctx, request)
	if w.polling = cannotWatch(err); reply == nil {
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
		if ok, err := w.see(object); ok || err != nil {
			return ok, err
		}
	}
	return false, nil
}

func cannotWatch(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err) || apierrors.IsBadRequest(err)
}
