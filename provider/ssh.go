package provider

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"

	"terraform-provider-farrier/internal/client/ssh"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

func sshBlock() schema.Block {
	return schema.SingleNestedBlock{
		MarkdownDescription: "Reads the kubeconfig on a host and tunnels the API through it. It takes the place of the cluster's other connection arguments.",
		Attributes: map[string]schema.Attribute{
			"host":                   text("Required. The host's name or address."),
			"port":                   port("The host's SSH port. Defaults to 22."),
			"user":                   text("The user to log in as. Defaults to `root`."),
			"private_key":            secret("A private key's text."),
			"private_key_path":       text("A private key's file on this machine."),
			"private_key_passphrase": secret("The private key's passphrase."),
			"password":               secret("The user's password. It is never sent to the bastion."),
			"agent":                  flag("Also offers the keys of the agent at `SSH_AUTH_SOCK`, to the host and the bastion."),

			"host_key":                 text("The host's public keys, one per line, as in a `.pub` file or from `ssh-keyscan`."),
			"known_hosts_path":         text("A `known_hosts` file, which verifies the host unless `host_key` is set, and the bastion unless `bastion_host_key` is."),
			"insecure_ignore_host_key": flag("Skips verification of a host or bastion for which no key and no `known_hosts_path` is given."),

			"kubeconfig_path": text("The kubeconfig on the host. Unless set, the first that exists of `/etc/kubernetes/admin.conf`, " +
				"`/etc/rancher/rke2/rke2.yaml` and `/etc/rancher/k3s/k3s.yaml`."),
			"sudo": flag("Reads the kubeconfig with `sudo -n cat`."),

			"bastion_host":                   text("A host to jump through."),
			"bastion_port":                   port("The bastion's SSH port. Defaults to 22."),
			"bastion_user":                   text("The user at the bastion. Defaults to `user`."),
			"bastion_private_key":            secret("The text of the private key for the bastion. Defaults to the one for the host."),
			"bastion_private_key_path":       text("The file of the private key for the bastion."),
			"bastion_private_key_passphrase": secret("The passphrase of the key for the bastion."),
			"bastion_password":               secret("The password at the bastion."),
			"bastion_host_key":               text("The bastion's public keys."),
		},
	}
}

func port(description string) schema.Attribute {
	return schema.Int64Attribute{Optional: true, MarkdownDescription: description, Validators: []validator.Int64{int64validator.Between(1, 65535)}}
}

func decodeSSH(arguments block) *ssh.Config {
	if arguments == nil {
		return nil
	}
	return &ssh.Config{
		Login: decodeLogin(arguments, ""), Bastion: decodeLogin(arguments, "bastion_"), Agent: tfvalue.Bool(arguments["agent"]),
		KnownHostsPath: arguments.text("known_hosts_path"), InsecureIgnoreHostKey: tfvalue.Bool(arguments["insecure_ignore_host_key"]),
		KubeconfigPath: arguments.text("kubeconfig_path"), Sudo: tfvalue.Bool(arguments["sudo"]),
	}
}

func decodeLogin(arguments block, prefix string) ssh.Login {
	port, _ := tfvalue.ToGo(arguments[prefix+"port"]).(int64)
	return ssh.Login{
		Host: arguments.text(prefix + "host"), Port: int(port), User: arguments.text(prefix + "user"), HostKey: arguments.text(prefix + "host_key"),
		PrivateKey: arguments.text(prefix + "private_key"), PrivateKeyPath: arguments.text(prefix + "private_key_path"),
		Passphrase: arguments.text(prefix + "private_key_passphrase"), Password: arguments.text(prefix + "password"),
	}
}
