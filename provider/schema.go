package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/cluster"
)

// Schema implements provider.Provider.
func (*Provider) Schema(_ context.Context, _ provider.SchemaRequest, response *provider.SchemaResponse) {
	response.Schema = schema.Schema{
		MarkdownDescription: "Ephemeral credentials, patches that repair drift and undo themselves, and any number of clusters from one provider block.",
		Blocks:              map[string]schema.Block{"rancher": rancherBlock(), "cluster": clusterBlock()},
	}
}

func rancherBlock() schema.Block {
	return schema.SingleNestedBlock{
		MarkdownDescription: "The Rancher whose clusters are reached through its proxy. With the variables set, the block can be left out.",
		Attributes: map[string]schema.Attribute{
			"api_url":          text("Rancher's URL, or `RANCHER_URL`."),
			"token_key":        secret("An API token, or `RANCHER_TOKEN_KEY`."),
			"access_key":       secret("The name of an API token, or `RANCHER_ACCESS_KEY`."),
			"secret_key":       secret("The secret of an API token, or `RANCHER_SECRET_KEY`."),
			"username":         text("A local user, who is logged out after the run."),
			"password":         secret("That user's password."),
			"ca_certs":         text("PEM certificates to trust beside the system's, or `RANCHER_CA_CERTS`."),
			"insecure":         flag("Skips TLS verification, or `RANCHER_INSECURE`."),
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
				"client_key":               secret("Its PEM key (`KUBE_CLIENT_KEY_DATA`)."),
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
				"from_environment":         flag("Fills unset arguments from the variables named in brackets, which are ignored otherwise."),
				"when_unreachable":         whenUnreachable(),
			},
			Blocks: map[string]schema.Block{
				"ssh": sshBlock(),
				"exec": schema.SingleNestedBlock{
					MarkdownDescription: "A credential plugin. It runs once for each cluster, and again when its credential expires.",
					Attributes: map[string]schema.Attribute{
						"api_version": text("Required, such as `client.authentication.k8s.io/v1`."),
						"command":     text("Required. The program to run."),
						"args":        texts("Its arguments."),
						"env":         schema.MapAttribute{Optional: true, Sensitive: true, ElementType: types.StringType, MarkdownDescription: "More environment variables for it."},
					},
				},
			},
		},
	}
}

func whenUnreachable() schema.Attribute {
	return schema.StringAttribute{
		Optional: true,
		MarkdownDescription: "`fail` (default); `skip`, with which a refresh keeps the state and warns, but a write still fails; " +
			"or `forget`, which is `skip` and also lets a destroy succeed with a warning.",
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
