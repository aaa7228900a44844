package provider

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// block is a block's arguments. Any of them, any block, and the whole list of blocks may be unknown.
type block map[string]tftypes.Value

func (b block) text(name string) string { return tfvalue.String(b[name]) }

func (b block) flag(name string) *bool {
	if !tfvalue.IsSet(b[name]) {
		return nil
	}
	return new(tfvalue.Bool(b[name]))
}

func decodeConfig(blocks *server.Values, diagnostics *diag.Diagnostics) cluster.Config {
	config := cluster.Config{Declared: map[string]cluster.Declared{}, MoreUnknown: !blocks.Get("cluster").IsKnown(), Rancher: decodeRancher(blocks.Get("rancher"))}
	for i, value := range tfvalue.Elements(blocks.Get("cluster")) {
		arguments := block(tfvalue.Fields(value))
		if !tfvalue.IsSet(arguments["cluster_name"]) {
			config.MoreUnknown = true
			continue
		}
		name := arguments.text("cluster_name")
		if _, twice := config.Declared[name]; twice {
			diagnostics.AddAttributeError(path.Root("cluster").AtListIndex(i).AtName("cluster_name"), "Duplicate cluster_name",
				fmt.Sprintf("Two cluster blocks are named %q. Give each its own name.", name))
		}
		config.Declared[name] = cluster.Declared{
			Connection: decodeConnection(arguments), WhenUnreachable: cluster.Policy(arguments.text("when_unreachable")), Unknown: !value.IsFullyKnown(),
		}
	}
	return config
}

func decodeConnection(arguments block) cluster.Connection {
	connection := cluster.Connection{
		Token: arguments.text("token"), Username: arguments.text("username"), Password: arguments.text("password"),
		ClientCertificate: arguments.text("client_certificate"), ClientKey: arguments.text("client_key"),
		ClusterCACertificate: arguments.text("cluster_ca_certificate"), Insecure: arguments.flag("insecure"),
		TLSServerName: arguments.text("tls_server_name"), ProxyURL: arguments.text("proxy_url"),
		Kubeconfig: arguments.text("kubeconfig"), ConfigPath: arguments.text("config_path"), ConfigPaths: tfvalue.Strings(arguments["config_paths"]),
		ConfigContext: arguments.text("config_context"), ConfigContextAuthInfo: arguments.text("config_context_auth_info"),
		ConfigContextCluster: arguments.text("config_context_cluster"), FromEnvironment: tfvalue.Bool(arguments["from_environment"]),
	}
	if tfvalue.IsSet(arguments["host"]) {
		connection.Host = new(arguments.text("host"))
	}
	if exec := block(tfvalue.Block(arguments["exec"])); exec != nil {
		connection.Exec = &cluster.Exec{
			APIVersion: exec.text("api_version"), Command: exec.text("command"), Args: tfvalue.Strings(exec["args"]), Env: tfvalue.StringMap(exec["env"]),
		}
	}
	connection.SSH = decodeSSH(tfvalue.Block(arguments["ssh"]))
	return connection
}

func decodeRancher(value tftypes.Value) *cluster.Rancher {
	arguments := block(tfvalue.Fields(value))
	config := rancher.Config{
		APIURL: arguments.text("api_url"), TokenKey: arguments.text("token_key"),
		AccessKey: arguments.text("access_key"), SecretKey: arguments.text("secret_key"),
		Username: arguments.text("username"), Password: arguments.text("password"),
		CACerts: arguments.text("ca_certs"), Insecure: arguments.flag("insecure"),
	}.WithEnvironment()
	if value.IsNull() && config.APIURL == "" {
		return nil
	}
	if arguments.text("api_url") == "" && tfvalue.IsSet(arguments["api_url"]) {
		// An output that came out empty must not fall back to whatever Rancher the environment names.
		config.APIURL = ""
	}
	return &cluster.Rancher{Config: config, WhenUnreachable: cluster.Policy(arguments.text("when_unreachable")), Unknown: !value.IsFullyKnown()}
}
