package admission

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
)

// A policy has no status, and its targets may not exist yet. So each policy also answers a probe: the dry run of a
// ConfigMap that has the policy's name.
const (
	probeNamespace = metav1.NamespaceDefault
	probeKey       = "policy"
	// reloadTime is a little more than the second after which each API server loads changed policies. The probe reaches only one of them.
	reloadTime = 1200 * time.Millisecond
)

var dryRun = kube.WriteOptions{DryRun: true}

func probe(ctx context.Context, client *kube.Client, ownerID string) (answer string, err error) {
	reply, err := client.Create(ctx, kube.Core("ConfigMap", probeNamespace, Name(ownerID)).Object(), dryRun)
	if err != nil {
		return "", fmt.Errorf("%w (this dry run tells whether the policy of an enforced patch is in force)", err)
	}
	answer, _, _ = unstructured.NestedString(reply.Object, "data", probeKey)
	return answer, nil
}

// awaitAnswer waits until the server applies the policy that gives the answer, or for the empty answer, none.
func (in Installation) awaitAnswer(ctx context.Context, wanted string) error {
	select {
	case <-time.After(reloadTime):
	case <-ctx.Done():
	}
	return retry.OnLater(ctx, func() error {
		answer, err := probe(ctx, in.Client, in.OwnerID)
		if err != nil || answer == wanted {
			return err
		}
		return retry.Later(fmt.Errorf("cluster %q: the API server has not taken up the change to %s %s; check that its feature gate "+
			"and its admission plugin MutatingAdmissionPolicy are on", in.Client.Name(), policyKind, Name(in.OwnerID)))
	})
}

// awaitKind waits until the server's policies know a custom kind. For some seconds after a CRD has arrived, every write
// that a policy matches fails, whatever its failurePolicy. So the policy first matches only a dry run of our own.
func (in Installation) awaitKind(ctx context.Context, version string, policy *Policy) (State, error) {
	trial := policy.patch
	trial.Name = Name(in.OwnerID)
	state, err := in.install(ctx, version, policy, newSpec(in.OwnerID, []any{trial.rule("CREATE")}, "request.dryRun", nil, nothing))
	if err != nil {
		return state, err
	}
	return state, retry.OnLater(ctx, func() error {
		_, err := in.Client.Create(retry.WithBudget(ctx, 0), policy.sample(nil), dryRun)
		if apierrors.IsServiceUnavailable(err) {
			return retry.Later(err)
		}
		return nil // The sample need not be valid, and the next write meets any other trouble.
	})
}

// sample gives an object of the patch's kind with only the given content.
func (p *Policy) sample(content map[string]any) *unstructured.Unstructured {
	sample := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(content)}
	sample.SetGroupVersionKind(p.patch.Resource.GroupVersion().WithKind(p.patch.Resource.Kind))
	sample.SetName(Name(p.patch.Owner.ID))
	if p.patch.Resource.Namespaced {
		sample.SetNamespace(probeNamespace)
	}
	return sample
}

// DryRun gives the error that Install would meet, as far as the server tells without a write.
func (p *Policy) DryRun(ctx context.Context, client *kube.Client) error {
	version, err := RequireAPI(ctx, client)
	if err != nil {
		return err
	}
	for _, kind := range kinds {
		object := &unstructured.Unstructured{Object: p.object(version, kind, p.spec)}
		if _, err := client.Apply(ctx, object, kube.WriteOptions{DryRun: true, Force: true}); err != nil {
			return err
		}
	}
	_, err = probe(ctx, client, p.patch.Owner.ID)
	return err
}

// CheckValues is for a patch that has no target to be tried on. A value that the server refuses would block every new
// one. It sends an object that has nothing but the patch, and heeds only what the server says of the patch's own values.
func (p *Policy) CheckValues(ctx context.Context, client *kube.Client) error {
	_, err := client.Create(ctx, p.sample(p.withNeededType(p.fromNothing)), dryRun)
	if failure.Is(err, failure.Unreachable) {
		return err
	}
	if apierrors.IsBadRequest(err) && strings.Contains(err.Error(), "cannot be handled as") {
		return err // A value has a format that the server cannot read.
	}
	texts := textsOf(p.fromNothing)
	for _, cause := range kube.Causes(err) {
		quotes := func(text string) bool {
			return strings.Contains(cause.Message, "value: "+strconv.Quote(text)+":") || strings.Contains(cause.Message, "value: "+text+":")
		}
		if cause.Type == metav1.CauseTypeTooLong || slices.ContainsFunc(texts, quotes) {
			return errors.New("the server would refuse every new object with it: " + cause.Field + ": " + cause.Message)
		}
	}
	return nil
}

// textsOf gives the keys and scalars of a value. It leaves out zeros, which the server also reports for a missing field.
func textsOf(value any) (texts []string) {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			texts = append(append(texts, name), textsOf(field)...)
		}
	case []any:
		for _, entry := range value {
			texts = append(texts, textsOf(entry)...)
		}
	default:
		texts = []string{fmt.Sprint(value)}
	}
	return slices.DeleteFunc(texts, func(text string) bool { return slices.Contains([]string{"", "0", "false"}, text) })
}
