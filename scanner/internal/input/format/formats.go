package format

import (
	"errors"

	"ecsaudit/scanner/internal/input/pulumi"
	"ecsaudit/scanner/internal/input/stream"
	"ecsaudit/scanner/internal/input/terraform"
)

// formats lists the JSON input formats. The first that recognises a document is used.
var formats = []func(*stream.Document) stream.Format{terraform.New, pulumi.New}

// ErrUnrecognized means that a file has none of the formats, as opposed to being a damaged state or plan.
var ErrUnrecognized = errors.New("not a Terraform state, a plan or a Pulumi stack export")
