package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"terraform-provider-farrier/internal/base/document"
)

// kustomizeLock guards the OpenAPI schema, which kustomize keeps in global variables.
var kustomizeLock sync.Mutex

// Kustomize builds a directory as kubectl kustomize does, but from local files only and without plugins or Helm.
//
// Kustomize has no option that keeps it off the network. So every reference is followed and checked first
// (references.go, follow.go), and the build then sees only the bytes that were checked (snapshot.go).
func Kustomize(dir string) (documents []Document, err error) {
	if dir == "" {
		return nil, errors.New(`the kustomize directory is empty; write "." for the working directory`)
	}
	if isRemote(dir) && !isFolder(dir) {
		return nil, fmt.Errorf("the kustomize directory %w", errRemote)
	}
	root, err := resolve(filepath.Clean(dir))
	if err != nil {
		return nil, err
	}

	kustomizeLock.Lock()
	defer kustomizeLock.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			documents, err = nil, explainKustomize(dir, dir, fmt.Errorf("%v", cause))
		}
	}()
	files := newSnapshot(dir, root)
	if err := files.addKustomization(root); err != nil {
		return nil, err
	}
	if files.setsSchema {
		// No other build may lend its schema to this one, or inherit this one's.
		openapi.ResetOpenAPI()
		defer openapi.ResetOpenAPI()
	}
	return files.build()
}

func (s *snapshot) build() ([]Document, error) {
	path, kustomization, err := s.readKustomization(s.root)
	if err != nil {
		return nil, err
	}
	// Origin annotations tell which file each object comes from.
	keepOrigin := slices.Contains(kustomization.BuildMetadata, types.OriginAnnotations)
	kustomization.BuildMetadata = append(kustomization.BuildMetadata, types.OriginAnnotations)
	s.contents[path], err = json.Marshal(kustomization)
	if err != nil {
		return nil, s.explain(err)
	}

	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified // As kubectl's.
	built, err := krusty.MakeKustomizer(options).Run(snapshotFS{filesys.MakeFsOnDisk(), s.contents}, s.root)
	if err != nil {
		return nil, s.explain(err)
	}
	var in input
	for _, object := range built.Resources() {
		place := s.placeOf(object)
		value, err := plainValue(object, keepOrigin)
		if err != nil {
			return nil, explainKustomize(s.dir, place, err)
		}
		if err := in.addDocument(place, value); err != nil {
			return nil, err
		}
	}
	return in.documents, nil
}

func (s *snapshot) placeOf(object *resource.Resource) string {
	origin, err := object.GetOrigin()
	if err != nil || origin == nil {
		return s.name(s.root)
	}
	// Where a patch has replaced all annotations, kustomize gives the patch as the origin.
	if strings.HasSuffix(origin.ConfiguredBy.Kind, "Generator") {
		return s.name(fileIn(s.root, origin.ConfiguredIn))
	}
	return s.name(fileIn(s.root, origin.Path))
}

func plainValue(object *resource.Resource, keepOrigin bool) (any, error) {
	if !keepOrigin {
		if err := object.SetOrigin(nil); err != nil {
			return nil, err
		}
	}
	text, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return document.Decode(string(text))
}

// snapshotFS finds paths on the disk, but reads only a snapshot's contents.
type snapshotFS struct {
	filesys.FileSystem
	contents map[string][]byte
}

func (s snapshotFS) ReadFile(path string) ([]byte, error) {
	content, ok := s.contents[path]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return content, nil
}
