package ecsaudit.lib

# METADATA
# description: Whether an image's tag can be pushed again, as `latest` can.
# scope: document
floats(image) if moved(image)

floats(image) if {
	image.version_known
	not image.digest
	tag := object.get(image, "tag", "latest")
	_is_reusable_tag(tag)
	not _is_immutable(image, tag)
}

_is_reusable_tag(tag) if matches_any(input.config.floating_tags, tag)

# A tag identifies one build if it has three consecutive digits (a build number or a date), a full version or a commit hash.
_is_reusable_tag(tag) if {
	not regex.match(`\d{3}|\d+\.\d+\.\d+|(^|[^a-zA-Z0-9])[gv]?[0-9a-fA-F]{7,}([^a-zA-Z0-9]|$)`, tag)
	not matches_any(input.config.fixed_tags, tag)
}

_is_immutable(image, _) if image.ecr.mutability.setting == "IMMUTABLE"

_is_immutable(image, tag) if {
	image.ecr.mutability.setting == "IMMUTABLE_WITH_EXCLUSION"
	not matches_any(image.ecr.mutability.exclusions, tag)
}

_is_immutable(image, tag) if {
	image.ecr.mutability.setting == "MUTABLE_WITH_EXCLUSION"
	matches_any(image.ecr.mutability.exclusions, tag)
}

# METADATA
# description: Whether an image's tag points to a different digest now than when the running deployment started.
moved(image) if {
	image.ecr.tagged.digest != image.pinned_digest
	not _is_same_push(image)
}

# An agent can report the digest of a platform-specific image that belongs to the tagged multi-platform index.
_is_same_push(image) if {
	image.ecr.tagged.index
	image.ecr.pinned.index == false
	count(image.ecr.pinned.tags) == 0
	abs(image.ecr.tagged.pushed_at - image.ecr.pinned.pushed_at) < 900
}

# METADATA
# description: Whether text matches one of the patterns, in which `*` matches anything.
matches_any(patterns, text) if {
	some pattern in patterns
	glob.match(_wildcard_glob(pattern), null, text)
}

_wildcard_glob(pattern) := concat("*", [glob.quote_meta(part) | some part in split(pattern, "*")])

# METADATA
# description: An image without its registry.
short(image) := regex.replace(image.reference, `^[^/]*(\.|:|\(registry\))[^/]*/`, "")

# METADATA
# description: An image for a message. It keeps its registry, unless that is a private ECR registry, whose name is long.
image_name(image) := regex.replace(image.reference, `^(\d{12}\.dkr[.-]ecr[^/]*|[^/]*\(registry\)[^/]*)/`, "")

# METADATA
# description: The start of a digest.
short_digest(digest) := substring(digest, 0, 19)
