package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/client/cluster"
)

func (*Provider) Schema(_ context.Context, _ provider.SchemaRequest, response *provider.SchemaResponse) {
	response.Schema = schema.Schema{
		MarkdownDescription: "Ephemeral credentials, patches that repair drift and undo themselves, and any number of clusters from one provider block.",
		Blocks:              map[string]schema.Block{"rancher": rancherBlock(), "cluster": clusterBlock()},
	}
}

func rancherBlock() schema.Block {
	return schema.SingleNestedBlock{
		MarkdownDescription: "The Rancher whose clusters are reached through its proxy. The block can be left out if the `RANCHER_*` environment variables are set.",
		Attributes: map[string]schema.Attribute{
			"api_url":          text("Rancher's URL. Defaults to `RANCHER_URL`."),
			"token_key":        secret("An API token. Defaults to `RANCHER_TOKEN_KEY`."),
			"access_key":       secret("The name of an API token. Defaults to `RANCHER_ACCESS_KEY`."),
			"secret_key":       secret("The secret of an API token. Defaults to `RANCHER_SECRET_KEY`."),
			"username":         text("A local Rancher user to log in as, in place of a token. Farrier logs out after the run."),
			"password":         secret("The password of `username`."),
			"ca_certs":         text("PEM certificates to trust beside the system's. Defaults to `RANCHER_CA_CERTS`."),
			"insecure":         flag("Skips TLS verification. Defaults to `RANCHER_INSECURE`."),
			"when_unreachable": whenUnreachable(),
		},
	}
}

func clusterBlock() schema.Block {
	return schema.ListNestedBlock{
		MarkdownDescription: "A cluster that is reached directly. Any value may be ephemeral, or unknown at plan.",
		NestedObject: schema.NestedBlockObject{
			Attributes: map[string]schema.Attribute{
				"cluster_name": schema.StringAttribute{
					Required: true, MarkdownDescription: "The name that resources give as `cluster`.",
					Validators: []validator.String{stringvalidator.LengthAtLeast(1)},
				},
				"host":                     text("The API server's URL (`KUBE_HOST`)."),
				"token":                    secret("A bearer token (`KUBE_TOKEN`)."),
				"username":                 text("The user for basic authentication (`KUBE_USER`)."),
				"password":                 secret("The password for basic authentication (`KUBE_PASSWORD`)."),
				"client_certificate":       text("A PEM client certificate (`KUBE_CLIENT_CERT_DATA`)."),
				"client_key":               secret("The client certificate's PEM key (`KUBE_CLIENT_KEY_DATA`)."),
				"cluster_ca_certificate":   text("The PEM certificates to trust (`KUBE_CLUSTER_CA_CERT_DATA`)."),
				"insecure":                 flag("Skips TLS verification (`KUBE_INSECURE`)."),
				"tls_server_name":          text("The name to expect in the server's certificate (`KUBE_TLS_SERVER_NAME`)."),
				"proxy_url":                text("An http, https or socks5 proxy (`KUBE_PROXY_URL`)."),
				"kubeconfig":               secret("A kubeconfig's text. The other arguments override it."),
				"config_path":              text("A kubeconfig file (`KUBE_CONFIG_PATH`)."),
				"config_paths":             texts("Kubeconfig files to merge (`KUBE_CONFIG_PATHS`)."),
				"config_context":           text("The kubeconfig's context to use (`KUBE_CTX`)."),
				"config_context_auth_info": text("The kubeconfig's user to use (`KUBE_CTX_AUTH_INFO`)."),
				"config_context_cluster":   text("The kubeconfig's cluster to use (`KUBE_CTX_CLUSTER`)."),
				"from_environment":         flag("Fills unset arguments from the `KUBE_*` environment variables named in parentheses, which are ignored otherwise."),
				"when_unreachable":         whenUnreachable(),
			},
			Blocks: map[string]schema.Block{
				"ssh": sshBlock(),
				"exec": schema.SingleNestedBlock{
					MarkdownDescription: "A credential plugin. It runs once for each cluster, and again when its credential expires.",
					Attributes: map[string]schema.Attribute{
						"api_version": text("Required. The plugin's API version, such as `client.authentication.k8s.io/v1`."),
						"command":     text("Required. The program to run."),
						"args":        texts("The program's arguments."),
						"env":         schema.MapAttribute{Optional: true, Sensitive: true, ElementType: types.StringType, MarkdownDescription: "More environment variables for the program."},
					},
				},
			},
		},
	}
}

func whenUnreachable() schema.Attribute {
	return schema.StringAttribute{
		Optional: true,
		MarkdownDescription: "What to do when a cluster does not answer: `fail` (the default), `skip` or `forget`. " +
			"See [Unreachable clusters](#unreachable-clusters).",
		Validators: []validator.String{stringvalidator.OneOf(string(cluster.Fail), string(cluster.Skip), string(cluster.Forget))},
	}
}

func text(description string) schema.Attribute {
	return schema.StringAttribute{Optional: true, MarkdownDescription: description}
}

func secret(description string) schema.Attribute {
	return schema.StringAttribute{Optional: true, Sensitive: true, MarkdownDescription: description}
}

func flag(description string) schema.Attribute {
	return schema.BoolAttribute{Optional: true, MarkdownDescription: description}
}

func texts(description string) schema.Attribute {
	return schema.ListAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: description}
}
