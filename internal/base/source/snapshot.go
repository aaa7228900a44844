package source

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"

	"terraform-provider-farrier/internal/base/document"
)

// snapshot holds the files of a kustomize build, checked against the limits.
type snapshot struct {
	// dir is the directory as the user wrote it, and root is its resolved path.
	dir, root string
	// contents are by resolved path.
	contents map[string][]byte
	// parser is kustomize's own, so that a reference means the same to the check as to the build.
	parser *resmap.Factory
	// open are the directories between the root and the one being read.
	open       []string
	setsSchema bool
	// A base that is included twice counts twice, as it does in the build.
	objects, directories, textBytes, valueBytes int
}

func newSnapshot(dir, root string) *snapshot {
	parser := resmap.NewFactory(provider.NewDepProvider().GetResourceFactory())
	return &snapshot{dir: dir, root: root, contents: map[string][]byte{}, parser: parser}
}

// name gives a resolved path as the user would write it.
func (s *snapshot) name(path string) string {
	if relative, err := filepath.Rel(s.root, path); err == nil {
		path = filepath.Join(s.dir, relative)
	}
	return filepath.ToSlash(path)
}

// read adds a file by its resolved path. Every role but data is text, of which kustomize reads only plain UTF-8 whole.
func (s *snapshot) read(path string, as role) (string, error) {
	content, known := s.contents[path]
	if !known {
		if _, err := fileSize(path); err != nil {
			return "", err
		}
		var err error
		content, err = os.ReadFile(path)
		if err != nil {
			return "", unreadable(s.name(path), err)
		}
	}
	s.textBytes += len(content)
	if s.textBytes > MaxBytes {
		return "", fmt.Errorf("%s: %w", s.name(path), errTooLarge)
	}
	text := string(content)
	if as != roleData {
		var err error
		text, err = document.ToUTF8(text)
		if err != nil {
			return "", fmt.Errorf("%s: %w", s.name(path), err)
		}
	}
	s.contents[path] = []byte(text)
	return text, nil
}

// checkYAML finds syntax errors, with their lines, and text past the limits, before kustomize parses it.
func (s *snapshot) checkYAML(name, text string) ([]document.Located, error) {
	documents, err := decode(name, text)
	if err != nil {
		return nil, err
	}
	// Kustomize splits at these, and silently reads only the first document of each part.
	if len(documents) > 1+strings.Count(text, "\n---") {
		return nil, fmt.Errorf("%s: kustomize needs a line with --- between documents, and lines that end in LF or CRLF", name)
	}
	for _, found := range documents {
		s.valueBytes += size(found.Value)
	}
	if s.valueBytes > MaxBytes {
		return nil, fmt.Errorf("%s: %w", name, errTooLarge)
	}
	return documents, nil
}

// checkObjects names a bad object by its line, which kustomize would quote whole instead.
func (s *snapshot) checkObjects(name string, documents []document.Located) error {
	var in input
	for _, found := range documents {
		if fields, isMap := found.Value.(map[string]any); isMap && len(fields) == 0 {
			continue
		}
		if err := in.addDocument(fmt.Sprintf("%s:%d", name, found.Line), found.Value); err != nil {
			return err
		}
	}
	for _, found := range in.documents {
		if metadata, _ := found.Object["metadata"].(map[string]any); metadata["name"] == nil {
			return fmt.Errorf("%s: metadata.name is missing", found.Place)
		}
	}
	return s.countObjects(name, len(in.documents))
}

func (s *snapshot) countObjects(name string, count int) error {
	s.objects += count
	if s.objects > MaxObjects {
		return fmt.Errorf("%s: %w", name, errTooMany)
	}
	return nil
}

// checkEnv refuses a line at which kustomize would silently stop reading.
func checkEnv(name, text string) error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if len(line) >= bufio.MaxScanTokenSize {
			return fmt.Errorf("%s:%d: kustomize reads no line of 64 KiB or more; move the value to a file under files", name, number)
		}
	}
	return nil
}

// readKustomization gives the resolved path and the content of a directory's kustomization file.
func (s *snapshot) readKustomization(dir string) (string, *types.Kustomization, error) {
	path, err := s.findKustomization(dir)
	if err != nil {
		return "", nil, err
	}
	text, err := s.read(path, roleYAML)
	if err != nil {
		return "", nil, err
	}
	if _, err := s.checkYAML(s.name(path), text); err != nil {
		return "", nil, err
	}
	var kustomization types.Kustomization
	if err := kustomization.Unmarshal([]byte(text)); err != nil {
		return "", nil, explainKustomize(s.dir, s.name(path), err)
	}
	kustomization.FixKustomization()
	if kustomization.CheckEmpty() != nil {
		return "", nil, fmt.Errorf("%s is empty", s.name(path))
	}
	return path, &kustomization, nil
}

func (s *snapshot) findKustomization(dir string) (string, error) {
	if !isFolder(dir) {
		return "", fmt.Errorf("%s is a file; name the folder that holds the kustomization.yaml", s.name(dir))
	}
	var found []string
	for _, name := range kustomizationNames {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
			found = append(found, path)
		}
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("%s holds no kustomization.yaml; add one, or give plain manifests to paths", s.name(dir))
	case 1:
		return s.resolveBelow(dir, found[0])
	}
	return "", fmt.Errorf("%s holds several kustomization files; keep one", s.name(dir))
}

// resolveBelow resolves a file, which kustomize reads only from its kustomization's directory or below.
func (s *snapshot) resolveBelow(dir, path string) (string, error) {
	resolved, err := resolve(path)
	if err != nil {
		return "", err
	}
	if relative, err := filepath.Rel(dir, resolved); err != nil || !filepath.IsLocal(relative) {
		return "", fmt.Errorf("%s is not in or below %s, as kustomize requires of a file; move it there, or refer to "+
			"a folder with its own kustomization.yaml", s.name(resolved), s.name(dir))
	}
	return resolved, nil
}

// fileIn gives the path that a reference in dir means.
func fileIn(dir, reference string) string {
	if filepath.IsAbs(reference) {
		return reference
	}
	return filepath.Join(dir, reference)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
