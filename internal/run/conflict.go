package run

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
)

// attemptsPerPause is how many attempts follow each other at once. A pause does not help to win a busy object.
const attemptsPerPause = 4

// LostRace reports whether a write failed because the object had changed since it was read. A server-side apply's
// conflict with another field manager has the same status, but no second attempt cures it.
func LostRace(err error) bool {
	return apierrors.IsConflict(err) && !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
}

// RetryOnConflict repeats an attempt, which reads and then writes, for as long as it loses a race or fails with
// retry.Later, until the context ends.
func RetryOnConflict(ctx context.Context, attempt func() error) error {
	return retry.OnLater(ctx, func() error { return repeatAtOnce(attempt) })
}

// Edit is RetryOnConflict under the object's Lock, which it gives up during each pause. outdated tells an attempt that
// a copy of the object from before the call is no longer worth trying.
func Edit(ctx context.Context, cluster *kube.Client, ref kube.Ref, attempt func(outdated bool) error) error {
	outdated := false
	return retry.OnLater(ctx, func() error {
		unlock, waited, err := Lock(ctx, cluster, ref)
		if err != nil {
			return err
		}
		defer unlock()
		return repeatAtOnce(func() error {
			err := attempt(outdated || waited)
			outdated = true
			return err
		})
	})
}

func repeatAtOnce(attempt func() error) (err error) {
	for range attemptsPerPause {
		if err = attempt(); !LostRace(err) {
			return err
		}
	}
	return retry.Later(err)
}
