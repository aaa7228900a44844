package ranchercluster

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/task/access"
	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/typed/schema"
)

// cloudConfigs is the Part that keeps each inline cloud-provider-config of a config_wo in a Secret. Rancher's migrator
// would otherwise move it to one of its own and rewrite the spec, which would be drift for ever.
type cloudConfigs struct{}

const (
	// credentialKey is where Rancher looks in such a Secret.
	credentialKey = "credential"
	// With deletedWithCluster, Rancher deletes the Secret even if the cluster is deleted in its dashboard.
	deletedWithCluster = "v2prov-authorized-secret-deletes-on-cluster-removal"
)

func (cloudConfigs) Name() string { return "cloudConfigs" }

// secretStates are the part's Secrets, by the key of their entry of machineSelectorConfig.
type secretStates map[string]apply.State

func decodeSecrets(state *PartState) (secretStates, error) {
	var stored map[string]json.RawMessage
	if state.Private != nil && json.Unmarshal(state.Private, &stored) != nil {
		return nil, errors.New("the resource's private state is damaged; remove the resource from the state and import it")
	}
	secrets := secretStates{}
	for key, encoded := range stored {
		secret, err := apply.DecodeState(encoded)
		if err != nil {
			return nil, err
		}
		secrets[key] = secret
	}
	return secrets, nil
}

func (s secretStates) saveIn(state *PartState) {
	stored := map[string]json.RawMessage{}
	for key, secret := range s {
		stored[key] = secret.Encode()
	}
	state.Private = nil
	if len(stored) > 0 {
		state.Private, _ = json.Marshal(stored) // Plain values always encode.
	}
}

// withSecrets calls work with the part's state, and saves that whatever the result.
func withSecrets(visit Visit, work func(secretStates) error) error {
	secrets, err := decodeSecrets(visit.State)
	if err != nil {
		return err
	}
	err = work(secrets)
	secrets.saveIn(visit.State)
	return err
}

// findLost finds the Secrets of a lost state by their usual names and the resource's mark.
func (s secretStates) findLost(ctx context.Context, visit Visit) error {
	if !visit.StateMayBeLost || len(s) > 0 {
		return nil
	}
	for _, key := range atSelectors.keysOf(atSelectors.get(plainManifest(visit.Arguments, visit.Arguments))) {
		secret := slot{}.secret(Ref(visit.Arguments), key, visit.Owner, nil)
		live, err := visit.Client.GetCached(ctx, secret.Ref())
		if !kube.IsHidden(err) && failure.Unless(err, failure.Gone) != nil {
			return err
		}
		if err == nil && apply.OwnerOf(live) == visit.Owner {
			s[key], _ = secret.DecodeState(nil, string(live.GetUID())) // There is nothing to decode.
		}
	}
	return nil
}

func (cloudConfigs) Read(ctx context.Context, visit Visit) (drift []string, err error) {
	err = withSecrets(visit, func(secrets secretStates) error {
		if err := secrets.findLost(ctx, visit); err != nil {
			return err
		}
		for _, key := range slices.Sorted(maps.Keys(secrets)) {
			seen, err := ranchersecret.Read(ctx, visit.Client, secrets[key])
			if failure.Unless(err, failure.Gone) != nil {
				return err
			}
			if err != nil || len(seen.Drift) > 0 {
				drift = append(drift, secrets[key].Ref.String())
			}
			if err == nil {
				secrets[key] = seen.State
			} else if visit.Live == nil {
				delete(secrets, key)
			}
		}
		return nil
	})
	return drift, err
}

// cloudConfig is one Secret that the configuration asks for.
type cloudConfig struct {
	key    string
	secret ranchersecret.Secret
	// state is nil for a new Secret.
	state *apply.State
}

// wantedSecrets gives the Secrets of the visit's arguments, and the partial Cluster that refers to them.
func wantedSecrets(ctx context.Context, visit Visit, secrets secretStates) (wanted []cloudConfig, contribution map[string]any) {
	cluster, manifest := Ref(visit.Arguments), plainManifest(visit.Arguments, visit.Arguments)
	blocks, entries := schema.Entries(schema.Get(visit.Arguments, "rke_config", "machine_selector_config")), schema.Entries(atSelectors.get(manifest))
	var contributed []any
	for i, key := range atSelectors.keysOf(entries) {
		// Every entry is listed, since those with the same selector are told apart by their order.
		entry := map[string]any{}
		put(entry, field.Path{"machineLabelSelector"}, schema.Get(entries[i], "machineLabelSelector"))
		contributed = append(contributed, entry)
		slot := newSlot(atSelectorConfig, blocks[i], "config_wo")
		if slot.cloudConfig() == nil {
			continue
		}
		config := cloudConfig{key: key, state: existingSecret(ctx, visit, secrets, key)}
		config.secret = slot.secret(cluster, key, visit.Owner, config.state)
		put(entry, field.Path{"config", cloudConfigKey}, config.secret.Reference())
		wanted = append(wanted, config)
	}
	if wanted == nil {
		return nil, nil
	}
	contribution = map[string]any{}
	put(contribution, atSelectors.path(), contributed)
	return wanted, contribution
}

// secret describes the Secret for the slot's cloud-provider-config.
func (s slot) secret(cluster kube.Ref, key, owner string, state *apply.State) ranchersecret.Secret {
	content, isKnown := s.cloudConfig().(string)
	version, _ := s.version.(string)
	secret := ranchersecret.Secret{
		Namespace: cluster.Namespace, Name: cluster.Name + "-" + cloudConfigKey, Type: ranchersecret.DefaultType, Owner: owner,
		AuthorizedClusters: []string{cluster.Name}, Annotations: map[string]string{deletedWithCluster: "true"},
		Data: map[string]string{credentialKey: content}, Version: version, Partial: !isKnown || s.version == schema.Unknown,
	}
	isForAllMachines := key == atSelectors.keysOf(map[string]any{})[0]
	switch {
	case state != nil:
		secret.Name = state.Ref.Name
	case !isForAllMachines:
		secret.Name += fmt.Sprintf("-%.4x", sha256.Sum256([]byte(key)))
	}
	return secret.WithTypeOf(state)
}

// existingSecret gives the state of an entry's Secret, or nil if it needs a new one. A moved or imported cluster keeps
// the Secret that it refers to, if that belongs to it: Rancher's migrator made it, or the resource that made the cluster.
func existingSecret(ctx context.Context, visit Visit, secrets secretStates, key string) *apply.State {
	if state, ok := secrets[key]; ok {
		return &state
	}
	if visit.Live == nil {
		return nil
	}
	entry := atSelectors.byKey(atSelectors.get(visit.Live.Object))[key]
	ref, isReference := secretOf(schema.Get(entry, "config", cloudConfigKey))
	if !isReference || ref.Namespace != visit.Live.GetNamespace() {
		return nil
	}
	_, seen, err := ranchersecret.Import(ctx, visit.Client, ref.Namespace, ref.Name)
	if err != nil {
		return nil // A new Secret with the same bytes restarts nothing either.
	}
	mark := apply.OwnerOf(visit.Live)
	isMigrators := slices.ContainsFunc(seen.Live.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == visit.Live.GetUID() })
	if !isMigrators && (mark == "" || apply.OwnerOf(seen.Live) != mark) {
		return nil
	}
	seen.State.Owner = visit.Owner
	return &seen.State
}

// effect tells what a write of the Secret would do.
func (c cloudConfig) effect(ctx context.Context, visit Visit) (kind change.Kind, isNew bool, err error) {
	if access.HasLeasedToken(visit.Scope.Run, c.secret.Data[credentialKey]) {
		return change.None, false, fmt.Errorf("cluster %q: the %s of %s has an ephemeral resource's token, which is revoked when this run ends. "+
			"Use harvester_cloud_provider, or the ephemeral farrier_harvester_cloud_provider_kubeconfig", visit.Client.Name(), cloudConfigKey, Ref(visit.Arguments))
	}
	kind, err = ranchersecret.Plan(ctx, visit.Scope.Run, visit.Client, c.state, c.secret)
	if err != nil || kind == change.None || visit.Live == nil {
		return min(kind, change.Update), false, err
	}
	live, err := visit.Client.GetCached(ctx, c.secret.Ref())
	isSame := err == nil && !c.secret.Partial && kube.SecretData(live)[credentialKey] == c.secret.Data[credentialKey]
	return change.Update, !isSame, failure.Unless(err, failure.Gone)
}

func (cloudConfigs) Plan(ctx context.Context, visit Visit) (effect Effect, err error) {
	err = withSecrets(visit, func(secrets secretStates) error {
		var wanted []cloudConfig
		wanted, effect.Contribution = wantedSecrets(ctx, visit, secrets)
		if len(unusedSecrets(visit, secrets, wanted)) > 0 {
			effect.Change = change.Update
		}
		for _, config := range wanted {
			kind, isNew, err := config.effect(ctx, visit)
			if err != nil {
				return err
			}
			effect.Change, effect.NewCloudConfig = max(effect.Change, kind), effect.NewCloudConfig || isNew
		}
		return nil
	})
	return effect, err
}

func (cloudConfigs) BeforeWrite(ctx context.Context, visit Visit) (effect Effect, err error) {
	err = withSecrets(visit, func(secrets secretStates) error {
		var wanted []cloudConfig
		wanted, effect.Contribution = wantedSecrets(ctx, visit, secrets)
		if len(wanted) > 0 {
			if err := visit.refuseTakenName(ctx); err != nil {
				return err
			}
		}
		visit.State.Revision = ""
		for _, config := range wanted {
			isNew, err := config.write(ctx, visit, secrets)
			if isNew {
				effect.Change, effect.NewCloudConfig = change.Update, true
			}
			if err != nil {
				return err
			}
			visit.State.Revision += secrets[config.key].Revision
		}
		return nil
	})
	return effect, err
}

// write leaves a Secret alone that needs no change.
func (c cloudConfig) write(ctx context.Context, visit Visit, secrets secretStates) (isNew bool, err error) {
	kind := change.Update
	if c.state != nil {
		kind, isNew, err = c.effect(ctx, visit)
	}
	if err != nil || kind == change.None {
		return false, err
	}
	written, err := ranchersecret.Write(ctx, visit.Client, c.state, c.secret)
	if written.Written {
		secrets[c.key] = written.State
	}
	if taken, ok := errors.AsType[*ranchersecret.NameTakenError](err); ok {
		err = errors.New(taken.WithRemedy("delete it if no cluster uses it, or import the cluster that does"))
	}
	return isNew, err
}

// unusedSecrets gives the keys of the Secrets that neither the configuration asks for nor the cluster refers to.
func unusedSecrets(visit Visit, secrets secretStates, wanted []cloudConfig) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(secrets)), func(key string) bool {
		secret := ranchersecret.Secret{Namespace: secrets[key].Ref.Namespace, Name: secrets[key].Ref.Name}
		isWanted := slices.ContainsFunc(wanted, func(config cloudConfig) bool { return config.key == key })
		return isWanted || visit.Live != nil && holds(visit.Live.Object["spec"], secret.Reference())
	})
}

func (cloudConfigs) AfterWrite(ctx context.Context, visit Visit) error {
	return withSecrets(visit, func(secrets secretStates) error {
		wanted, _ := wantedSecrets(ctx, visit, secrets)
		return secrets.delete(ctx, visit.Client, unusedSecrets(visit, secrets, wanted))
	})
}

func (cloudConfigs) AfterDelete(ctx context.Context, visit Visit) error {
	return withSecrets(visit, func(secrets secretStates) error {
		if err := secrets.findLost(ctx, visit); err != nil {
			return err
		}
		if len(secrets) == 0 {
			return nil
		}
		namesake, err := visit.findNamesake(ctx)
		if err != nil {
			return err
		}
		maps.DeleteFunc(secrets, func(_ string, secret apply.State) bool {
			return namesake.keeps(ranchersecret.Secret{Namespace: secret.Ref.Namespace, Name: secret.Ref.Name})
		})
		return secrets.delete(ctx, visit.Client, slices.Sorted(maps.Keys(secrets)))
	})
}

func (s secretStates) delete(ctx context.Context, client *kube.Client, keys []string) error {
	for _, key := range keys {
		if _, err := apply.Delete(ctx, client, s[key], metav1.DeletePropagationBackground); err != nil {
			return err
		}
		delete(s, key)
	}
	return nil
}
