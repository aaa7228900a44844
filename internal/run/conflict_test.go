package run_test

import (
	"errors"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
)

func TestAnEditThatLosesRacesIsRepeatedOnAFreshCopy(t *testing.T) {
	var outdated []bool
	err := run.Edit(t.Context(), &kube.Client{}, kube.Core("ConfigMap", "default", "busy"), func(isOutdated bool) error {
		outdated = append(outdated, isOutdated)
		if len(outdated) < 6 {
			return apierrors.NewConflict(schema.GroupResource{}, "busy", errors.New("it has changed"))
		}
		return nil
	})
	if err != nil || !slices.Equal(outdated, []bool{false, true, true, true, true, true}) {
		t.Errorf("got %v, %v", outdated, err)
	}
}

func TestAConflictWithAFieldManagerIsNotRepeated(t *testing.T) {
	var conflict error = apierrors.NewApplyConflict([]metav1.StatusCause{{Type: metav1.CauseTypeFieldManagerConflict}}, "helm owns it")
	err := run.RetryOnConflict(t.Context(), func() (err error) {
		err, conflict = conflict, nil
		return err
	})
	if !apierrors.IsConflict(err) {
		t.Errorf("got %v", err)
	}
}
