package rancher

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"terraform-provider-farrier/internal/typed/schema"
)

// HarvesterBlock is the block of a machine config for Harvester's node driver.
const HarvesterBlock = "harvester_config"

const (
	twinSuffix    = "_wo"
	versionSuffix = "_version"
)

// MachineConfig gives a tree that has only the HarvesterBlock. Its fields lie at the top of a HarvesterConfig.
var MachineConfig = sync.OnceValue(func() *schema.Field {
	field := func(kind schema.Type, name, api, description string, options ...schema.Option) *schema.Field {
		return (&schema.Field{Name: name, JSON: api, Type: kind, Description: description}).With("", options...)
	}
	const text, flag = schema.String, schema.Bool
	fields := []*schema.Field{
		field(text, "vm_namespace", "vmNamespace", "The Harvester namespace of the virtual machines.", schema.Required),
		field(text, "vm_affinity", "vmAffinity", "Their affinity, as JSON, plain or in base64."),
		field(text, "cpu_count", "cpuCount", "The number of CPUs.", schema.Default("2")),
		field(text, "cpu_model", "cpuModel", "The CPU model, such as `host-passthrough`."),
		field(flag, "cpu_pinning", "cpuPinning", "Gives each machine CPUs of its own. A node of Harvester must run the CPU manager."),
		field(flag, "isolate_emulator_thread", "isolateEmulatorThread", "Gives the emulator a CPU of its own too."),
		field(text, "memory_size", "memorySize", "Memory in GiB.", schema.Default("4")),
		field(text, "reserved_memory_size", "reservedMemorySize", "Reserved memory in MiB."),
		field(text, "vgpu_info", "vgpuInfo", "GPUs, as JSON: `vGPURequests`, each with `name` and `deviceName`."),
		field(flag, "enable_efi", "enableEfi", "Boots with EFI."),
		field(flag, "enable_secure_boot", "enableSecureBoot", "Turns Secure Boot on. It needs `enable_efi`."),
		field(flag, "enable_tpm", "enableTpm", "Adds a TPM."),

		field(text, "disk_info", "diskInfo", "Disks, as JSON: `disks`, each with `size`, `bootOrder`, and `imageName` or `storageClassName`. Set this or `image_name`."),
		field(text, "image_name", "imageName", "The image of a single disk."),
		field(text, "disk_size", "diskSize", "The size of a single disk in GiB.", schema.Default("0")),
		field(text, "disk_bus", "diskBus", "The bus of a single disk."),
		field(text, "network_info", "networkInfo", "Networks, as JSON: `interfaces`, each with `networkName`. Set this or `network_name`."),
		field(text, "network_name", "networkName", "A single network."),
		field(text, "network_model", "networkModel", "The model of its interface."),
		field(text, "network_type", "networkType", "The type of that network."),
		field(text, "network_data", "networkData", "Network data for cloud-init, plain or in base64."),

		field(text, "ssh_user", "sshUser", "The user that Rancher logs in as.", schema.Required),
		field(text, "ssh_port", "sshPort", "The SSH port."),
		field(text, "key_pair_name", "keyPairName", "An SSH key of Harvester's."),
		field(text, "ssh_private_key_path", "sshPrivateKeyPath", "Where the driver finds the private half of that key."),
	}
	for _, plain := range []*schema.Field{
		field(text, "ssh_password", "sshPassword", "The user's password.", schema.Sensitive),
		field(text, "user_data", "userData", "User data for cloud-init, plain or in base64."),
		field(text, "cloud_config", "cloudConfig", "The driver's `cloudConfig`, which Rancher usually fills in itself."),
	} {
		twin := plain.Name + twinSuffix
		fields = append(fields, plain,
			field(text, twin, plain.JSON, "As `"+plain.Name+"`, but never stored. YAML is merged over that key by key, and anything else replaces it.", schema.WriteOnly),
			field(text, twin+versionSuffix, "", "Set this if `"+twin+"` has a new value on every run. It is then written only when this changes, or on drift."))
	}
	return schema.Tree(field(schema.Object, HarvesterBlock, "", "The settings of Harvester's node driver. Set this or `driver`.", schema.Adding(fields...)))
})

// DriverFields are a machine config's arguments, by the driver's names for them. A value may be schema.Unknown.
type DriverFields struct {
	Plain, WriteOnly map[string]any
	// Versions has the version of each write-only field that has one.
	Versions map[string]any
}

// HarvesterFields reads a HarvesterBlock. As in rancher2, an empty string is no value.
func HarvesterFields(block schema.Value) DriverFields {
	fields := DriverFields{Plain: map[string]any{}, WriteOnly: map[string]any{}, Versions: map[string]any{}}
	table := MachineConfig().Child(HarvesterBlock)
	for _, f := range table.Fields {
		value := block[f.Name]
		if value == nil {
			value = f.Default
		}
		switch twin, isVersion := strings.CutSuffix(f.Name, versionSuffix); {
		case value == nil, value == "":
		case isVersion:
			fields.Versions[table.Child(twin).JSON] = value
		case f.Mode == schema.WriteOnly:
			fields.WriteOnly[f.JSON] = value
		default:
			fields.Plain[f.JSON] = value
		}
	}
	return fields
}

// WithHarvesterFields gives the block with these plain fields in place of its own. A nil among them takes one away.
func WithHarvesterFields(block schema.Value, plain map[string]any) schema.Value {
	block = maps.Clone(block)
	for _, f := range MachineConfig().Child(HarvesterBlock).Fields {
		value, isGiven := plain[f.JSON]
		if isGiven && f.IsSent() {
			block[f.Name] = value
		}
	}
	return block
}

// InheritedHarvesterBlock gives the block for an import or a move. It has none of the fields that may hold a secret, and
// none that only repeats the driver's default. get reads a field from where the config is described.
func InheritedHarvesterBlock(get func(f *schema.Field) any) schema.Value {
	driversDefaults := map[string]any{"ssh_port": "22", "reserved_memory_size": "-1"}
	block, table := schema.Value{}, MachineConfig().Child(HarvesterBlock)
	for _, f := range table.Fields {
		mayBeSecret := table.Child(f.Name+twinSuffix) != nil
		if mayBeSecret || !f.IsSent() {
			continue
		}
		value := get(f)
		if !slices.Contains([]any{nil, "", false, driversDefaults[f.Name]}, value) {
			block[f.Name] = value
		} else if f.Default != nil {
			block[f.Name] = f.Default
		}
	}
	return block
}

// ValidateHarvesterBlock finds what the driver needs and the block lacks.
func ValidateHarvesterBlock(block schema.Value) error {
	isSet := func(name string) bool { return block[name] != nil && block[name] != "" }
	for _, either := range [][]string{{"vm_namespace"}, {"ssh_user"}, {"disk_info", "image_name"}, {"network_info", "network_name"}} {
		if !slices.ContainsFunc(either, isSet) {
			return fmt.Errorf("%s needs %s", HarvesterBlock, strings.Join(either, " or "))
		}
	}
	return nil
}
