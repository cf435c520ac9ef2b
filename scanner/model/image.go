package model

// Image is a container's image reference and its registry data.
type Image struct {
	// The reference as written, with `(unknown)` or `(sensitive)` for a part that cannot be shown.
	Reference string `json:"reference" text:"name"`
	// Whether the whole reference is known.
	Known bool `json:"known"`
	// Whether the tag and digest, or their absence, are known.
	VersionKnown bool `json:"version_known"`
	// The registry's host, `docker.io` when none is written.
	Registry string `json:"registry,omitzero" text:"name"`
	// The repository within the registry.
	Repository string `json:"repository,omitzero" text:"name"`
	// The tag as written.
	Tag string `json:"tag,omitzero" text:"name"`
	// The digest as written.
	Digest string `json:"digest,omitzero" text:"name"`
	// The digest that the running deployment resolved the tag to.
	PinnedDigest string `json:"pinned_digest,omitzero" fact:"images" text:"name"`
	// Whether the running deployment began before ECS pinned digests, on 2024-06-25.
	NeverPinned bool `json:"never_pinned,omitzero" fact:"images"`
	// Data from ECR, or from the input that manages the repository.
	ECR *ECR `json:"ecr,omitzero"`
	// The reason why it is unknown whether the image exists.
	Unreadable string `json:"unreadable,omitzero" text:"name"`
}

// ECR holds facts about an image in a private ECR repository.
type ECR struct {
	// What a plan does to the repository.
	Planned string `json:"planned,omitzero" jsonschema:"enum=create,enum=update" text:"fixed"`
	// The address of the repository, if a plan destroys or replaces it. That deletes its images.
	DeletedBy string `json:"deleted_by,omitzero" text:"fixed"`
	// The repository's tag mutability.
	Mutability *Mutability `json:"mutability,omitzero" fact:"repositories"`
	// Whether a snapshot leaves out the tag mutability, as it does when that or the image is sensitive.
	Unrecorded bool `json:"unrecorded,omitzero"`
	// The image that the tag names now.
	Tagged *StoredImage `json:"tagged,omitzero" fact:"images"`
	// The image with the written or the pinned digest.
	Pinned *StoredImage `json:"pinned,omitzero" fact:"images"`
	// The repository's lifecycle policy. For the built-in rules it is read only when the tag points to a new digest.
	Lifecycle *Lifecycle `json:"lifecycle,omitzero" fact:"lifecycle"`
}

// Mutability says which tags of a repository can be pushed again.
type Mutability struct {
	// `MUTABLE`, `IMMUTABLE`, `MUTABLE_WITH_EXCLUSION` or `IMMUTABLE_WITH_EXCLUSION`.
	Setting string `json:"setting" text:"fixed"`
	// Patterns of the tags that the setting does not apply to.
	Exclusions []string `json:"exclusions" text:"name"`
}

// StoredImage is an image in ECR.
type StoredImage struct {
	// `ACTIVE`, `ARCHIVED`, `ACTIVATING` or `MISSING`.
	Status string `json:"status" text:"fixed"`
	// Its digest.
	Digest string `json:"digest,omitzero" text:"name"`
	// All its tags.
	Tags []string `json:"tags" text:"name"`
	// Whether it is an index of images for several platforms.
	Index bool `json:"index"`
	// When it was pushed, in Unix seconds.
	PushedAt int64 `json:"pushed_at,omitzero"`
	// When it was last pulled or restored, in Unix seconds.
	UsedAt int64 `json:"used_at,omitzero"`
}

// Lifecycle is an ECR lifecycle policy and the images that it counts.
type Lifecycle struct {
	// The rules, in the order that ECR applies them.
	Rules []LifecycleRule `json:"rules" text:"fixed"`
	// The repository's active images; read only when a rule counts images.
	Images []StoredImage `json:"images"`
}

// LifecycleRule is one rule of a lifecycle policy.
type LifecycleRule struct {
	// Its `rulePriority`.
	Priority int `json:"priority"`
	// `tagged`, `untagged` or `any`.
	TagStatus string `json:"tag_status"`
	// Patterns that must each match one of an image's tags. A prefix is given as `prefix*`.
	TagPatterns []string `json:"tag_patterns"`
	// `standard` or `archive`.
	StorageClass string `json:"storage_class"`
	// `imageCountMoreThan`, `sinceImagePushed`, `sinceImagePulled` or `sinceImageTransitioned`.
	CountType string `json:"count_type"`
	// The number of images or days.
	Count int `json:"count"`
	// `expire` or `transition`.
	Action string `json:"action"`
}
