package harvester

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/client/kube"
)

// Retire revokes the tokens that the guest has moved on from, now that current is delivered. The previous one stays
// if the spec keeps it. The warnings name the tokens that stay alive for another guest's sake.
func (c Cluster) Retire(ctx context.Context, order Order, memory Memory, current Credential) (_ Memory, warnings []string, err error) {
	_, due := memory.Record.Holders[order.Owner].retire(order.KeepPrevious)
	if len(due) == 0 && !memory.Record.Revoked {
		return memory, nil, nil
	}
	err = c.editRecord(ctx, order.Account, func() error {
		account, err := findAccount(ctx, c.Get, order.Account)
		if err != nil {
			return err
		}
		r, err := c.recordOf(account, order, memory)
		h, held := r.Holders[order.Owner]
		if err != nil || !held {
			return err
		}
		h, retiring := h.retire(order.KeepPrevious)
		r, warnings = r.with(order.Owner, h), nil

		s := survey{account: account}
		for _, name := range retiring {
			switch {
			case r.uses(name):
				warnings = append(warnings, fmt.Sprintf("The old token in Secret %s/%s stays valid, because another guest cluster uses it too.", order.Namespace, name))
			case name == order.standardToken():
				r.Revoked = true
			default:
				if err := c.removeToken(ctx, s, name); err != nil {
					return err
				}
			}
		}
		if r.Revoked {
			if err := c.overwriteStandard(ctx, s, current.Token, len(retiring) > 0); err != nil {
				return err
			}
		}
		if _, err = c.save(ctx, account, r); err == nil {
			memory.Record = r
		}
		return err
	})
	return memory, warnings, err
}

// retire takes the tokens that are due to be revoked out of the entry.
func (h holding) retire(keepPrevious bool) (_ holding, due []string) {
	due, h.Retiring = slices.Clone(h.Retiring), nil
	if h.Previous != "" && !keepPrevious {
		due, h.Previous = append(due, h.Previous), ""
	}
	return h, due
}

func (c Cluster) removeToken(ctx context.Context, s survey, name string) error {
	token, err := s.findToken(ctx, c.Get, name)
	if err != nil || token.condition == missing || token.condition == foreign {
		return err
	}
	return c.remove(ctx, token)
}

// overwriteStandard revokes the standard Secret's own token by putting a newer one in its place. Deleting the Secret
// would not do: the next caller of Harvester's endpoint, such as Rancher's dashboard, would make it again, and
// Kubernetes would sign the very same token. This way that caller gets the newer one. superseded says that
// a token has just been retired, which may be the one that the Secret has a copy of.
func (c Cluster) overwriteStandard(ctx context.Context, s survey, token string, superseded bool) error {
	standard, err := s.findToken(ctx, c.Get, s.name().standardToken())
	isDue := superseded || s.revived(standard)
	if err != nil || standard.condition == foreign || !isDue {
		return err
	}
	data := map[string]any{"token": base64.StdEncoding.EncodeToString([]byte(token))}
	if standard.condition == missing {
		secret := s.tokenSecret(standard.ref)
		secret.Object["data"] = data
		_, err = c.Create(ctx, secret, kube.WriteOptions{})
		return err
	}
	patch, _ := json.Marshal(map[string]any{"data": data}) // Plain values always encode.
	_, err = c.Patch(ctx, standard.ref, types.MergePatchType, patch, kube.WriteOptions{})
	return err
}

// revived reports whether a revoked standard Secret has its own token again, or will at the endpoint's next call.
func (s survey) revived(standard piece) bool {
	if standard.condition == hidden || standard.condition == foreign {
		return false
	}
	name := repeats(standard.live)
	return name == "" || name == s.name().standardToken()
}

// repeats names the Secret that the token in this one was signed for.
func repeats(secret *unstructured.Unstructured) string {
	return subjectOf(kube.SecretData(secret)["token"]).Secret
}
