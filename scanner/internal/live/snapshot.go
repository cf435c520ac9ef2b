package live

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"

	"ecsaudit/internal/text"
	"ecsaudit/scanner/internal/taskdef"
)

// SnapshotVersion is the version of the snapshot format.
const SnapshotVersion = 1

// MaxSnapshotBytes is the size limit of a snapshot file.
const MaxSnapshotBytes = 1 << 30

// SnapshotOptions are the JSON options of the snapshot format.
var SnapshotOptions = json.JoinOptions(json.Deterministic(true), json.OmitZeroStructFields(true), jsontext.AllowInvalidUTF8(true), taskdef.UnionOptions)

// snapshotFile has a section for each loader with results, and in it an entry for each key that was loaded.
// So a key without an entry is unavailable, and never taken to be absent.
type snapshotFile struct {
	Version      int                       `json:"snapshot_version"`
	ReadAt       int64                     `json:"read_at"`
	SweptRegions []string                  `json:"swept,omitempty"`
	Lineages     []string                  `json:"lineages,omitempty"`
	Sections     map[string]jsontext.Value `json:",embed"`
}

// SnapshotHooks holds the functions that apply to a snapshot as a whole. Each may be nil.
type SnapshotHooks struct {
	// ListSensitiveNames returns the target groups and families that AWS reports for a sensitive attribute.
	// The snapshot replaces them with aliases.
	ListSensitiveNames func(*Data) (groups, families []string)
	// ListGaps describes each part of the request that the snapshot does not cover. Each makes the audit incomplete.
	ListGaps func(*Data) []string
	// IsOutdated reports whether the snapshot predates a loader that the request needs. That gives a notice.
	IsOutdated func(*Data) bool
}

// EncodeSnapshot encodes the results of Read, without any secret or sensitive value.
func (d *Data) EncodeSnapshot() ([]byte, error) {
	var sensitiveGroups, sensitiveFamilies []string
	for _, step := range registeredSteps {
		if step.ListSensitiveNames != nil {
			groups, families := step.ListSensitiveNames(d)
			sensitiveGroups, sensitiveFamilies = append(sensitiveGroups, groups...), append(sensitiveFamilies, families...)
		}
	}
	file := snapshotFile{SnapshotVersion, d.ReadAt, d.SweptRegions, d.Redactor.Lineages(), map[string]jsontext.Value{}}
	aliases := d.Redactor.Aliases(sensitiveGroups, sensitiveFamilies)
	for _, step := range registeredSteps {
		if cache := d.caches[step]; cache != nil {
			if err := cache.encodeInto(file.Sections, aliases); err != nil {
				return nil, err
			}
		}
	}
	encoded, err := json.Marshal(file, SnapshotOptions, jsontext.WithIndent(" "))
	return append(encoded, '\n'), err
}

// ReadSnapshot decodes the snapshot at path. Data.Problems lists the parts of request that it does not cover.
func ReadSnapshot(path string, request *Request) (*Data, error) {
	content, err := text.ReadFile(path, MaxSnapshotBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the snapshot %s: %w", path, err)
	}
	var file snapshotFile
	err = json.Unmarshal(content, &file)
	data := newData(request, file.ReadAt, NotRecorded)
	for _, cache := range data.caches {
		err = errors.Join(err, cache.decodeFrom(&file))
	}
	switch {
	case file.Version > SnapshotVersion:
		return nil, fmt.Errorf("%s is a snapshot of version %d, and this ecsaudit reads version %d; upgrade ecsaudit", path, file.Version, SnapshotVersion)
	case err != nil || file.Version < 1:
		return nil, fmt.Errorf("%s is not a complete snapshot; make one with `ecsaudit scan --record FILE`", path)
	}
	data.SweptRegions = file.SweptRegions
	for _, step := range registeredSteps {
		data.isSnapshotOutdated = data.isSnapshotOutdated || step.IsOutdated != nil && step.IsOutdated(data)
		if step.ListGaps != nil {
			data.Problems = append(data.Problems, MapSlice(step.ListGaps(data), func(gap string) string { return path + " " + gap })...)
		}
	}
	return data, nil
}
