package cloudcredential

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"strings"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run"
)

// A credential's Secret is named "cc-" and five characters. If those were random, a killed create would leave a Secret
// with a token that never expires, and a standard user cannot list Secrets to find it. So they follow from the user and
// the credential's name, and the next create meets what the killed one has left.

// candidate gives the nth name that a new credential tries.
func candidate(user, name string, n int) kube.Ref {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", user, name, n))
	suffix := strings.ToLower(base32.StdEncoding.EncodeToString(digest[:])[:5])
	return kube.Core("Secret", kube.CloudCredentialNamespace, "cc-"+suffix)
}

// chooseName gives a free name, or that of the Secret which the user has said to take over.
func chooseName(ctx context.Context, current *run.Run, client *kube.Client, user, name string) (kube.Ref, error) {
	for n := 0; ; n++ {
		ref := candidate(user, name, n)
		live, err := client.Get(ctx, ref)
		if kube.IsHidden(err) {
			continue
		} else if err != nil {
			return ref, failure.Unless(err, failure.Gone)
		}
		owner := apply.OwnerOf(live)
		isNamesake := live.GetAnnotations()[nameAnnotation] == name && live.GetDeletionTimestamp() == nil
		isOfAnotherRun := owner != "" && run.ResumeAdvice(owner) != ""
		if !isNamesake || !isOfAnotherRun {
			continue
		}
		if run.Resumes(owner) {
			return ref, nil
		}
		// No cluster has learnt the id of a credential whose create was killed.
		use, err := findUse(ctx, current, client, idOf(ref))
		if err != nil {
			return ref, err
		}
		if len(use.clusters) == 0 {
			return ref, fmt.Errorf("cluster %q: this user already has an unused cloud credential named %q, %s, which is marked as another Farrier "+
				"resource's and was left as it is.\n\n%s.\n\nOtherwise choose another name, or import it", client.Name(), name, idOf(ref), run.ResumeAdvice(owner))
		}
	}
}
