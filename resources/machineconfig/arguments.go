package machineconfig

import (
	"maps"
	"reflect"
	"slices"

	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/task/machineconfig"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
	"terraform-provider-farrier/internal/typed/rancher"
	"terraform-provider-farrier/internal/typed/schema"
)

// kindOf gives "" while the driver is unknown.
func kindOf(values *server.Values) string {
	if values.IsNull("driver") {
		return machineconfig.HarvesterKind
	}
	return machineconfig.KindOf(values.String("driver"))
}

func decode(call *server.Call, values *server.Values) spec {
	s := spec{
		Kind: kindOf(values), Namespace: values.String("fleet_namespace"), GenerateName: values.String("generate_name"),
		Labels: tfvalue.StringMap(values.Get("labels")), Annotations: tfvalue.StringMap(values.Get("annotations")),
		Versions: map[string]string{},
	}
	value := tfschema.Read(call, rancher.MachineConfig(), values)[rancher.HarvesterBlock]
	fields := driverFields(values)
	if block, ok := value.(schema.Value); ok {
		fields = rancher.HarvesterFields(block)
	}
	for name, version := range fields.Versions {
		s.Versions[name], _ = version.(string)
	}
	s.Fields, s.WriteOnly = fields.Plain, fields.WriteOnly
	for _, entries := range []map[string]any{fields.Plain, fields.WriteOnly} {
		for name, value := range entries {
			if !schema.Known(value) && !slices.Contains(s.Unknown, name) {
				s.Unknown = append(s.Unknown, name)
			}
		}
	}
	s.AnyUnknown = value == schema.Unknown || !values.Get("config").IsKnown() || !values.Get("config_wo").IsKnown()
	s.Partial = s.AnyUnknown || len(s.Unknown) > 0 || !values.Known("labels", "annotations")
	for _, name := range s.Unknown {
		delete(s.Fields, name)
		delete(s.WriteOnly, name)
	}
	return s
}

// driverFields reads the arguments that are for any driver.
func driverFields(values *server.Values) rancher.DriverFields {
	read := func(argument string) map[string]any {
		fields := map[string]any{}
		for name, value := range tfvalue.Fields(values.Get(argument)) {
			if !value.IsFullyKnown() {
				fields[name] = schema.Unknown
			} else if !value.IsNull() {
				fields[name] = apply.WithoutNulls(tfvalue.ToGo(value))
			}
		}
		return fields
	}
	versions := map[string]any{machineconfig.EveryField: values.String("config_wo_version")}
	return rancher.DriverFields{Plain: read("config"), WriteOnly: read("config_wo"), Versions: versions}
}

// encodeDrift changes the arguments in which the refreshed spec differs from the stored one.
func encodeDrift(call *server.Call, refreshed spec) {
	stored := decode(call, call.State)
	for name, entries := range map[string][2]map[string]string{"labels": {stored.Labels, refreshed.Labels}, "annotations": {stored.Annotations, refreshed.Annotations}} {
		if !maps.Equal(entries[0], entries[1]) {
			call.State.Set(name, tfvalue.FromStringMap(entries[1]))
		}
	}
	drifted := maps.Clone(refreshed.Fields)
	maps.DeleteFunc(drifted, func(name string, value any) bool { return reflect.DeepEqual(value, stored.Fields[name]) })
	if len(drifted) == 0 {
		return
	}
	tree := rancher.MachineConfig()
	if block, ok := tfschema.Read(call, tree, call.State)[rancher.HarvesterBlock].(schema.Value); ok {
		tfschema.Write(tree, schema.Value{rancher.HarvesterBlock: rancher.WithHarvesterFields(block, drifted)}, call.State)
		return
	}
	call.State.Set("config", tfvalue.Overlay(call.State.Get("config"), apply.WithoutNulls(refreshed.Fields)))
}
