package machineconfig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/task/machineconfig"
	"terraform-provider-farrier/internal/task/object"
	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
	"terraform-provider-farrier/internal/typed/rancher"
	"terraform-provider-farrier/internal/typed/schema"
)

// parseID reads [cluster=NAME,][KIND/]NAMESPACE/NAME. Without a kind, the config is Harvester's.
func parseID(text string) (cluster string, ref kube.Ref, err error) {
	cluster, rest, err := lifecycle.SplitImportID(text, "")
	if err != nil {
		cluster, rest = ranchersecret.DefaultCluster, strings.TrimSpace(text)
	}
	kind := machineconfig.HarvesterKind
	if strings.Count(rest, "/") == 2 {
		kind, rest, _ = strings.Cut(rest, "/")
	}
	namespace, name, ok := lifecycle.SplitName(rest)
	if !ok || kind != machineconfig.KindOf(machineconfig.DriverOf(kind)) {
		return "", ref, fmt.Errorf("the import id %q is not of the form KIND/NAMESPACE/NAME, as in HarvesterConfig/fleet-default/nc-nodes-x7k2p", text)
	}
	return cluster, machineconfig.Ref(kind, namespace, name), nil
}

func (r resource) Import(ctx context.Context, text string, call *server.Call) {
	name, ref, err := parseID(text)
	if err != nil {
		lifecycle.Report(&call.Diagnostics, "Cannot import", err)
		return
	}
	call.State.SetString("rancher_cluster", name)
	r.ImportWith(call, func(step *lifecycle.Step) (state, error) {
		on, err := step.Scope.Resolve(ctx)
		if err != nil {
			return state{}, err
		}
		imported, err := machineconfig.Import(ctx, on.Client, ref)
		encodeInherited(call.State, imported.Applied, func(f *schema.Field) any { return imported.Applied.Fields[f.JSON] })
		return imported, err
	})
}

// rancher2State is what a move needs of a rancher2_machine_config_v2.
type rancher2State struct {
	ID, Kind            string
	GenerateName        string `json:"generate_name"`
	Labels, Annotations map[string]string
	Harvester           []map[string]any `json:"harvester_config"`
}

// Move leaves rancher_cluster null until the next apply, since only the configuration says what it is.
func (resource) Move(_ context.Context, source server.Source, call *server.Call) bool {
	if source.Type != "rancher2_machine_config_v2" {
		return false
	}
	var from rancher2State
	err := json.Unmarshal(source.State.JSON, &from)
	namespace, name, ok := lifecycle.SplitName(from.ID)
	if err != nil || !ok || from.Kind == "" {
		lifecycle.Report(&call.Diagnostics, "Cannot move this "+source.Type, errors.New("its state does not name the config; import it instead"))
		return true
	}
	found := spec{
		Kind: from.Kind, Namespace: namespace, GenerateName: from.GenerateName,
		Labels: object.UsersKeys(from.Labels), Annotations: object.UsersKeys(from.Annotations),
	}
	block := append(from.Harvester, nil)[0]
	encodeInherited(call.State, found, func(f *schema.Field) any { return block[f.Name] })
	encodeState(call, machineconfig.Inherit(machineconfig.Ref(from.Kind, namespace, name), ""))

	hasValue := func(argument string) bool { return block[argument] != nil && block[argument] != "" }
	held := slices.DeleteFunc([]string{"ssh_password", "user_data"}, func(argument string) bool { return !hasValue(argument) })
	if len(held) > 0 {
		call.Diagnostics.AddWarning("Earlier states hold the machine config's values", fmt.Sprintf("Earlier versions of the state hold the %s of %s. "+
			"A secret in there stays valid until you change it, which replaces the machines.", strings.Join(held, " and "), from.ID))
	}
	return true
}

// encodeInherited stores no field of another driver than Harvester's, since only the driver knows which are secret.
func encodeInherited(values *server.Values, found spec, harvesterField func(*schema.Field) any) {
	values.SetString("fleet_namespace", found.Namespace)
	values.SetStringOrNull("generate_name", found.GenerateName)
	values.SetBool("wait_for_ready", true)
	for name, entries := range map[string]map[string]string{"labels": found.Labels, "annotations": found.Annotations} {
		if len(entries) > 0 {
			values.Set(name, tfvalue.FromStringMap(entries))
		}
	}
	if found.Kind != machineconfig.HarvesterKind {
		values.SetString("driver", machineconfig.DriverOf(found.Kind))
		return
	}
	tfschema.Write(rancher.MachineConfig(), schema.Value{rancher.HarvesterBlock: rancher.InheritedHarvesterBlock(harvesterField)}, values)
}
