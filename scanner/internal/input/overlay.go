package input

import (
	"errors"
	"os"
	"path/filepath"
)

// createOverlay replicates the file system under overlayRoot with symbolic links, except that the files in
// replacements, by absolute path, have new contents. Only their ancestors and workingDirectory are real directories.
func createOverlay(overlayRoot, workingDirectory string, replacements map[string][]byte) error {
	directories := map[string]bool{}
	addAncestors := func(directory string) {
		for ; !directories[directory]; directory = filepath.Dir(directory) {
			directories[directory] = true
		}
	}
	addAncestors(workingDirectory)
	for path := range replacements {
		addAncestors(filepath.Dir(path))
	}
	var errs []error
	for directory := range directories {
		errs = append(errs, os.MkdirAll(filepath.Join(overlayRoot, directory), 0o700))
		entries, _ := os.ReadDir(directory) // an ancestor may permit only traversal
		for _, entry := range entries {
			if path := filepath.Join(directory, entry.Name()); !directories[path] && replacements[path] == nil {
				errs = append(errs, os.Symlink(path, filepath.Join(overlayRoot, path)))
			}
		}
	}
	for path, content := range replacements {
		// O_EXCL does not follow a symbolic link, which would lead to the user's file.
		file, err := os.OpenFile(filepath.Join(overlayRoot, path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = file.Write(content)
		errs = append(errs, err, file.Close())
	}
	return errors.Join(errs...)
}
