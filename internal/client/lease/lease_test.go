package lease_test

import (
	"context"
	"errors"
	"testing"

	"terraform-provider-farrier/internal/client/lease"
)

func TestTheWayOutRevokesWhatCloseDidNot(t *testing.T) {
	var book lease.Tracker
	var closed, failedOnce, neverClosed int
	first := book.Add(func(context.Context) error { closed++; return nil })
	second := book.Add(func(context.Context) error {
		if failedOnce++; failedOnce == 1 {
			return errors.New("down")
		}
		return nil
	})
	book.Add(func(context.Context) error { neverClosed++; return nil })

	if book.Release(t.Context(), first) != nil || book.Release(t.Context(), second) == nil {
		t.Fatal("Release does not give the revocation's result")
	}
	if err := errors.Join(book.ReleaseAll(t.Context()), book.ReleaseAll(t.Context())); err != nil || closed != 1 || failedOnce != 2 || neverClosed != 1 {
		t.Errorf("revoked %d, %d and %d times: %v", closed, failedOnce, neverClosed, err)
	}
}
