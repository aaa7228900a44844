package provider

import (
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-farrier/internal/client/ssh"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

func sshBlock() *tfprotov6.SchemaNestedBlock {
	return server.SingleBlock("ssh", "Reads the kubeconfig on a host and tunnels the API through it. It takes the place of the cluster's other connection arguments.",
		text("host", "Required. The host's name or address."),
		port("port", "The host's SSH port. Defaults to 22."),
		text("user", "The user to log in as. Defaults to `root`."),
		secret("private_key", "A private key's text."),
		text("private_key_path", "A private key's file on this machine."),
		secret("private_key_passphrase", "The private key's passphrase."),
		secret("password", "The user's password. It is never sent to the bastion."),
		flag("agent", "Also offers the keys of the agent at `SSH_AUTH_SOCK`, to the host and the bastion."),

		text("host_key", "The host's public keys, one per line, as in a `.pub` file or from `ssh-keyscan`."),
		text("known_hosts_path", "A `known_hosts` file, which verifies the host unless `host_key` is set, and the bastion unless `bastion_host_key` is."),
		flag("insecure_ignore_host_key", "Skips verification of a host or bastion for which no key and no `known_hosts_path` is given."),

		text("kubeconfig_path", "The kubeconfig on the host. Unless set, the first that exists of `/etc/kubernetes/admin.conf`, "+
			"`/etc/rancher/rke2/rke2.yaml` and `/etc/rancher/k3s/k3s.yaml`."),
		flag("sudo", "Reads the kubeconfig with `sudo -n cat`."),

		text("bastion_host", "A host to jump through."),
		port("bastion_port", "The bastion's SSH port. Defaults to 22."),
		text("bastion_user", "The user at the bastion. Defaults to `user`."),
		secret("bastion_private_key", "The text of the private key for the bastion. Defaults to the one for the host."),
		text("bastion_private_key_path", "The file of the private key for the bastion."),
		secret("bastion_private_key_passphrase", "The passphrase of the key for the bastion."),
		secret("bastion_password", "The password at the bastion."),
		text("bastion_host_key", "The bastion's public keys."),
	)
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
