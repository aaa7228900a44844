package cluster

import (
	"context"
	"errors"
	"reflect"

	"k8s.io/client-go/rest"

	"terraform-provider-farrier/internal/client/ssh"
)

func (r *Registry) throughSSH(ctx context.Context, name string, connection Connection) (*rest.Config, error) {
	through, err := r.tunnels.Get(ctx, name, func() (*ssh.Tunnel, error) {
		if !reflect.DeepEqual(connection, Connection{SSH: connection.SSH}) {
			return nil, errors.New("with ssh, the address and the credentials come from the kubeconfig on that host; " +
				"remove the block's other connection arguments, and give the path there as kubeconfig_path in ssh")
		}
		return ssh.New(*connection.SSH)
	})
	if err != nil {
		return nil, err
	}
	return through.RESTConfig(ctx)
}
