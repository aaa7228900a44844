package kube

import "errors"

// ServedAs gives the apiVersion under which the cluster has the kind, if err says that it lacks the one asked for.
func ServedAs(err error) string {
	if missing, ok := errors.AsType[*NotServedError](err); ok {
		return missing.ServedAs
	}
	return ""
}

// AtServedVersion reads at apiVersion, or at another version of the same kind if the cluster no longer serves that one.
func AtServedVersion[T any](apiVersion string, read func(apiVersion string) (T, error)) (T, error) {
	found, err := read(apiVersion)
	served := ServedAs(err)
	if served == "" {
		return found, err
	}
	return read(served)
}
