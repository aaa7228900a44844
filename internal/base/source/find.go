package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// find lists the files of one file, folder or glob. Finding none is an error, lest a typing mistake prune objects.
func find(pattern string) ([]string, error) {
	if pattern == "" {
		return nil, errors.New(`a path is empty; write "." for the working directory`)
	}
	if strings.Contains(pattern, "://") {
		// A URL may hold a token, so it is not quoted.
		return nil, errors.New("a path is a URL, and only local files are read; download the file, or give its text to content_wo")
	}
	pattern = filepath.Clean(pattern)
	search := finder{visited: map[string]bool{}}

	_, err := os.Lstat(pattern)
	isGlob := err != nil && strings.ContainsAny(pattern, "*?[{")
	if isGlob {
		err = search.addGlob(pattern)
	} else {
		err = search.add(pattern, true)
	}
	switch {
	case err != nil:
		return nil, err
	case len(search.files) > 0:
		return search.files, nil
	case isGlob:
		return nil, fmt.Errorf("%s matches no manifest file; correct it or remove it", pattern)
	}
	return nil, fmt.Errorf("the folder %s holds no .yaml, .yml or .json file; correct the path or remove it", pattern)
}

type finder struct {
	files []string
	// visited are the resolved paths of the folders that were read, which ends loops of symbolic links.
	visited map[string]bool
}

// add adds a file, or the manifests below a folder. A file that the user named is taken whatever its extension.
func (f *finder) add(name string, named bool) error {
	// A broken link is an error under any name: it may have led to a folder of manifests.
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return unreadable(name, err)
	case info.IsDir():
		return f.addFolder(name)
	case named || hasManifestName(name):
		f.files = append(f.files, name)
	}
	return nil
}

func (f *finder) addFolder(folder string) error {
	resolved, err := resolve(folder)
	if err != nil || f.visited[resolved] {
		return err
	}
	f.visited[resolved] = true
	entries, err := os.ReadDir(folder)
	if err != nil {
		return unreadable(folder, err)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if err := f.add(filepath.Join(folder, entry.Name()), false); err != nil {
			return err
		}
	}
	return nil
}

func (f *finder) addGlob(pattern string) error {
	base, glob := splitGlob(pattern)
	matches, err := doublestar.Glob(loopFreeFS{os.DirFS(base)}, glob, doublestar.WithFailOnIOErrors(), doublestar.WithNoHidden())
	if err != nil {
		return fmt.Errorf("cannot expand %s: %w", pattern, err)
	}
	slices.Sort(matches)
	// "*.txt" says which files it wants. "*" would take a README too.
	named := !strings.HasSuffix(glob, "*")
	for _, match := range matches {
		if err := f.add(filepath.Join(base, match), named); err != nil {
			return err
		}
	}
	return nil
}

// splitGlob splits a pattern after its longest start that exists, so that brackets in a module's path stay text.
func splitGlob(pattern string) (base, glob string) {
	base, glob = filepath.Dir(pattern), filepath.Base(pattern)
	for base != filepath.Dir(base) {
		if _, err := os.Lstat(base); err == nil {
			break
		}
		base, glob = filepath.Dir(base), filepath.Base(base)+"/"+glob
	}
	return base, glob
}

// loopFreeFS shows a folder as empty where a link has led back into it, since ** follows links without end.
type loopFreeFS struct{ fs.FS }

// Stat keeps fs.Stat from opening the file, which blocks on a named pipe.
func (l loopFreeFS) Stat(name string) (fs.FileInfo, error) { return fs.Stat(l.FS, name) }

func (l loopFreeFS) ReadDir(name string) ([]fs.DirEntry, error) {
	folder, err := l.Stat(name)
	if err != nil {
		return nil, err
	}
	for parent := name; parent != "."; {
		parent = path.Dir(parent)
		above, err := l.Stat(parent)
		if err != nil || os.SameFile(above, folder) {
			return nil, err
		}
	}
	return fs.ReadDir(l.FS, name)
}

func hasManifestName(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return slices.Contains([]string{".yaml", ".yml", ".json"}, extension) || slices.Contains(kustomizationNames, filepath.Base(name))
}

// resolve gives the absolute path without links, which is the same for every way to reach a file.
func resolve(name string) (string, error) {
	resolved := name
	if !filepath.IsAbs(name) {
		workingDir, err := os.Getwd()
		if err != nil {
			return "", unreadable(name, err)
		}
		// Join would cancel a leading .. against the working directory's last name, which may be a link.
		resolved = workingDir + string(filepath.Separator) + name
	}
	resolved, err := filepath.EvalSymlinks(resolved)
	if err != nil {
		return "", unreadable(name, err)
	}
	return resolved, nil
}
