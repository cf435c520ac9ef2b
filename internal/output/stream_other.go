//go:build !unix

package output

import "os"

// openStream returns nil, because only Unix has paths for file descriptors.
func openStream(string) (*os.File, error) { return nil, nil }
