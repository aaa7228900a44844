package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"terraform-provider-farrier/internal/base/document"
)

// kustomizationNames are the files that make a folder a kustomize directory.
var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// Files reads files, folders and globs, in the order given. Each must give a file. A file is read only once.
func Files(patterns []string) ([]Document, error) {
	paths, err := findAll(patterns)
	if err != nil {
		return nil, err
	}
	// This comes first, since the patches or templates beside such a file would fail with a less helpful message.
	for _, path := range paths {
		if err := checkNeedsNoBuild(path); err != nil {
			return nil, err
		}
	}
	var in input
	for _, path := range paths {
		if err := in.addFile(path); err != nil {
			return nil, err
		}
	}
	for _, found := range in.documents {
		if isKustomization(found) {
			return nil, errKustomization(found.Place)
		}
	}
	return in.documents, nil
}

// findAll lists the distinct files of all patterns, and checks their sizes.
func findAll(patterns []string) ([]string, error) {
	var paths []string
	var total int64
	seen := map[string]bool{}
	for _, pattern := range patterns {
		found, err := find(pattern)
		if err != nil {
			return nil, err
		}
		for _, path := range found {
			resolved, err := resolve(path)
			if err != nil {
				return nil, err
			}
			if seen[resolved] {
				continue
			}
			seen[resolved] = true
			length, err := fileSize(path)
			if err != nil {
				return nil, err
			}
			total += length
			if total > MaxBytes {
				return nil, fmt.Errorf("%s: %w", path, errTooLarge)
			}
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// fileSize refuses a file that is too large to read, or whose reading might never end.
func fileSize(path string) (int64, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return 0, unreadable(path, err)
	case !info.Mode().IsRegular():
		return 0, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > document.MaxBytes:
		return 0, fmt.Errorf("%s is %d bytes long, and the limit for one file is %d MiB", path, info.Size(), document.MaxBytes>>20)
	}
	return info.Size(), nil
}

func (in *input) addFile(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return unreadable(path, err)
	}
	if err := checkNotBlank(path, string(text)); err != nil {
		return err
	}
	return in.addText(filepath.ToSlash(path), ":", string(text))
}

// checkNotBlank refuses what a failed download or export leaves, lest the file's objects be pruned.
func checkNotBlank(name, text string) error {
	if strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")) == "" {
		return fmt.Errorf("%s is empty; restore it or remove it, or write a comment in it if it is meant to hold no object", name)
	}
	return nil
}

// checkNeedsNoBuild refuses the file that marks a kustomize directory or a Helm chart. The name alone does not decide:
// a kustomization.yaml may hold Flux's Kustomization, which is an ordinary object.
func checkNeedsNoBuild(path string) error {
	name := filepath.Base(path)
	isChart := name == "Chart.yaml"
	if !isChart && !slices.Contains(kustomizationNames, name) {
		return nil
	}
	var in input
	holdsObjects := in.addFile(path) == nil && !slices.ContainsFunc(in.documents, isKustomization)
	switch {
	case holdsObjects:
		return nil
	case isChart:
		return fmt.Errorf("%s marks a Helm chart, which must be rendered first; render it with the helm_template "+
			"data source, and give its manifest to content_wo", path)
	}
	return errKustomization(path)
}

func isKustomization(found Document) bool {
	apiVersion, _ := found.Object["apiVersion"].(string)
	return strings.HasPrefix(apiVersion, "kustomize.config.k8s.io/")
}

func errKustomization(place string) error {
	return fmt.Errorf("%s is a kustomization, which must be built first; give its folder to the kustomize argument "+
		"instead of paths, or name only the manifests", place)
}

func unreadable(path string, err error) error {
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %s: %w", path, err)
}
