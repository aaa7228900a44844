package standin

import "net/http"

var vsphereConfigs = resource{Group: harvesterConfigs.Group, Version: "v1", Resource: "vmwarevsphereconfigs"}

// driverDefaults has the flags of two node drivers, with their defaults. A number is a string, as Rancher has it.
var driverDefaults = map[resource]object{
	harvesterConfigs: withEmpty(object{
		"vmNamespace": "default", "cpuCount": "2", "memorySize": "4", "reservedMemorySize": "-1", "diskSize": "0", "sshUser": "root", "sshPort": "22",
		"enableEfi": false, "enableSecureBoot": false, "enableTpm": false, "cpuPinning": false, "isolateEmulatorThread": false,
	}, "cloudConfig", "clusterId", "clusterName", "clusterType", "cpuModel", "diskBus", "diskInfo", "imageName", "keyPairName", "kubeconfigContent",
		"networkData", "networkInfo", "networkModel", "networkName", "networkType", "sshPassword", "sshPrivateKeyPath", "userData", "vgpuInfo", "vmAffinity"),
	vsphereConfigs: withEmpty(object{
		"cpuCount": "2", "memorySize": "2048", "diskSize": "20000", "creationType": "legacy", "sshUser": "docker", "sshPassword": "tcuser",
		"sshPort": "22", "sshUserGroup": "staff", "vcenterPort": "443", "gracefulShutdownTimeout": "0", "os": "linux",
		"cfgparam": []any{}, "customAttribute": []any{}, "network": []any{}, "tag": []any{}, "vappProperty": []any{},
	}, "boot2dockerUrl", "cloneFrom", "cloudConfig", "cloudinit", "contentLibrary", "datacenter", "datastore", "datastoreCluster", "folder",
		"hostsystem", "password", "pool", "username", "vappIpallocationpolicy", "vappIpprotocol", "vappTransport", "vcenter"),
}

func withEmpty(defaults object, names ...string) object {
	for _, name := range names {
		defaults[name] = ""
	}
	return defaults
}

// machineConfigSchema takes only the driver's fields, and fills in their defaults.
func machineConfigSchema(defaults object) object {
	properties := object{}
	for name, value := range defaults {
		switch value.(type) {
		case bool:
			properties[name] = object{"type": "boolean", "default": value}
		case string:
			properties[name] = object{"type": "string", "nullable": true, "default": value}
		default:
			properties[name] = object{"type": "array", "nullable": true, "items": object{"type": "string"}}
		}
	}
	return object{"type": "object", "properties": properties}
}

// getNodeDriver has every driver active, since the rancher2 provider would activate the one of a new cloud credential.
func (r *Rancher) getNodeDriver(w http.ResponseWriter, req *http.Request, _ Token) {
	r.replyNorman(w, http.StatusOK, r.normanView("nodeDriver", req.PathValue("id"), r.world.started, object{"state": "active"}))
}
