package kubeconfig

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/retry"
)

// Persister saves the refreshed tokens of one of config's auth providers in the file that its user came from. It is nil
// if there is no such file.
func Persister(config *api.Config, provider *api.AuthProviderConfig) rest.AuthProviderConfigPersister {
	for name, user := range config.AuthInfos {
		if provider == nil || user.AuthProvider != provider {
			continue
		}
		if info, err := os.Stat(user.LocationOfOrigin); err == nil && info.Mode().IsRegular() {
			return userInFile{path: user.LocationOfOrigin, name: name}
		}
	}
	return nil
}

type userInFile struct{ path, name string }

// Persist waits a moment for the lock file, which kubectl or another provider block's process may hold.
func (u userInFile) Persist(settings map[string]string) error {
	file := &clientcmd.ClientConfigLoadingRules{ExplicitPath: u.path, DoNotResolvePaths: true}
	isLocked := func(err error) bool { return errors.Is(err, fs.ErrExist) }
	return retry.OnError(wait.Backoff{Duration: 50 * time.Millisecond, Jitter: 1, Steps: 30}, isLocked, func() error {
		return clientcmd.PersisterForUser(file, u.name).Persist(settings)
	})
}
