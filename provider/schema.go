package provider

import (
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/tf/server"
)

func (*Provider) Schema() *tfprotov6.Schema {
	return server.Schema("Ephemeral credentials, patches that repair drift and undo themselves, and any number of clusters from one provider block.",
		nil, clusterBlock(), rancherBlock())
}

func rancherBlock() *tfprotov6.SchemaNestedBlock {
	return server.SingleBlock("rancher", "The Rancher whose clusters are reached through its proxy. The block can be left out if the `RANCHER_*` environment variables are set.",
		text("api_url", "Rancher's URL. Defaults to `RANCHER_URL`."),
		secret("token_key", "An API token. Defaults to `RANCHER_TOKEN_KEY`."),
		secret("access_key", "The name of an API token. Defaults to `RANCHER_ACCESS_KEY`."),
		secret("secret_key", "The secret of an API token. Defaults to `RANCHER_SECRET_KEY`."),
		text("username", "A local Rancher user to log in as, in place of a token. Farrier logs out after the run."),
		secret("password", "The password of `username`."),
		text("ca_certs", "PEM certificates to trust beside the system's. Defaults to `RANCHER_CA_CERTS`."),
		flag("insecure", "Skips TLS verification. Defaults to `RANCHER_INSECURE`."),
		whenUnreachable,
	)
}

func clusterBlock() *tfprotov6.SchemaNestedBlock {
	exec := server.SingleBlock("exec", "A credential plugin. It runs once, and again when its credential expires or is refused.",
		text("api_version", "Required. The plugin's API version, such as `client.authentication.k8s.io/v1`."),
		text("command", "Required. The program to run."),
		texts("args", "The program's arguments."),
		server.Sensitive(server.Optional("env", tftypes.Map{ElementType: tftypes.String}, "More environment variables for the program.")),
	)
	clusters := server.SingleBlock("cluster", "A cluster that is reached directly. Any value may be ephemeral, or unknown at plan.",
		server.Required("cluster_name", tftypes.String, "The name that resources give as `cluster`."),
		text("host", "The API server's URL (`KUBE_HOST`)."),
		secret("token", "A bearer token (`KUBE_TOKEN`)."),
		text("username", "The user for basic authentication (`KUBE_USER`)."),
		secret("password", "The password for basic authentication (`KUBE_PASSWORD`)."),
		text("client_certificate", "A PEM client certificate (`KUBE_CLIENT_CERT_DATA`)."),
		secret("client_key", "The client certificate's PEM key (`KUBE_CLIENT_KEY_DATA`)."),
		text("cluster_ca_certificate", "The PEM certificates to trust (`KUBE_CLUSTER_CA_CERT_DATA`)."),
		flag("insecure", "Skips TLS verification (`KUBE_INSECURE`)."),
		text("tls_server_name", "The name to expect in the server's certificate (`KUBE_TLS_SERVER_NAME`)."),
		text("proxy_url", "An http, https or socks5 proxy (`KUBE_PROXY_URL`)."),
		secret("kubeconfig", "A kubeconfig's text. The other arguments override it, and a credential among them takes the place of its user's."),
		text("config_path", "A kubeconfig file (`KUBE_CONFIG_PATH`)."),
		texts("config_paths", "Kubeconfig files to merge (`KUBE_CONFIG_PATHS`)."),
		text("config_context", "The kubeconfig's context to use (`KUBE_CTX`)."),
		text("config_context_auth_info", "The kubeconfig's user to use (`KUBE_CTX_AUTH_INFO`)."),
		text("config_context_cluster", "The kubeconfig's cluster to use (`KUBE_CTX_CLUSTER`)."),
		flag("from_environment", "Fills unset arguments from the `KUBE_*` environment variables named in parentheses, which are ignored otherwise."),
		whenUnreachable,
	)
	clusters.Nesting = tfprotov6.SchemaNestedBlockNestingModeList
	clusters.Block.BlockTypes = []*tfprotov6.SchemaNestedBlock{exec, sshBlock()}
	return clusters
}

var whenUnreachable = text("when_unreachable", "What to do when a cluster does not answer: `fail` (the default), `skip`, `defer` or `forget`. "+
	"See [Unreachable clusters](#unreachable-clusters).")

func text(name, description string) *tfprotov6.SchemaAttribute {
	return server.Optional(name, tftypes.String, description)
}

func secret(name, description string) *tfprotov6.SchemaAttribute {
	return server.Sensitive(text(name, description))
}

func flag(name, description string) *tfprotov6.SchemaAttribute {
	return server.Optional(name, tftypes.Bool, description)
}

func port(name, description string) *tfprotov6.SchemaAttribute {
	return server.Optional(name, tftypes.Number, description)
}

func texts(name, description string) *tfprotov6.SchemaAttribute {
	return server.Optional(name, tftypes.List{ElementType: tftypes.String}, description)
}
