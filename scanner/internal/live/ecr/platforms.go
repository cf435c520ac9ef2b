package ecr

import (
	"context"
	"encoding/json/v2"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/ecr/types"
	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/distinct"
	"ecsaudit/internal/image"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

const (
	// maxConfigBytes is the size limit of an image configuration, which is usually a few kilobytes.
	maxConfigBytes = 4 << 20
	configTimeout  = 20 * time.Second
)

var (
	noPlatform     = live.Reason{Code: live.CodeInconclusive, Detail: "the manifest of its image does not say which platforms it is for"}
	downloadFailed = live.Reason{
		Code: live.CodeCallFailed, Detail: "the configuration of its image could not be downloaded; check that the network and the proxy allow ECR's S3 bucket",
	}
)

// manifestMediaTypes lists every type, so that ECR converts no manifest.
var manifestMediaTypes = []string{
	oci.MediaTypeImageIndex, oci.MediaTypeImageManifest,
	"application/vnd.docker.distribution.manifest.list.v2+json", "application/vnd.docker.distribution.manifest.v2+json",
	"application/vnd.docker.distribution.manifest.v1+json",
}

// Platforms maps the key from FormatPlatformKey to an image's platforms, such as "linux/arm64". ECR counts each load as a pull.
// Its results are unavailable if the rules about images are disabled, because the role may then lack ecr:DescribeImages.
var Platforms = live.Register(&live.Loader[[]string]{
	Fact: model.FactPlatforms, Implies: []model.Fact{model.FactStartup},
	Calls:    []awsclient.Call{{Permission: "ecr:BatchGetImage", Limit: readLimit}, {Permission: "ecr:GetDownloadUrlForLayer", Limit: readLimit}},
	Snapshot: live.Section[[]string]{Name: "platforms", IsPublic: isPublicKey},
	Fetch:    fetchPlatforms,
})

// FormatPlatformKey returns the scope and name of the key of Platforms. ok is false unless reference is in a private ECR repository.
func FormatPlatformKey(reference image.Reference) (scope arn.Scope, name string, ok bool) {
	pull, ok := newImagePull(reference)
	return pull.repository.Scope, pull.repository.Name + ":" + pull.version, ok
}

// fetchPlatforms reads only images that are known to exist, because a pull-through cache would import any other.
func fetchPlatforms(r *live.Reader, keys []string, cache *live.Cache[[]string]) {
	r.WaitFor(failedImagePrefetch)
	imageCache := imageLoader.Cache(r.Data)
	for _, key := range keys {
		if stored := imageCache.Get(key); stored.IsUnavailable() {
			cache.Set(key, unknown.Lookup[[]string]{Result: stored.Result})
		} else if optional.Value(stored.Value).Status != model.StatusActive {
			cache.SetValue(key, nil)
		}
	}
	fetchByRegistry(func(g *registry, names []string, cache *live.Cache[[]string]) {
		live.ForEach(names, func(name string) {
			repository, _, _ := strings.Cut(name, ":")
			cache.Set(g.Scope.Key(name), g.readPlatforms(repository, imageCache.Get(g.Scope.Key(name)).Value.Digest))
		})
	})(r, slices.DeleteFunc(keys, cache.Has), cache)
}

func (g *registry) readPlatforms(repository, digest string) unknown.Lookup[[]string] {
	output, err := g.client.BatchGetImage(g.Context, &sdk.BatchGetImageInput{
		RegistryId: &g.Scope.Account, RepositoryName: &repository, ImageIds: []types.ImageIdentifier{{ImageDigest: &digest}}, AcceptedMediaTypes: manifestMediaTypes,
	})
	if err != nil {
		return g.recordError(err).Lookup[[]string]()
	}
	var manifest struct {
		Manifests []oci.Descriptor `json:"manifests"`
		Config    oci.Descriptor   `json:"config"`
	}
	if len(output.Images) == 0 || json.Unmarshal([]byte(optional.Value(output.Images[0].ImageManifest)), &manifest) != nil {
		return noPlatform.Lookup[[]string]()
	}
	if manifest.Config.Digest != "" {
		platform := g.readConfigPlatform(repository, manifest.Config)
		if platform.IsUnavailable() {
			return unknown.Lookup[[]string]{Result: platform.Result}
		}
		manifest.Manifests = []oci.Descriptor{{Platform: platform.Value}}
	}
	var platforms []string
	for _, entry := range manifest.Manifests {
		switch platform := optional.Value(entry.Platform); {
		case platform.OS == "unknown", entry.ArtifactType != "": // an attestation, or an index for lazy loading
		case platform.OS == "" || platform.Architecture == "": // a runtime may select it on any platform
			return noPlatform.Lookup[[]string]()
		default:
			platforms = append(platforms, strings.ToLower(platform.OS+"/"+platform.Architecture))
		}
	}
	if len(platforms) == 0 {
		return noPlatform.Lookup[[]string]()
	}
	return unknown.Found(new(distinct.Sorted(platforms)))
}

// readConfigPlatform decodes only the platform, because the rest of config has the image's environment variables.
func (g *registry) readConfigPlatform(repository string, config oci.Descriptor) unknown.Lookup[oci.Platform] {
	if config.Digest.Validate() != nil || config.Size > maxConfigBytes {
		return noPlatform.Lookup[oci.Platform]()
	}
	output, err := g.client.GetDownloadUrlForLayer(g.Context, &sdk.GetDownloadUrlForLayerInput{
		RegistryId: &g.Scope.Account, RepositoryName: &repository, LayerDigest: new(config.Digest.String()),
	})
	if awsclient.HasErrorCode(err, "LayersNotFoundException", "LayerInaccessibleException") {
		return noPlatform.Lookup[oci.Platform]()
	} else if err != nil {
		return g.recordError(err).Lookup[oci.Platform]()
	}
	content, platform := g.downloadBlob(optional.Value(output.DownloadUrl), config), &oci.Platform{}
	switch {
	case g.Context.Err() != nil:
		return g.recordError(g.Context.Err()).Lookup[oci.Platform]()
	case content == nil:
		return downloadFailed.Lookup[oci.Platform]()
	case json.Unmarshal(content, platform) != nil:
		return noPlatform.Lookup[oci.Platform]()
	}
	return unknown.Found(platform)
}

// downloadBlob returns the content that matches blob.Digest, or nil: an error would contain signedURL.
// It uses the SDK's HTTP client for its proxy and certificate settings, and does not sign the request.
func (g *registry) downloadBlob(signedURL string, blob oci.Descriptor) []byte {
	ctx, cancel := context.WithTimeout(g.Context, configTimeout)
	defer cancel()
	options := g.client.Options()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, signedURL, nil)
	if err != nil || request.URL.User != nil || request.URL.Scheme != "https" && !strings.HasPrefix(optional.Value(options.BaseEndpoint), "http://") {
		return nil
	}
	const maxAttempts = 4
	for range maxAttempts {
		response, err := options.HTTPClient.Do(request)
		if err != nil {
			continue
		}
		content, _ := io.ReadAll(io.LimitReader(response.Body, maxConfigBytes)) // truncated content fails the digest check
		_ = response.Body.Close()
		if blob.Digest.Algorithm().FromBytes(content) == blob.Digest {
			return content
		}
	}
	return nil
}
